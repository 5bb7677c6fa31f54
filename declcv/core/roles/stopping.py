"""Early stopping: which training rows a booster stops on, and the fit that stops on them."""

import math
import warnings
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone, is_classifier
from sklearn.dummy import DummyClassifier, DummyRegressor
from sklearn.model_selection import GroupShuffleSplit, ShuffleSplit, StratifiedShuffleSplit
from sklearn.pipeline import Pipeline

from declcv.core.aliases import arguments_named
from declcv.core.recipe import Recipe, package_of
from declcv.core.roles.per_target import PER_TARGET, fit_each_target
from declcv.core.roles.stopping_metrics import first_class_aucpr_loss, first_class_average_precision
from declcv.core.roles.time_order import LatestTimes, forward_splits
from declcv.core.roles.training import TrainingRoles, fit_transform
from declcv.core.roles.weights import leaves

WRAPPERS = {
    "FixedThresholdClassifier": "estimator",
    **dict.fromkeys(PER_TARGET, "estimator"),
    "TransformedTargetRegressor": "regressor",
    "VotingClassifier": "estimators",
}
"""The wrappers around one model that stopping rows can pass through, and the argument that holds it."""


def is_booster(recipe: Recipe) -> bool:
    """Whether this is a model of LightGBM, XGBoost or CatBoost, or scikit-learn's histogram boosting."""
    return recipe.label.startswith(("catboost.", "lightgbm.", "xgboost.", "sklearn.HistGradientBoosting"))


def unstoppable_mode(booster: Recipe) -> str | None:
    """The booster's kind of boosting, if that is one whose model can't be cut back to its best round.

    Setting stopping rows aside for such a booster would achieve nothing, so early stopping is refused.
    """
    modes = arguments_named(booster, "boosting", "booster").values()
    return next((mode for mode in modes if str(mode).lower() in ("dart", "gblinear")), None)


@dataclass(frozen=True)
class EarlyStopping:
    """The rule to stop a booster after `rounds` without a gain on a `fraction` of the training rows."""

    rounds: int
    fraction: float
    seed: int = 0
    gap: int = 0
    stratified: bool = False
    """Whether the target is classes, whose shares the stopping rows keep where they can."""
    above: int = 0
    """With no more training rows than this, the booster doesn't stop early."""
    on_first_class: bool = False
    """Whether to stop on the area under the precision-recall curve of the class that sorts first."""

    def split(self, training: TrainingRoles) -> tuple[np.ndarray, np.ndarray]:
        """The positions of the rows to fit on and to stop on. The latter are empty if none can be spared."""
        y = training.y
        no_stopping = np.arange(len(y)), np.arange(0)
        if len(y) <= self.above:
            return no_stopping
        # Classes are coded as they appear, so that their names don't change the draw. Other targets are
        # treated as one class.
        has_classes = self.stratified and y.ndim == 1
        codes = pd.factorize(y)[0] if has_classes else np.zeros(len(y), int)
        try:
            fit_rows, stop_rows = map(np.sort, self._draw(training, codes))
        except ValueError:  # Too few rows, groups or times. The fit says so, and fails alone.
            return no_stopping
        # A booster can't be scored on a class that it wasn't fitted on.
        return fit_rows, stop_rows[np.isin(codes[stop_rows], codes[fit_rows])]

    def _draw(self, training: TrainingRoles, codes: np.ndarray) -> Any:
        """The rows to fit on and to stop on: by time, else by group, else at random within classes."""
        if training.time is not None:
            return next(forward_splits(training.time, LatestTimes(self.fraction, self.gap)))
        splitter = ShuffleSplit
        if training.groups is not None:
            splitter = GroupShuffleSplit
        elif codes.any() and np.bincount(codes).min() > 1:
            enough = math.ceil(self.fraction * len(codes)) > codes.max()
            splitter = StratifiedShuffleSplit if enough else ShuffleSplit
        holdout = splitter(1, test_size=self.fraction, random_state=self.seed)
        return next(holdout.split(codes, codes, training.groups))

    def fit(self, estimator: Any, X: Any, training: TrainingRoles, X_stop: Any, stop: TrainingRoles) -> Any:
        """Fit a booster, or a pipeline or wrapper around one, until its loss on the stopping rows stalls.

        `X` and `training` are the features and roles of the rows to fit on. `X_stop` and `stop` are those of
        the stopping rows.
        """
        if not len(stop.y):
            if len(training.y) <= self.above:
                return training.fit(estimator, X)
            raise ValueError("early stopping can't spare any of so few training rows, groups or times")
        if isinstance(estimator, Pipeline):
            *steps, model = leaves(estimator)
            for step in steps:
                if hasattr(step, "fit_resample"):
                    X, y = step.fit_resample(X, training.y)
                    training = TrainingRoles(np.asarray(y))
                else:
                    X = fit_transform(step, X, training.y)
                    X_stop = step.transform(X_stop)
            self.fit(model, X, training, X_stop, stop)
        elif type(estimator).__name__ in PER_TARGET:

            def fit_one(member: Any, target: int) -> Any:
                """Fit one target's copy of the booster, which stops on that target alone."""
                return self.fit(member, X, training.of_target(target), X_stop, stop.of_target(target))

            fit_each_target(estimator, X, training.y, fit_one)
        elif type(estimator).__name__ in WRAPPERS:
            member, encode = _fit_around(estimator, X, training.y)
            training = replace(training, y=encode(training.y))
            stop = replace(stop, y=encode(stop.y))
            self.fit(member, X, training, X_stop, stop)
        else:
            with warnings.catch_warnings():
                keywords = self._fit_keywords(estimator, X_stop, stop)
                estimator.fit(X, training.y, sample_weight=training.weights, **keywords)
            if self.on_first_class and package_of(type(estimator)) == "xgboost":
                estimator.eval_metric = None  # The fitted model must need nothing of declcv's.
        return estimator

    def _fit_keywords(self, booster: Any, X: Any, stop: TrainingRoles) -> dict[str, Any]:
        """The keywords with which a booster's `fit` stops on these rows. May also set its arguments."""
        library = package_of(type(booster))
        weights = None if stop.weights is None else [stop.weights]
        if library == "lightgbm":
            import lightgbm

            stopper = lightgbm.early_stopping(self.rounds, first_metric_only=True, verbose=False)
            # Its successor in LightGBM 4.7, `eval_y`, fails on text labels.
            warnings.filterwarnings("ignore", "The argument 'eval_set' is deprecated")
            return {
                "eval_set": [(X, stop.y)],
                "eval_sample_weight": weights,
                "eval_metric": first_class_average_precision if self.on_first_class else None,
                "callbacks": [stopper],
            }
        if library == "xgboost":
            booster.set_params(early_stopping_rounds=self.rounds)
            if self.on_first_class:
                booster.set_params(eval_metric=first_class_aucpr_loss)
            return {"eval_set": [(X, stop.y)], "sample_weight_eval_set": weights, "verbose": False}
        if library == "catboost":
            import catboost

            kinds = {name: booster.get_params().get(name) for name in ("cat_features", "text_features")}
            pool = catboost.Pool(X, stop.y, weight=stop.weights, **kinds)
            return {"eval_set": pool, "early_stopping_rounds": self.rounds}
        booster.set_params(early_stopping=True, n_iter_no_change=self.rounds)
        return {"X_val": X, "y_val": stop.y, "sample_weight_val": stop.weights}


def _fit_around(wrapper: Any, X: Any, y: np.ndarray) -> tuple[Any, Any]:
    """Fit a wrapper but not its model. Gives that model, and the function from the target to the model's.

    No wrapper would hand the stopping rows on, so it is fitted around a dummy, which the model then replaces.
    """
    argument = WRAPPERS[type(wrapper).__name__]
    given = getattr(wrapper, argument)
    dummy = DummyClassifier() if is_classifier(wrapper) else DummyRegressor()
    if argument == "estimators":
        ((name, member),) = given
        wrapper.set_params(estimators=[(name, dummy)]).fit(X, y).set_params(estimators=given)
        member = clone(member)
        wrapper.estimators_[0] = member
        wrapper.named_estimators_[name] = member
        return member, wrapper.le_.transform
    wrapper.set_params(**{argument: dummy}).fit(X, y).set_params(**{argument: given})
    member = clone(given)
    setattr(wrapper, f"{argument}_", member)
    if argument == "estimator":
        return member, np.asarray

    def transform(target: np.ndarray) -> np.ndarray:
        """The target as the fitted `TransformedTargetRegressor` would hand it to its model."""
        return np.reshape(wrapper.transformer_.transform(target.reshape(len(target), -1)), target.shape)

    return member, transform


def stopping_facts(estimator: Any) -> dict[str, int]:
    """The number of rounds that the booster in a fitted estimator predicts with, if it could stop early.

    Of a booster for each of several targets, it is the largest number.
    """
    model = leaves(estimator)[-1]
    if type(model).__name__ in PER_TARGET:
        boosters = [member for member in model.estimators_ if not isinstance(member, DummyClassifier)]
        return max(map(stopping_facts, boosters), key=lambda facts: facts.get("rounds", 0), default={})
    if argument := WRAPPERS.get(type(model).__name__):
        inner = getattr(model, f"{argument}_")
        return stopping_facts(inner[0] if argument == "estimators" else inner)
    library = package_of(type(model))
    if library == "sklearn" and not model.do_early_stopping_:
        return {}
    if library == "xgboost":
        return {"rounds": model.best_iteration + 1}
    return {"rounds": int(model.tree_count_ if library == "catboost" else model.n_iter_)}
