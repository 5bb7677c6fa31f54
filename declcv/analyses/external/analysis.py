"""Scoring the refitted winner on the test table, and comparing that table with the training table."""

from dataclasses import replace

import numpy as np

from declcv.analyses.base import Analysis, Cost
from declcv.analyses.external.overlap import shared_with
from declcv.analyses.external.record import ExternalRecord, ExternalScores
from declcv.analyses.external.report import ExternalPart
from declcv.analyses.external.shift import moved_features, moved_target
from declcv.analyses.threshold.analysis import rates_of
from declcv.core.fit_warnings import quietly
from declcv.core.responses import PREDICT
from declcv.core.rows import Rows, Split
from declcv.core.threshold import Threshold
from declcv.core.view import View
from declcv.data import Dataset
from declcv.engine.evaluator import Detail
from declcv.phrases import counted
from declcv.report.counts import Counts
from declcv.search.levels import Level, lacking
from declcv.search.scores import LevelScores
from declcv.spec.models.root import SpecFile
from declcv.statistics.intervals import estimated
from declcv.statistics.records import Estimated
from declcv.statistics.spread import Spread
from declcv.study.experiment import Experiment
from declcv.study.search import Search


class ExternalValidation(Analysis[Dataset, ExternalRecord]):
    """`data.test` asks for it, and its options are that table."""

    name = "test"
    part = ExternalPart

    @classmethod
    def options_in(cls, spec: SpecFile, data: Dataset) -> Dataset | None:
        """The test table, or `None` if the spec has none, which leaves this analysis out."""
        return data.test

    def cost(self, experiment: Experiment) -> Cost:
        """The one fit of the winner on all training rows, which then predicts the test table."""
        return Cost(1, f"the winner on {counted(self.options.rows, 'row')}")

    @quietly()
    def run(self, search: Search) -> ExternalRecord:
        """Score the predictions that `search.test` holds, and compare the two tables."""
        assert search.test is not None
        experiment = search.experiment
        train = experiment.data
        test = self.options
        metrics, failed_metrics = _scores_and_causes(experiment, search.test)
        scores = ExternalScores(
            rows=test.rows,
            excluded=test.excluded,
            hash=test.fingerprint,
            counts=Counts.of(test),
            metrics=metrics,
            failed_metrics=failed_metrics,
            rates=_threshold_rates(search.test, search.winner.find(Threshold)),
            shared=shared_with(train, test),
            moved=moved_features(train, test, experiment.features_used),
            target_moved=moved_target(train, test),
            notes=[note for note in test.notes if note not in train.notes],
        )
        return ExternalRecord(test=scores)

    def gate_scores(self, record: ExternalRecord) -> dict[str, Estimated]:
        """The scores on the test table, under the names that a gate gives them, such as `test.roc_auc`."""
        assert record.test is not None
        return {f"test.{name}": score for name, score in record.test.metrics.items()}


def results_on_test(search: Search) -> LevelScores:
    """The final winner's results on the test table, as one fold with the metrics that its rows define."""
    experiment = search.experiment
    table = experiment.test_table
    assert table is not None
    job, winner = search.final_fit()
    rows = Rows(table.order)
    metrics = tuple(metric for metric in experiment.metrics if not lacking(metric, table, rows.index))
    job = replace(job, tests=(View.of(table, rows),), metrics=metrics)
    (outcome,) = search.outcomes([(job, winner)], Detail.COMPLETE)
    return LevelScores(Level([Split(job.train.rows, rows)], [(job, 0)], metrics, ()), table, [outcome])


def _scores_and_causes(
    experiment: Experiment, results: LevelScores
) -> tuple[dict[str, Estimated], dict[str, str]]:
    """The score of each metric that has one on the test table, and why each other metric has none."""
    (outcome,) = results.outcomes
    scores = {}
    causes = {}
    for metric in experiment.metrics:
        if missing := lacking(metric, results.table, np.arange(len(results.table.y))):
            causes[metric.name] = f"the test rows lack {missing}"
        elif cause := outcome.error or results.failure(metric):
            causes[metric.name] = cause
        else:
            scores[metric.name] = estimated(Spread.of(metric, results.predictions.of_final_model()))
    return scores, causes


def _threshold_rates(results: LevelScores, threshold: Threshold | None) -> dict[str, Estimated]:
    """The sensitivity, specificity and predictive values on the test table, if there is a threshold."""
    if not threshold or results.outcomes[0].error or PREDICT not in results.predictions.responses:
        return {}
    return rates_of(results.predictions.of_final_model(), results.table.target, threshold.positive)
