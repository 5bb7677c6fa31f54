"""Scoring each of several targets by itself, on the predictions behind the estimate."""

import math
from collections.abc import Sequence
from dataclasses import replace

from declcv.core.fit_warnings import quietly
from declcv.core.metric import Metric
from declcv.core.predictions import Predictions
from declcv.core.table import Table
from declcv.core.variable import Labels
from declcv.statistics.baseline import Guesses
from declcv.statistics.estimates import Estimates
from declcv.statistics.intervals import estimated
from declcv.statistics.records import Estimated
from declcv.statistics.spread import Spread
from declcv.study.search import Search
from declcv.targets.several.base import Several
from declcv.targets.several.record import TargetScores, TargetsRecord


@quietly()
def score_each_target(target: Several, search: Search, estimates: Estimates) -> TargetsRecord:
    """Each target's scores and baselines, on the metrics of one target that the spec's metrics combine."""
    table = estimates.results.table
    metrics = _column_metrics(target, estimates.metrics)
    always_pooled = [
        target.column_metric(metric) for metric in estimates.predictions.pooled if metric.is_skill
    ]
    on_test = None
    if search.test is not None and not search.test.outcomes[0].error:
        on_test = search.test.predictions.of_final_model()
    scores = []
    for column, variable in enumerate(table.variables):
        # Folds that keep the shares of the rarest labels don't keep those of each.
        predictions = replace(target.column_predictions(estimates.predictions, column), stratified=False)
        pooled = [
            metric for metric in metrics if metric in always_pooled or _some_fold_lacks(metric, predictions)
        ]
        predictions = replace(predictions, pooled=pooled)
        found = _estimates(metrics, predictions)
        guesses = Guesses(_column_table(target, table, column), estimates.results.level.splits, predictions)
        baselines = {metric: guesses.best(metric) for metric in metrics if metric.name in found}
        tested = {} if on_test is None else _estimates(metrics, target.column_predictions(on_test, column))
        scores.append(
            TargetScores(
                name=variable.name,
                metrics=found,
                baselines={
                    metric.name: guess.predictions.mean(metric)
                    for metric, guess in baselines.items()
                    if guess
                },
                positives=int(variable.values.sum()) if isinstance(variable, Labels) else None,
                test=tested,
            )
        )
    return TargetsRecord(targets=scores)


def _column_metrics(target: Several, metrics: Sequence[Metric]) -> list[Metric]:
    """The distinct metrics of one target that these metrics of several combine.

    A function combines none. If all are functions, each target is scored on its kind's default metric.
    """
    found = dict.fromkeys(filter(None, map(target.column_metric, metrics)))
    return list(found) or [target.column_target.metric(target.column_target.default_metric)]


def _column_table(target: Several, table: Table, column: int) -> Table:
    """The table with only one of its targets, and in a forecast only that one's past."""
    past = None if table.past is None else replace(table.past, truth=table.past.truth[:, column])
    return replace(table, y=table.y[:, column], target=target.column_target, past=past)


def _some_fold_lacks(metric: Metric, predictions: Predictions) -> bool:
    """Whether some fold's rows don't define the metric, as one without a rare label doesn't define F1."""
    counted = predictions.weights_or_ones > 0
    truths = (predictions.truth[fold][counted[fold]] for fold, _ in predictions.each_fold())
    return not all(map(metric.requires.is_met, truths))


def _estimates(metrics: Sequence[Metric], predictions: Predictions) -> dict[str, Estimated]:
    """The score and interval of each metric that one column's predictions define."""
    truth = predictions.with_weight().truth
    return {
        metric.name: estimated(Spread.of(metric, predictions))
        for metric in metrics
        if metric.requires.is_met(truth) and not math.isnan(predictions.mean(metric))
    }
