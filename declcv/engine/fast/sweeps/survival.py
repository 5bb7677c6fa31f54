"""scikit-survival's models: many sizes from one fit, and survival functions only at the scored times.

The library makes an object for each row, with a value for every training time. Here `SURVIVAL` answers with
one function, from some times to a column of probabilities for each.
"""

from collections.abc import Callable, Iterable, Sequence
from functools import cache, partial
from typing import Any

import numpy as np
from scipy import sparse

from declcv.core.recipe import Recipe
from declcv.core.responses import PREDICT, SURVIVAL, Fitted
from declcv.core.rows import columns_of
from declcv.engine.fast.sweeps.base import Answer, Sweep
from declcv.engine.fast.sweeps.forest import Grower
from declcv.engine.stage import Stage, copied

_LIBRARIES = ("sksurv", "sklearn")


def _positions_at(known: np.ndarray, times: np.ndarray) -> np.ndarray:
    """For each of some `times`, the position of the last of a step function's `known` times up to it.

    A time before them all gets the first.
    """
    return np.maximum(np.searchsorted(known, times, side="right") - 1, 0)


def _proportional_hazards(y: np.ndarray, log_hazards: Callable[[int], np.ndarray]) -> Fitted:
    """A stand-in for a Cox model that was fitted on `y`, with Breslow's baseline for its survival curves.

    `log_hazards(i)` gives the model's scores on the `i`-th set of rows or, for -1, on the training rows.
    """
    log_hazards = cache(log_hazards)

    @cache
    def baseline() -> tuple[np.ndarray, np.ndarray]:
        events, durations = columns_of(y)
        known, positions = np.unique(durations, return_inverse=True)
        at_risk = np.cumsum(np.bincount(positions, np.exp(log_hazards(-1)))[::-1])[::-1]
        return known, np.exp(-np.cumsum(np.bincount(positions, events) / at_risk))

    def curves(i: int, times: np.ndarray) -> np.ndarray:
        known, survival = baseline()
        return survival[_positions_at(known, times)] ** np.exp(log_hazards(i))[:, None]

    return Fitted(
        [PREDICT, SURVIVAL], lambda method, i: log_hazards(i) if method == PREDICT else partial(curves, i)
    )


def _rows(stage: Stage, i: int) -> Any:
    """A copy of the `i`-th set of rows or, for -1, of the training rows."""
    return copied(stage.X if i == -1 else stage.sets[i])


def _prepare_coxnet(recipes: Sequence[Recipe], stage: Stage) -> Answer:
    """Fit each Coxnet model without its baselines, and compute the one that is needed here.

    The library would fit one for every penalty on its path, although only the last one predicts.
    """

    def answer(recipe: Recipe) -> Fitted:
        model = stage.fit(stage.build(recipe.with_args(fit_baseline_model=False)))
        return _proportional_hazards(stage.y, lambda i: model.predict(_rows(stage, i)))

    return answer


def _coxnet_objection(recipe: Recipe) -> str | None:
    """Why this Coxnet model needs the library's own baseline or none, if it does."""
    if recipe["normalize"]:
        return "normalize is on"
    return None if recipe["fit_baseline_model"] else "fit_baseline_model is off"


def _prepare_boosting(recipes: Sequence[Recipe], stage: Stage) -> Answer:
    """Fit the longest survival booster. Each answer is its first boosting rounds, with its own baseline."""
    sizes = {recipe["n_estimators"] for recipe in recipes}
    model = stage.fit(stage.build(recipes[0].with_args(n_estimators=max(sizes))))

    @cache
    def by_size(i: int) -> dict[int, np.ndarray]:
        stages = enumerate(model.staged_predict(_rows(stage, i)), 1)
        return {size: scores.copy() for size, scores in stages if size in sizes}

    return lambda recipe: _proportional_hazards(stage.y, lambda i: by_size(i)[recipe["n_estimators"]])


def _boosting_objection(recipe: Recipe) -> str | None:
    """Why this survival booster can't be read from a longer one's first boosting rounds, if it can't."""
    if recipe["loss"] != "coxph":
        return "the loss is not coxph"
    return next((f"{name} is set" for name in ("dropout_rate", "n_iter_no_change") if recipe[name]), None)


def _prepare_forest(recipes: Sequence[Recipe], stage: Stage) -> Answer:
    """Fit the largest survival forest. Each answer is the mean of its first trees."""
    sizes = {recipe["n_estimators"] for recipe in recipes}
    forest = _fit_forest(recipes[0].with_args(n_estimators=max(sizes)), stage)

    @cache
    def leaves(i: int) -> list[np.ndarray]:
        X = forest._validate_X_predict(_rows(stage, i))
        return [tree.tree_.apply(X) for tree in forest.estimators_]

    def by_tree(i: int) -> Iterable[tuple[np.ndarray, np.ndarray]]:
        """For each tree: its nodes' cumulative hazard and survival at each time, and each row's leaf."""
        for tree, reached in zip(forest.estimators_, leaves(i), strict=True):
            yield tree.tree_.value, reached

    @cache
    def scores(i: int) -> dict[int, np.ndarray]:
        return _means(
            (_scores(values, reached, forest.is_event_time_) for values, reached in by_tree(i)), sizes
        )

    @cache
    def curves(i: int, times: tuple[float, ...]) -> dict[int, np.ndarray]:
        steps = _positions_at(forest.unique_times_, np.array(times))
        return _means((values[:, steps, 1][reached] for values, reached in by_tree(i)), sizes)

    def call(size: int, method: str, i: int) -> Any:
        return scores(i)[size] if method == PREDICT else lambda times: curves(i, tuple(times))[size]

    return lambda recipe: Fitted([PREDICT, SURVIVAL], partial(call, recipe["n_estimators"]))


def _fit_forest(recipe: Recipe, stage: Stage) -> Any:
    """The fitted forest. Where that is exact, its trees don't each pay for being cloned and configured."""
    if Grower.may_serve(recipe, stage) and not sparse.issparse(stage.X):
        forest = stage.fit(stage.build(recipe.with_args(n_estimators=1)))
        X = forest._validate_X_predict(copied(stage.X))
        events, durations = columns_of(stage.y)
        y = np.column_stack([durations, events]).astype(float), forest.unique_times_, forest.is_event_time_
        grower = Grower(forest, len(X), lambda tree, counts: tree._fit(X, y, counts, check_input=False))
        seeds = Grower.seeds(recipe)
        if grower.agrees(seeds[0]) and not np.isnan(X).any():
            forest.estimators_ += map(grower.grow, seeds[1:])
            return forest
    return stage.fit(stage.build(recipe))


def _scores(values: np.ndarray, reached: np.ndarray, is_event_time: np.ndarray) -> np.ndarray:
    """A tree's prediction for rows in these leaves: the cumulative hazard, summed over event times."""
    distinct, positions = np.unique(reached, return_inverse=True)
    return values[distinct, :, 0][:, is_event_time].sum(axis=1)[positions]


def _means(by_tree: Iterable[np.ndarray], sizes: set[int]) -> dict[int, np.ndarray]:
    """For each size, the mean of that many of the first trees' outputs."""
    total: Any = 0.0
    means = {}
    for count, output in enumerate(by_tree, 1):
        total = total + output
        if count in sizes:
            means[count] = total / count
    return means


def _forest_objection(recipe: Recipe) -> str | None:
    """Why this survival forest can't be read from a larger one's first trees, if it can't."""
    return next((f"{name} is on" for name in ("low_memory", "oob_score") if recipe[name]), None)


def _labels(*names: str) -> frozenset[str]:
    return frozenset(f"sksurv.{name}" for name in names)


SWEEPS = (
    Sweep(
        "Coxnet baseline",
        _labels("CoxnetSurvivalAnalysis"),
        (),
        _prepare_coxnet,
        _coxnet_objection,
        alone=True,
        fits_each=True,
        libraries=_LIBRARIES,
    ),
    Sweep(
        "survival boosting",
        _labels("GradientBoostingSurvivalAnalysis"),
        ("n_estimators",),
        _prepare_boosting,
        _boosting_objection,
        alone=True,
        libraries=_LIBRARIES,
    ),
    Sweep(
        "survival forest",
        _labels("RandomSurvivalForest", "ExtraSurvivalTrees"),
        ("n_estimators",),
        _prepare_forest,
        _forest_objection,
        alone=True,
        libraries=_LIBRARIES,
    ),
)
