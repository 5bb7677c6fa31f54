"""LightGBM and XGBoost: both can predict from their first n rounds."""

from collections.abc import Sequence
from functools import partial

from declcv.core.recipe import Recipe
from declcv.engine.fast.sweeps.base import Answer, Sweep, labels
from declcv.engine.stage import Stage

_XGBOOST_DEFAULT = 100


def _rounds(recipe: Recipe) -> int:
    return _XGBOOST_DEFAULT if recipe["n_estimators"] is None else recipe["n_estimators"]


def _lightgbm(recipes: Sequence[Recipe], stage: Stage) -> Answer:
    """LightGBM drops a round that finds no split and trains on, so n rounds may keep fewer iterations."""
    model, kept = stage.build(max(recipes, key=_rounds)), []
    model.fit = partial(model.fit, callbacks=[lambda state: kept.append(state.model.current_iteration())])
    stage.fit(model)
    return lambda recipe: stage.responses(model, num_iteration=kept[_rounds(recipe) - 1])


def _xgboost(recipes: Sequence[Recipe], stage: Stage) -> Answer:
    model = stage.fit(stage.build(max(recipes, key=_rounds)))
    return lambda recipe: stage.responses(model, iteration_range=(0, _rounds(recipe)))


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


SWEEPS = tuple(
    Sweep(name, labels(library, family), ("n_estimators",), prepare, _objection, libraries=(library,))
    for name, library, family, prepare in (
        ("LightGBM rounds", "lightgbm", "LGBM", _lightgbm),
        ("XGBoost rounds", "xgboost", "XGB", _xgboost),
    )
)
