"""The spec's `threshold`, checked against the data and the models."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from declcv.core.candidate import Candidate
from declcv.core.metrics import Metric, metric_names
from declcv.core.responses import PROBA
from declcv.core.table import Table
from declcv.core.threshold import SCORES, Goal, Threshold
from declcv.data import Dataset
from declcv.engine.fast.formulas import with_formula
from declcv.errors import Key, Problem, SpecError, suggest
from declcv.search.thresholds import reads_labels
from declcv.spec.models.analyses import ThresholdGoal
from declcv.spec.models.root import SpecFile
from declcv.spec.models.validation import Validation
from declcv.splits.folds import Folds, make_folds
from declcv.splits.schemes import Layout

_KEY: Key = ("threshold",)
_OWN_THRESHOLD = {"FixedThresholdClassifier", "TunedThresholdClassifierCV"}


@dataclass(frozen=True)
class Tuning:
    goal: Goal
    folds: Folds
    """The outer folds with inner ones, which a threshold needs even if nothing is searched."""


def threshold_of(
    spec: SpecFile, data: Dataset, candidates: Sequence[Candidate], metrics: Sequence[Metric]
) -> Threshold | Goal | None:
    """The fixed threshold, or what a tuned one aims at. Raises `SpecError` if it can't be applied."""
    if (given := spec.threshold) is None:
        return None
    if problems := [*_data_problems(data)] or [*_model_problems(candidates, isinstance(given, float))]:
        raise SpecError(*problems)
    positive = np.asarray(data.classes).tolist().index(data.positive)
    if not isinstance(given, ThresholdGoal):
        return Threshold(given, positive)
    ((name, value),) = given.model_dump(exclude_none=True).items()
    if not isinstance(value, str):
        return Goal(positive, name, value)
    named = {own: Metric(own, data.classes, positive) for own in metric_names()}
    named |= {metric.name: metric for metric in metrics}
    usable = [own for own, m in named.items() if reads_labels(m) and m.traits.task != "regression"]
    if value not in usable:
        message = f"no threshold changes {value}" if value in named else f"unknown metric {value!r}"
        hint = None if value in named else suggest(value, usable)
        hint = hint or "name a metric of labels, such as f1, balanced_accuracy or matthews_corrcoef"
        raise SpecError(Problem(message, hint, (*_KEY, name)))
    metric = named[value]
    if (right := "maximize" if metric.higher_is_better else "minimize") != name:
        message = f"{value} is better when {'higher' if metric.higher_is_better else 'lower'}"
        raise SpecError(Problem(message, f"write {right}", (*_KEY, name), on_key=True))
    if data.weights is not None and not metric.traits.weights:
        raise SpecError(Problem(f"{value} can't take data.weights", "choose another metric", (*_KEY, name)))
    return Goal(positive, metric=with_formula(metric))


def tuning_for(
    goal: Goal, folds: Folds, validation: Validation, layout: Layout, table: Table, seed: int
) -> Tuning:
    """The goal with the search's inner folds or, if there are none, those that a nested search would have."""
    if not folds.inner:
        nested = validation.model_copy(update={"nested": validation.nested or True})
        try:
            folds = make_folds(nested, layout, seed, candidates=2)
        except SpecError as error:
            hint = "a tuned threshold needs inner folds: give a fixed one, or others under validation.nested"
            raise SpecError(*(replace(problem, hint=hint) for problem in error.problems)) from error
    for number, splits in enumerate(folds.inner, 1):
        y, weights = table.target(np.concatenate([split.test.index for split in splits]))
        if len(np.unique(y if weights is None else y[weights > 0])) < 2:
            message = f"the inner folds of fold {number} test only one class, so no threshold can be tuned"
            raise SpecError(Problem(message, "give a fixed threshold, or use fewer folds", _KEY))
    return Tuning(goal, folds)


def _data_problems(data: Dataset) -> Iterator[Problem]:
    if data.classes is None or len(data.classes) != 2:
        found = "is a number" if data.classes is None else f"has {len(data.classes)}"
        hint = "remove it, or make a target of two classes, as in target: {column: NAME, above: 5}"
        yield Problem(f"a threshold is for two classes, and the target {found}", hint, _KEY)
    elif data.positive is None:
        first, second = data.classes.tolist()
        hint = f"set data.positive to {first!r} or {second!r}"
        yield Problem("a threshold depends on which class is positive", hint, _KEY)


def _model_problems(candidates: Sequence[Candidate], fixed: bool) -> Iterator[Problem]:
    for model in {c.recipe.chain[-1].key: c.recipe.chain[-1] for c in candidates}.values():
        name = model.cls.__name__
        if name in _OWN_THRESHOLD:
            yield Problem(f"{name} has a threshold of its own", "keep only one of the two", _KEY)
            continue
        built = model.build()
        if (
            getattr(built, "final_estimator", True) is None
        ):  # A stack shows its default's methods once fitted.
            continue
        if not any(hasattr(built, method) for method in ((PROBA,) if fixed else SCORES)):
            hint = "choose a model that has predict_proba, or remove the threshold"
            if any(hasattr(built, method) for method in SCORES):
                hint = (
                    f"wrap it, as in {{use: CalibratedClassifierCV, with: {{estimator: {{use: {name}}}}}}}, "
                    "or tune a threshold on its scores, as in threshold: {sensitivity: 0.9}"
                )
            needs = "probabilities" if fixed else "probabilities or scores"
            yield Problem(f"the threshold needs {needs}, which {name} doesn't give", hint, _KEY)
