"""Decision curves (Vickers and Elkin, 2006): whether acting on the probabilities does more good than harm.

Someone who acts from a probability of t up holds a false positive to cost t / (1 - t) true ones.
"""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from declcv.analyses.threshold.record import NetBenefit
from declcv.core.metric import MetricFunction
from declcv.core.predictions import Predictions
from declcv.core.recipe import Function
from declcv.core.responses import PROBA
from declcv.core.target import Target
from declcv.core.threshold import Threshold, positive_scores
from declcv.core.trade_off import TradeOff
from declcv.search.scores import LevelScores
from declcv.statistics.intervals import estimated
from declcv.statistics.spread import Spread
from declcv.study.experiment import Experiment

THRESHOLDS = np.concatenate([np.arange(1, 50) / 1000, np.arange(5, 100) / 100])
"""The thresholds of a decision curve. They are finer at the low end, where a rare outcome needs them."""


def trade_off(results: LevelScores, experiment: Experiment, methods: Sequence[str]) -> TradeOff | None:
    """The true and false positives of the pooled predictions at every threshold.

    `None` unless the target has two classes with a positive one, and the model has one of the `methods`.
    """
    positive = experiment.data.target.positive
    if positive is None:
        return None
    predictions = results.predictions
    responses = {
        method: predictions.responses[method] for method in methods if method in predictions.responses
    }
    if not responses:
        return None
    curve = TradeOff.of(
        predictions.truth == positive, positive_scores(responses, positive), predictions.weights
    )
    return curve if curve.has_both_classes and np.isfinite(curve.thresholds).all() else None


def decision_curve(curve: TradeOff, thresholds: np.ndarray = THRESHOLDS) -> pd.DataFrame:
    """At each threshold, the net benefit of the model and that of calling every row positive."""
    true, false = curve.counts_at(thresholds)
    odds = thresholds / (1 - thresholds)
    positives = curve.true[-1]
    negatives = curve.false[-1]
    model = (true - odds * false) / (positives + negatives)
    all_positive = (positives - odds * negatives) / (positives + negatives)
    return pd.DataFrame({"threshold": thresholds, "net_benefit": model, "all_positive": all_positive})


def net_benefit_at(predictions: Predictions, target: Target, threshold: Threshold) -> NetBenefit:
    """The net benefit of the pooled probabilities at one threshold, with its interval."""
    function = Function(_mean_benefit, {"threshold": threshold.value})
    metric = target.metric(MetricFunction("net_benefit", function, needs=(PROBA,), truth="binary"))
    score = estimated(Spread.of(metric, predictions, within=np.ones(len(predictions), bool)))
    probabilities = predictions.responses[PROBA][:, threshold.positive]
    curve = TradeOff.of(predictions.truth == threshold.positive, probabilities, predictions.weights)
    return NetBenefit(
        mean=score.mean,
        interval=score.interval,
        all_positive=decision_curve(curve, np.array([threshold.value])).all_positive[0],
        useful=_useful_range(curve),
    )


def _mean_benefit(
    is_positive: np.ndarray,
    probability: np.ndarray,
    threshold: float,
    sample_weight: np.ndarray | None = None,
) -> float:
    """The net benefit at a threshold, in the form of a metric's function."""
    gain_if_called = np.where(is_positive, 1, -threshold / (1 - threshold))
    gains = np.where(probability >= threshold, gain_if_called, 0.0)
    return float(np.average(gains, weights=sample_weight))


def _useful_range(curve: TradeOff) -> tuple[float, float] | None:
    """The longest range of thresholds over which the model beats calling all rows positive, or none."""
    table = decision_curve(curve)
    better = table.net_benefit > table.all_positive.clip(lower=0) + 1e-12
    runs = table.threshold[better].groupby((~better).cumsum())
    return max(((run.min(), run.max()) for _, run in runs), key=np.ptp, default=None)
