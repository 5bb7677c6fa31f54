"""Measuring the rates and the net benefit that the spec's threshold gives."""

from collections.abc import Iterator
from contextlib import suppress

import numpy as np

from declcv.analyses.base import Analysis, Cost
from declcv.analyses.threshold.net_benefit import net_benefit_at
from declcv.analyses.threshold.record import AppliedThreshold, ThresholdRecord
from declcv.analyses.threshold.report import ThresholdPart
from declcv.analyses.threshold.scales import final_scale, scale_of
from declcv.analyses.tuning import tuning_cost
from declcv.core.fit_warnings import quietly
from declcv.core.predictions import Predictions
from declcv.core.responses import PREDICT, PROBA
from declcv.core.target import Target
from declcv.core.threshold import Threshold
from declcv.data import Dataset
from declcv.engine.fast.formulas import with_shortcut
from declcv.postprocess.threshold.goal import TunedThreshold
from declcv.postprocess.threshold.postprocessors import ThresholdTuner
from declcv.spec.models.root import SpecFile
from declcv.statistics.intervals import estimated
from declcv.statistics.records import Estimated
from declcv.statistics.spread import Spread
from declcv.study.experiment import Experiment
from declcv.study.search import Search


class ThresholdAnalysis(Analysis[object, ThresholdRecord]):
    """The spec's `threshold` asks for it. The search has chosen the thresholds by the time that it runs."""

    name = "threshold"
    part = ThresholdPart

    @classmethod
    def options_in(cls, spec: SpecFile, data: Dataset) -> object:
        """The spec's `threshold`, or `None`, which leaves this analysis out."""
        return spec.threshold

    def cost(self, experiment: Experiment) -> Cost | None:
        """The fits on the tuning folds, unless the threshold is fixed or a calibration has made them."""
        if not _tuner_of(experiment) or experiment.spec.calibrate:  # A calibration has made the same fits.
            return None
        return tuning_cost(experiment)

    @quietly()
    def run(self, search: Search) -> ThresholdRecord:
        """The final and the folds' thresholds, with the rates and the net benefit of the pooled labels."""
        experiment = search.experiment
        predictions = search.results.predictions
        final = search.winner.find(Threshold)
        assert final is not None
        by_fold = [threshold for winner in search.fold_winners if (threshold := winner.find(Threshold))]
        tuning_folds = experiment.tuning_folds if isinstance(final, TunedThreshold) else None
        scale = final_scale(search)
        fold_scales = [scale_of(responses) for responses in search.results.by_fold]
        benefit = None
        if scale == "probability" and PROBA in predictions.responses and 0 < final.value < 1:
            benefit = net_benefit_at(predictions, experiment.table.target, final)
        applied = AppliedThreshold(
            value=final.value,
            folds=[threshold.value for threshold in by_fold],
            inner=tuning_folds.inner_words if tuning_folds else None,
            scale=scale,
            fold_scales=[] if set(fold_scales) == {scale} else fold_scales,
            rates=rates_of(predictions, experiment.table.target, final.positive),
            net_benefit=benefit,
            notes=list(_tuning_notes(experiment, [final, *by_fold])),
        )
        return ThresholdRecord(threshold=applied)


def rates_of(predictions: Predictions, target: Target, positive: int) -> dict[str, Estimated]:
    """The sensitivity, specificity and predictive values of the pooled labels, as far as they are defined."""
    predicted = predictions.responses[PREDICT]
    denominators = {
        "sensitivity": predictions.truth == positive,
        "specificity": predictions.truth != positive,
        "ppv": predicted == positive,
        "npv": predicted != positive,
    }
    every_row = np.ones(len(predictions), bool)
    rates = {}
    for name, rows in denominators.items():
        if rows.any():
            metric = with_shortcut(target.metric(name))
            with suppress(ValueError):  # The rows that it needs may all have the weight 0.
                rates[name] = estimated(Spread.of(metric, predictions, within=every_row))
    return rates


def _tuner_of(experiment: Experiment) -> ThresholdTuner | None:
    """The post-processor that tunes the threshold, unless the threshold is fixed."""
    return next((step for step in experiment.postprocessors if isinstance(step, ThresholdTuner)), None)


def _tuning_notes(experiment: Experiment, thresholds: list[Threshold]) -> Iterator[str]:
    """Warnings that a tuned threshold missed its goal, or leaves the first metric nothing to select by."""
    tuner = _tuner_of(experiment)
    if tuner is None:
        return
    goal = tuner.goal
    missed = sum(isinstance(tuned, TunedThreshold) and not tuned.meets_goal for tuned in thresholds)
    if missed:
        yield (
            f"No threshold gave a {goal.rate} of {goal.level:g} in {missed} of the "
            f"{len(thresholds)} times that it was tuned, so the closest was taken."
        )
    metric = experiment.metrics[0].name
    rate = {"recall": "sensitivity", "ppv": "precision"}.get(metric, metric)
    if rate == goal.rate and len(experiment.candidates) > 1:
        yield (
            f"The threshold gives every candidate about the same {metric}, so chance picks the winner: "
            "put another metric first."
        )
