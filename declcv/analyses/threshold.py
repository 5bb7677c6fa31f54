"""What the threshold achieves on the out-of-fold predictions."""

from contextlib import suppress
from itertools import compress

import numpy as np

from declcv.analyses.net_benefit import net_benefit_at
from declcv.analyses.records import AppliedThreshold
from declcv.core.metrics import Metric
from declcv.core.predictions import Predictions
from declcv.core.responses import DECISION, PREDICT, PROBA, Responses
from declcv.core.threshold import Threshold
from declcv.engine.fast.formulas import with_formula
from declcv.postprocess.threshold.goal import TunedThreshold
from declcv.postprocess.threshold.postprocessors import ThresholdTuner
from declcv.search.scores import OutOfFold
from declcv.statistics.intervals import estimated
from declcv.statistics.records import Estimated
from declcv.statistics.spread import Spread
from declcv.study.search import Search

RATES = ("sensitivity", "specificity", "ppv", "npv")


def applied_threshold(search: Search, final: Threshold) -> AppliedThreshold:
    predictions = search.results.predictions
    by_fold = [threshold for winner in search.fold_winners if (threshold := winner.find(Threshold))]
    tuning_folds = search.experiment.tuning_folds
    is_tuned = isinstance(final, TunedThreshold)
    scale = final_scale(search)
    fold_scales = [scale_of(responses) for responses in search.results.by_fold]
    has_benefit = scale == "probability" and PROBA in predictions.responses and 0 < final.value < 1
    return AppliedThreshold(
        value=final.value,
        folds=[threshold.value for threshold in by_fold],
        inner=tuning_folds.inner_words if tuning_folds and is_tuned else None,
        scale=scale,
        fold_scales=[] if set(fold_scales) == {scale} else fold_scales,
        rates=rates_of(predictions, search.table.classes, final.positive),
        net_benefit=net_benefit_at(predictions, search.table.classes, final) if has_benefit else None,
        notes=_notes(search, [final, *by_fold]),
    )


def scale_of(responses: Responses) -> str:
    """What a threshold on these responses cuts: a `probability` if there is one, or else a `score`."""
    return "probability" if PROBA in responses else "score"


def final_scale(search: Search) -> str:
    """The scale of the winner's threshold. The folds may have chosen models with the other one."""
    for fold_winner, responses in zip(search.fold_winners, search.results.by_fold, strict=True):
        if fold_winner.members.keys() == search.winner.members.keys():
            return scale_of(responses)
    winner = search.experiment.candidates[search.winner.candidate].recipe.chain[-1].build()
    # A stack shows the methods of its default last estimator only once it is fitted.
    gives_probabilities = hasattr(winner, PROBA) or not hasattr(winner, DECISION)
    return "probability" if gives_probabilities else "score"


def results_on_final_scale(search: Search) -> OutOfFold | None:
    """Out-of-fold predictions that the winner's threshold applies to: the estimate's, or else its model's."""
    scale = final_scale(search)
    winning_model = search.experiment.candidates[search.winner.candidate].model
    for results in (search.results, search.models.get(winning_model)):
        if results and all(scale_of(responses) == scale for responses in results.by_fold):
            return results
    return None


def rates_of(predictions: Predictions, classes: np.ndarray | None, positive: int) -> dict[str, Estimated]:
    """Those of the rates that the pooled labels define."""
    rates, labels = {}, (positive, 1 - positive)
    needed = [
        (own == label).any()
        for own in (predictions.truth, predictions.responses[PREDICT])
        for label in labels
    ]
    for name in compress(RATES, needed):
        metric = with_formula(Metric(name, classes, positive))
        with suppress(ValueError):  # The rows that it needs may all have the weight 0.
            rates[name] = estimated(
                Spread.of(metric, predictions, within=np.ones(len(predictions.truth), bool))
            )
    return rates


def _notes(search: Search, thresholds: list[Threshold]) -> list[str]:
    """Warnings on the tuning, given the thresholds of the final model and of the folds."""
    tuner = next((p for p in search.experiment.postprocessors if isinstance(p, ThresholdTuner)), None)
    if tuner is None:
        return []
    goal = tuner.goal
    first = search.metric.name
    missed = sum(
        isinstance(threshold, TunedThreshold) and not threshold.meets_goal for threshold in thresholds
    )
    notes = []
    if missed:
        notes.append(
            f"No threshold gave a {goal.rate} of {goal.level:g} in {missed} of the "
            f"{len(thresholds)} times that it was tuned, so the closest was taken."
        )
    rate = {"recall": "sensitivity", "ppv": "precision"}.get(first, first)
    if rate == goal.rate and len(search.candidates) > 1:
        notes.append(
            f"The threshold gives every candidate about the same {first}, so chance picks the winner: "
            "put another metric first."
        )
    return notes
