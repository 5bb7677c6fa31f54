"""LightGBM and XGBoost: both can predict from their first n boosting rounds."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from sklearn.utils import check_array, compute_sample_weight

from declcv.core.recipe import Recipe
from declcv.core.responses import DECISION, Fitted
from declcv.engine.fast.bins import lightgbm_dataset, sharing_bins
from declcv.engine.fast.mirror import Declined
from declcv.engine.fast.sweeps.base import Answer, Sweep, from_votes, labels
from declcv.engine.stage import Stage, copied

_XGBOOST_DEFAULT = 100


def _rounds(recipe: Recipe) -> int:
    """A booster's number of boosting rounds. XGBoost takes `None` for its default."""
    return _XGBOOST_DEFAULT if recipe["n_estimators"] is None else recipe["n_estimators"]


def _xgboost(recipes: Sequence[Recipe], stage: Stage) -> Answer:
    """Fit the longest XGBoost model. Each answer predicts from its own number of boosting rounds."""
    model = stage.fit(sharing_bins(max(recipes, key=_rounds), stage))
    return lambda recipe: stage.responses(model, iteration_range=(0, _rounds(recipe)))


def _lightgbm(recipes: Sequence[Recipe], stage: Stage) -> Answer:
    """Train the longest LightGBM model. Each answer predicts from its own number of boosting rounds.

    It trains as LightGBM's estimators do, which would bin the rows anew and pass the model through text.
    """
    from lightgbm import Booster

    model = stage.build(recipes[0])
    y = stage.y
    weights = stage.weights
    classes = None
    if recipes[0].label.endswith("Classifier"):
        classes, y = np.unique(y, return_inverse=True)
        model._n_classes = len(classes)
    if len(y) < 2 or model._n_classes == 1:
        raise Declined("there is one row, or one class")
    if model.class_weight:
        weights = compute_sample_weight(model.class_weight, y) * (1 if weights is None else weights)
    params = model._process_params("fit")
    booster = Booster(params, lightgbm_dataset(params, _checked(stage.X), y, weights, stage))
    kept = []
    for _ in range(max(map(_rounds, recipes))):
        booster.update()
        kept.append(booster.current_iteration())  # A round that finds no split is dropped.

    def answer(recipe: Recipe) -> Fitted:
        """The candidate, as the shared booster's first rounds."""

        def predict(i: int, raw_score: bool = False) -> Any:
            options = {"raw_score": raw_score, "num_threads": params["num_threads"]}
            return booster.predict(
                _checked(stage.sets[i]), num_iteration=kept[_rounds(recipe) - 1], **options
            )

        def votes(i: int) -> np.ndarray:
            output = predict(i)
            return output if classes is None or output.ndim == 2 else np.vstack((1.0 - output, output)).T

        fitted = from_votes(votes, classes)
        if not hasattr(model, DECISION):
            return fitted
        return replace(
            fitted,
            methods=[*fitted.methods, DECISION],
            call=lambda method, i: predict(i, True) if method == DECISION else fitted.call(method, i),
        )

    return answer


def _checked(X: Any) -> Any:
    """A copy of some rows, in the form in which LightGBM's estimators pass them on."""
    if isinstance(X, pd.DataFrame):
        return copied(X)
    return check_array(copied(X), accept_sparse=True, ensure_all_finite=False)


def _objection(recipe: Recipe) -> str | None:
    """Why this booster isn't the start of a longer one, or `None` if it is."""
    if type(_rounds(recipe)) is not int or _rounds(recipe) < 1:
        return "n_estimators is not a positive whole number"
    kind = recipe.args.get("boosting_type") or recipe.args.get("booster") or "gbdt"
    if kind not in ("gbdt", "goss", "gbtree") or recipe.args.get("rate_drop"):
        return "later rounds change the earlier ones, as with dart"
    # These libraries have many aliases for their settings, of which a caller who trusts them may use any.
    alias_words = ("callback", "stop", "round", "iter", "num_tree")
    if any(word in name for name in recipe.args for word in alias_words):
        return "callbacks, early stopping or an alias set the number of rounds"
    return "the kind of boosting is set by an alias" if {"boosting", "boost"} & recipe.args.keys() else None


def _lightgbm_objection(recipe: Recipe) -> str | None:
    """Why this LightGBM model can't be read from a longer one's first boosting rounds, if it can't."""
    if len(recipe.code) > 1 or recipe["class_weight"] not in (None, "balanced"):
        return "the objective is a function, or the classes' weights are given"
    if {"min_data", "min_data_per_leaf", "min_samples_leaf"} & recipe.args.keys():
        return "the least size of a leaf is set by an alias"
    return _objection(recipe)


SWEEPS = (
    Sweep(
        "LightGBM rounds",
        labels("lightgbm", "LGBM"),
        ("n_estimators",),
        _lightgbm,
        _lightgbm_objection,
        alone=True,
        libraries=("lightgbm",),
    ),
    Sweep(
        "XGBoost rounds",
        labels("xgboost", "XGB"),
        ("n_estimators",),
        _xgboost,
        _objection,
        libraries=("xgboost",),
    ),
)
