"""A linear winner's coefficients, and how they vary over the outer training sets."""

import logging
import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.dummy import DummyClassifier
from sklearn.pipeline import Pipeline

from declcv.analyses.importance.record import INTERCEPT, Coefficient
from declcv.core.recipe import Recipe
from declcv.core.roles.per_target import PER_TARGET
from declcv.core.table import Table
from declcv.core.variable import Labels
from declcv.engine.outcome import Outcome
from declcv.search.outcomes import WinnerFit, first_failure
from declcv.study.search import Search

MOST_FOLDS = 20
_MOST_TERMS = 1000
_LINEAR = {f"sklearn.{name}" for name in ("LinearDiscriminantAnalysis", "LinearSVC", "LinearSVR")}
_KERNELS = {f"sklearn.{name}" for name in ("NuSVC", "NuSVR", "SVC", "SVR")}

LinearFits = dict[tuple[str, str], Mapping[str, Any]]
"""What `read_coefficients` found in each fit, by the keys of its training rows and its recipe."""


def is_linear(recipe: Recipe, table: Table) -> bool:
    """Whether a pipeline's model has one coefficient for each of its input columns, and class."""
    model = recipe.chain[-1]
    if model.label == "sklearn.TransformedTargetRegressor":
        regressor = model["regressor"]
        return not isinstance(regressor, Recipe) or is_linear(regressor, table)
    if model.cls.__name__ in PER_TARGET:
        inner = model["estimator"]
        return isinstance(inner, Recipe) and inner.is_simple and is_linear(inner, table)
    if model.label in _KERNELS:  # With more classes, their coefficients are those of pairs of classes.
        first = table.variables[0]
        has_pairs = isinstance(first, Labels) and len(first.labels) > 2
        return model["kernel"] == "linear" and not has_pairs
    in_family = model.cls.__module__.startswith("sklearn.linear_model") and "RANSAC" not in model.label
    return in_family or model.label in _LINEAR


def coefficients(search: Search, linear_fits: LinearFits, notes: list[str]) -> list[Coefficient]:
    """A linear winner's intercepts, and then its largest terms. A term that a fold lacks counts as 0 there.

    Only the fits that `linear_fits` lacks are made. What has to be left out is added to `notes`.
    """
    table = search.experiment.table
    final_job, winner = search.final_fit()
    recipe = search.recipe_of(winner)
    if recipe is None or not is_linear(recipe, table):
        return []
    jobs = search.levels.outer.jobs
    spaced_jobs = jobs[:: math.ceil(len(jobs) / MOST_FOLDS)]
    training_sets = [job.train for job in (final_job, *spaced_jobs)]
    fits = [
        (replace(final_job, train=train, inspect=read_coefficients), winner)
        for train in training_sets
        if (train.rows.key, recipe.key) not in linear_fits
    ]
    outcomes = search.outcomes(fits)
    if cause := first_failure(outcomes):
        notes.append(f"There are no coefficients, since a fit of the winner failed: {cause}")
        return []
    keep_coefficients(search, linear_fits, fits, outcomes)
    facts = [linear_fits[train.rows.key, recipe.key] for train in training_sets]
    if step := facts[0]["unnamed_by"]:
        notes.append(f"The coefficients' terms are numbered, since {step} doesn't name its output columns.")
    final, *folds = (_by_class_and_term(fit, table) for fit in facts)
    ranked = sorted(final, key=lambda key: (key[1] != INTERCEPT, -abs(final[key])))
    if len(ranked) > _MOST_TERMS:
        notes.append(f"Of {len(ranked):,} coefficients, the report has the {_MOST_TERMS:,} largest.")
    found = []
    for label, term in ranked[:_MOST_TERMS]:
        values = np.array([fold.get((label, term), 0.0) for fold in folds])
        spread = {"mean": values.mean(), "std": values.std(), "range": (values.min(), values.max())}
        found.append(Coefficient(term=term, label=label, value=final[label, term], **spread))
    return found


def keep_coefficients(
    search: Search, linear_fits: LinearFits, fits: Sequence[WinnerFit], outcomes: Sequence[Outcome]
) -> None:
    """Add the coefficients in these fits' outcomes to `linear_fits`."""
    for (job, winner), outcome in zip(fits, outcomes, strict=True):
        if recipe := search.recipe_of(winner):
            linear_fits[job.train.rows.key, recipe.key] = outcome.facts


def _by_class_and_term(facts: Mapping[str, Any], table: Table) -> dict[tuple[Any, str], float]:
    """One fit's coefficients by class, or target, and term. `facts` is what `read_coefficients` gave.

    With two classes, their signs are turned to speak for the positive one.
    """
    labels = facts["classes"] or [None]
    sign = 1
    if table.y.ndim > 1:
        labels = [variable.name for variable in table.variables]
    elif len(labels) == 2 and labels[0] == table.target.stored().positive:
        labels = labels[:1]
        sign = -1
    elif len(labels) == 2:
        labels = labels[1:]
    return {
        (label, term): sign * value
        for label, row in zip(labels, facts["values"], strict=True)
        for term, value in zip(facts["terms"], row, strict=True)
    }


def read_coefficients(pipeline: Pipeline) -> dict[str, Any]:
    """A fitted linear pipeline's terms and their values for each class. It runs where the fit did."""
    *steps, model = _fitted_steps(pipeline)
    per_target = type(model).__name__ in PER_TARGET
    values = np.vstack(
        [_intercepts_and_slopes(each) for each in (model.estimators_ if per_target else [model])]
    )
    terms, unnamed_by = _term_names(steps, model, values.shape[1] - 1)
    return {
        "terms": [INTERCEPT, *terms],
        "values": values.tolist(),
        "classes": [] if per_target else np.asarray(getattr(model, "classes_", [])).tolist(),
        "unnamed_by": unnamed_by,
    }


def _intercepts_and_slopes(model: Any) -> np.ndarray:
    """A row for each of a fitted model's classes or targets, with the intercept first."""
    if isinstance(model, DummyClassifier):  # It stands in where the training rows lack a label.
        return np.zeros((1, 1 + model.n_features_in_))
    slopes = np.atleast_2d(model.coef_.toarray() if sparse.issparse(model.coef_) else model.coef_)
    return np.column_stack([np.broadcast_to(model.intercept_, len(slopes)), slopes])


def _term_names(steps: Sequence[Any], model: Any, count: int) -> tuple[list[str], str | None]:
    """The names of the model's `count` input columns, and the step, if any, that loses their names."""
    numbered = [f"x{i}" for i in range(count)]
    names = getattr(steps[0] if steps else model, "feature_names_in_", None)
    for step in steps:
        try:
            names = step.get_feature_names_out(names)
        except (AttributeError, TypeError, ValueError):
            logging.getLogger(__name__).debug("a step has no names for its output", exc_info=True)
            return numbered, type(step).__name__
    if names is None:
        return numbered, None
    if len(names) != count:
        return numbered, type(steps[-1]).__name__
    return _shortened(list(map(str, names))), None


def _fitted_steps(step: Any) -> Iterator[Any]:
    """The steps of a fitted pipeline that the features pass through, in order."""
    if isinstance(step, Pipeline):
        for _, inner in step.steps:
            yield from _fitted_steps(inner)
    elif hasattr(step, "regressor_"):
        yield from _fitted_steps(step.regressor_)
    elif hasattr(step, "fit") and not hasattr(step, "fit_resample"):
        yield step


def _shortened(names: Sequence[str]) -> list[str]:
    """Columns' names without their branch's prefix, if they stay distinct. Equal names are numbered."""
    short = [" ".join(word.split("__", 1)[-1] for word in name.split(" ")) for name in names]
    if len(set(short)) == len(short):
        return short
    if len(set(names)) == len(names):
        return list(names)
    return [f"{name} ({i})" for i, name in enumerate(names)]
