"""The refitted winner on a second table, which nothing was chosen on."""

from dataclasses import replace

import numpy as np

from declcv.analyses.overlap import shared_with
from declcv.analyses.records import ExternalScores
from declcv.analyses.shift import moved_features, moved_target
from declcv.analyses.threshold import rates_of
from declcv.core.responses import PREDICT
from declcv.core.rows import Rows, Split
from declcv.core.threshold import Threshold
from declcv.core.view import View
from declcv.engine.evaluator import Detail
from declcv.search.levels import Level, lacking
from declcv.search.scores import OutOfFold
from declcv.statistics.intervals import estimated
from declcv.statistics.spread import Spread
from declcv.study.experiment import Experiment
from declcv.study.search import Search


def results_on_test(search: Search) -> OutOfFold:
    """The results as one fold, on a level that lists the metrics which the test rows define."""
    experiment, table = search.experiment, search.experiment.test_table
    assert table is not None
    job, winner = search.final_fit()
    rows = Rows(table.order)
    metrics = tuple(metric for metric in experiment.metrics if not lacking(metric, table, rows.index))
    job = replace(job, tests=(View.of(table, rows),), metrics=metrics)
    (outcome,) = search.outcomes([(job, winner)], Detail.COMPLETE)
    return OutOfFold(Level([Split(job.train.rows, rows)], [(job, 0)], metrics, ()), table, [outcome])


def external_scores(
    experiment: Experiment, results: OutOfFold, threshold: Threshold | None
) -> ExternalScores:
    data, test, (outcome,) = experiment.data, experiment.data.test, results.outcomes
    assert test is not None
    metrics, failed = {}, {}
    for metric in experiment.metrics:
        if missing := lacking(metric, results.table, np.arange(test.rows)):
            failed[metric.name] = f"the test rows lack {missing}"
        elif cause := outcome.error or results.failure(metric):
            failed[metric.name] = cause
        else:
            metrics[metric.name] = estimated(Spread.of(metric, results.predictions.of_final_model()))
    rates = {}
    if threshold and not outcome.error and PREDICT in results.responses:
        rates = rates_of(results.predictions.of_final_model(), data.classes, threshold.positive)
    return ExternalScores(
        rows=test.rows,
        excluded=test.excluded,
        hash=test.fingerprint,
        metrics=metrics,
        failed_metrics=failed,
        rates=rates,
        shared=shared_with(data, test),
        moved=moved_features(data, test, experiment.features_used),
        target_moved=moved_target(data, test),
        notes=[note for note in test.notes if note not in data.notes],
    )
