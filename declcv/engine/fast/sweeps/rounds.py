"""LightGBM and XGBoost: both can predict from their first n rounds."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from declcv.core.recipe import Recipe
from declcv.core.responses import Fitted
from declcv.engine.fast.sweeps.base import Answer, Sweep, labels
from declcv.engine.stage import Stage

_XGBOOST_DEFAULT = 100


def _rounds(recipe: Recipe) -> int:
    return _XGBOOST_DEFAULT if recipe["n_estimators"] is None else recipe["n_estimators"]


def _prepare(first: Callable[[int], dict[str, Any]], recipes: Sequence[Recipe], stage: Stage) -> Answer:
    model = stage.fit(stage.build(max(recipes, key=_rounds)))
    whole = Fitted.of(model, stage.sets)
    return lambda recipe: replace(
        whole, call=lambda method, i: getattr(model, method)(stage.sets[i], **first(_rounds(recipe)))
    )


def _objection(recipe: Recipe) -> str | None:
    if type(_rounds(recipe)) is not int or _rounds(recipe) < 1:
        return "n_estimators is not a positive whole number"
    kind = recipe.args.get("boosting_type") or recipe.args.get("booster") or "gbdt"
    if kind not in ("gbdt", "goss", "gbtree") or recipe.args.get("rate_drop"):
        return "later rounds change the earlier ones, as with dart"
    # These libraries have many aliases for their settings, of which a caller who trusts them may use any.
    if any(
        word in name for name in recipe.args for word in ("callback", "stop", "round", "iter", "num_tree")
    ):
        return "callbacks, early stopping or an alias set the number of rounds"
    return "the kind of boosting is set by an alias" if {"boosting", "boost"} & recipe.args.keys() else None


SWEEPS = (
    Sweep(
        "rounds",
        labels("lightgbm", "LGBM"),
        ("n_estimators",),
        partial(_prepare, lambda count: {"num_iteration": count}),
        _objection,
    ),
    Sweep(
        "rounds",
        labels("xgboost", "XGB"),
        ("n_estimators",),
        partial(_prepare, lambda count: {"iteration_range": (0, count)}),
        _objection,
    ),
)
