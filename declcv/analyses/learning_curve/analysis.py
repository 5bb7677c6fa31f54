"""Fitting and scoring each fold's winner on growing subsets of its training set."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Annotated

from pydantic import Field

from declcv.analyses.base import Analysis, Cost, switch
from declcv.analyses.learning_curve.record import CurvePoint, LearningCurveRecord
from declcv.analyses.learning_curve.report import LearningCurvePart
from declcv.analyses.learning_curve.subsets import mean_size, smaller_training_sets
from declcv.core.fit_warnings import quietly
from declcv.core.rows import Split
from declcv.core.view import View
from declcv.engine.evaluator import Detail
from declcv.errors import Problem
from declcv.phrases import joined
from declcv.search.outcomes import first_failure
from declcv.search.scores import LevelScores
from declcv.spec import limits
from declcv.spec.models.base import Share
from declcv.statistics.estimates import is_stratified
from declcv.statistics.intervals import estimated
from declcv.statistics.spread import Spread
from declcv.study.experiment import Experiment
from declcv.study.search import Search
from declcv.study.setup import Setup

Shares = Annotated[tuple[Share, ...], Field(min_length=1, max_length=limits.CURVE_SHARES)]
_DEFAULT_SHARES = (0.1, 0.25, 0.5, 0.75, 1.0)


class LearningCurveAnalysis(Analysis[Sequence[float], LearningCurveRecord]):
    name = "learning_curve"
    option = Annotated[
        Shares | None,
        switch(_DEFAULT_SHARES, Shares, f"up to {limits.CURVE_SHARES} shares such as [0.2, 0.6, 1]"),
        Field(
            default=None,
            description="The shares of each training set on which its winner is fitted. "
            "`true` is 0.1, 0.25, 0.5, 0.75 and 1.",
        ),
    ]
    part = LearningCurvePart

    def refusals(self, setup: Setup) -> Iterator[Problem]:
        """A curve may need no more training sets than a scheme may have."""
        rows = setup.data.rows
        needed = len(setup.folds.outer) * len(set(self.options) - {1})
        most = limits.most_training_sets(rows)
        if needed > most:
            message = f"the curve needs {needed:,} training sets; the limit for {rows:,} rows is {most:,}"
            yield Problem(message, "use fewer shares, folds or repeats", ("analyses", self.name), on_key=True)

    def cost(self, experiment: Experiment) -> Cost:
        """A fit of each fold's winner at each smaller size of training set."""
        sizes = [f"{size:,}" for size in smaller_training_sets(experiment, self.options)]
        work = f"on {joined(sizes)} rows" if sizes else "no smaller size"
        return Cost(len(experiment.folds.outer) * len(sizes), work)

    def run(self, search: Search) -> LearningCurveRecord:
        """The points in order of size. A size at which a fit fails is left out."""
        points = []
        for size, results in _results_by_size(search, self.options).items():
            if cause := first_failure(results.outcomes) or results.failure(search.metric):
                self.notes.append(f"The learning curve has no point at {size:,} rows: {cause}")
            else:
                points.append(_point(search, results))
        if 1 in self.options:
            points.append(_point(search, search.results))
        return LearningCurveRecord(learning_curve=points)


def _results_by_size(search: Search, shares: Sequence[float]) -> dict[int, LevelScores]:
    """The folds' winners on each smaller size of training set. All their fits are one batch."""
    table = search.table
    outer = search.levels.outer
    winners = search.fold_fits()
    subsets_by_size = smaller_training_sets(search.experiment, shares)
    fits = [
        (replace(job, train=View.of(table, rows)), winner)
        for subsets in subsets_by_size.values()
        for (job, winner), rows in zip(winners, subsets, strict=True)
    ]
    outcomes = search.outcomes(fits, Detail.COMPLETE)
    results = {}
    for i, (size, subsets) in enumerate(subsets_by_size.items()):
        of_size = slice(i * len(winners), (i + 1) * len(winners))
        splits = [Split(rows, split.test) for rows, split in zip(subsets, outer.splits, strict=True)]
        level = replace(outer, splits=splits, slots=[(job, 0) for job, _ in fits[of_size]])
        results[size] = LevelScores(level, table, outcomes[of_size])
    return results


def _point(search: Search, results: LevelScores) -> CurvePoint:
    """Every metric's score and interval for the `results` at one size."""
    experiment = search.experiment
    # Every point allows for its training sets as the estimate does, so the last has the same interval.
    predictions = replace(
        results.predictions, stratified=is_stratified(experiment), sizes=search.results.predictions.sizes
    )
    scores = {}
    for metric in filter(results.defines, experiment.metrics):
        with quietly():
            score = estimated(Spread.of(metric, predictions))
        scores[metric.name] = score.model_copy(update={"train_folds": results.train_folds(metric)})
    return CurvePoint(rows=mean_size([split.train for split in results.level.splits]), metrics=scores)
