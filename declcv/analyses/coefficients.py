"""A linear winner's coefficients, and how they vary over the outer training sets."""

import logging
import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.pipeline import Pipeline

from declcv.analyses.records import Coefficient
from declcv.core.recipe import Recipe
from declcv.engine.work import Outcome
from declcv.search.outcomes import WinnerFit, first_failure
from declcv.study.search import Search

INTERCEPT = "(intercept)"
MOST_FOLDS = 20
_MOST_TERMS = 1000
_LINEAR = {f"sklearn.{name}" for name in ("LinearDiscriminantAnalysis", "LinearSVC", "LinearSVR")}
_KERNELS = {f"sklearn.{name}" for name in ("NuSVC", "NuSVR", "SVC", "SVR")}

Terms = dict[tuple[Any, str], float]
"""Coefficients by class and term."""
Readings = dict[tuple[str, str], Mapping[str, Any]]
"""What `read` found, by the keys of the training rows and the recipe."""


def is_linear(recipe: Recipe, classes: np.ndarray | None) -> bool:
    model = recipe.chain[-1]
    if model.label == "sklearn.TransformedTargetRegressor":
        return not isinstance(inner := model["regressor"], Recipe) or is_linear(inner, classes)
    if model.label in _KERNELS:  # With more classes, their coefficients are those of pairs of classes.
        return model["kernel"] == "linear" and (classes is None or len(classes) == 2)
    in_family = model.cls.__module__.startswith("sklearn.linear_model") and "RANSAC" not in model.label
    return in_family or model.label in _LINEAR


def coefficients(search: Search, readings: Readings, notes: list[str]) -> list[Coefficient]:
    """The intercepts, and then the largest terms. A term that a fold lacks counts as 0 there."""
    data = search.experiment.data
    jobs = search.levels.outer.jobs
    final, winner = search.final_fit()
    recipe = search.recipe_of(winner)
    if recipe is None or not is_linear(recipe, data.classes):
        return []
    trains = [final.train, *(job.train for job in jobs[:: math.ceil(len(jobs) / MOST_FOLDS)])]
    unread = [train for train in trains if (train.rows.key, recipe.key) not in readings]
    fits = [(replace(final, train=train, inspect=read), winner) for train in unread]
    outcomes = search.outcomes(fits)
    if cause := first_failure(outcomes):
        notes.append(f"There are no coefficients, since a fit of the winner failed: {cause}")
        return []
    note_readings(search, readings, fits, outcomes)
    facts = [readings[train.rows.key, recipe.key] for train in trains]
    if step := facts[0]["unnamed_by"]:
        notes.append(f"The coefficients' terms are numbered, since {step} doesn't name its output columns.")
    whole, *folds = (_terms(own, data.positive) for own in facts)
    ranked = sorted(whole, key=lambda key: (key[1] != INTERCEPT, -abs(whole[key])))
    if len(ranked) > _MOST_TERMS:
        notes.append(f"Of {len(ranked):,} coefficients, the report has the {_MOST_TERMS:,} largest.")
    found = []
    for label, term in ranked[:_MOST_TERMS]:
        own = np.array([fold.get((label, term), 0.0) for fold in folds])
        spread = {"mean": own.mean(), "std": own.std(), "range": (own.min(), own.max())}
        found.append(Coefficient(term=term, label=label, value=whole[label, term], **spread))
    return found


def note_readings(
    search: Search, readings: Readings, fits: Sequence[WinnerFit], outcomes: Sequence[Outcome]
) -> None:
    for (job, winner), outcome in zip(fits, outcomes, strict=True):
        if recipe := search.recipe_of(winner):
            readings[job.train.rows.key, recipe.key] = outcome.facts


def _terms(facts: Mapping[str, Any], positive: Any) -> Terms:
    labels, sign = facts["classes"] or [None], 1
    if len(labels) == 2:
        sign = -1 if labels[0] == positive else 1
        labels = [labels[sign > 0]]
    rows = zip(labels, facts["values"], strict=True)
    return {
        (label, term): sign * value
        for label, row in rows
        for term, value in zip(facts["terms"], row, strict=True)
    }


def read(pipeline: Pipeline) -> dict[str, Any]:
    """A fitted linear pipeline's terms and their values for each class. It runs where the fit did."""
    *steps, model = _fitted_steps(pipeline)
    values = np.atleast_2d(model.coef_.toarray() if sparse.issparse(model.coef_) else model.coef_)
    first = (*steps, model)[0]
    names, unnamed_by = getattr(first, "feature_names_in_", None), None
    for step in steps:
        try:
            names = step.get_feature_names_out(names)
        except (AttributeError, TypeError, ValueError):
            logging.getLogger(__name__).debug("a step has no names for its output", exc_info=True)
            names, unnamed_by = None, type(step).__name__
            break
    if names is not None and len(names) != values.shape[1]:
        names, unnamed_by = None, type(steps[-1]).__name__
    terms = [f"x{i}" for i in range(values.shape[1])] if names is None else _shortened(list(map(str, names)))
    intercepts = np.broadcast_to(model.intercept_, len(values))
    return {
        "terms": [INTERCEPT, *terms],
        "values": np.column_stack([intercepts, values]).tolist(),
        "classes": np.asarray(getattr(model, "classes_", [])).tolist(),
        "unnamed_by": unnamed_by,
    }


def _fitted_steps(step: Any) -> Iterator[Any]:
    """The steps that the features pass through, in order."""
    if isinstance(step, Pipeline):
        for _, inner in step.steps:
            yield from _fitted_steps(inner)
    elif hasattr(step, "regressor_"):
        yield from _fitted_steps(step.regressor_)
    elif hasattr(step, "fit") and not hasattr(step, "fit_resample"):
        yield step


def _shortened(names: Sequence[str]) -> list[str]:
    """The names without their branch's prefix, if they stay distinct."""
    short = [" ".join(word.split("__", 1)[-1] for word in name.split(" ")) for name in names]
    if len(set(short)) == len(short):
        return short
    return list(names) if len(set(names)) == len(names) else [f"{name} ({i})" for i, name in enumerate(names)]
