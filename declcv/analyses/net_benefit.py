"""Decision curves (Vickers and Elkin, 2006): whether acting on the probabilities does more good than harm.

Someone who acts from a probability of t up holds a false positive to cost t / (1 - t) true ones.
"""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from declcv.analyses.records import NetBenefit
from declcv.core.metrics import Metric
from declcv.core.predictions import Predictions
from declcv.core.recipe import Function
from declcv.core.responses import PROBA
from declcv.core.threshold import Threshold, TradeOff, positive_scores
from declcv.search.scores import OutOfFold
from declcv.statistics.intervals import estimated
from declcv.statistics.spread import Spread
from declcv.study.experiment import Experiment

THRESHOLDS = np.concatenate([np.arange(1, 50) / 1000, np.arange(5, 100) / 100])
"""Finer where a rare outcome has its useful ones."""


def trade_off(results: OutOfFold, experiment: Experiment, methods: Sequence[str]) -> TradeOff | None:
    """That of the pooled predictions, given two classes, a positive one and scores by one of the methods."""
    data = experiment.data
    if data.classes is None or len(data.classes) != 2 or data.positive is None:
        return None
    if not (said := {method: results.responses[method] for method in methods if method in results.responses}):
        return None
    positive, (y, weights) = data.classes.tolist().index(data.positive), results.table.target(results.rows)
    curve = TradeOff.of(y == positive, positive_scores(said, positive), weights)
    return curve if curve.has_both_classes and np.isfinite(curve.thresholds).all() else None


def net_benefit(curve: TradeOff, thresholds: np.ndarray = THRESHOLDS) -> pd.DataFrame:
    """At each threshold, that of the model and that of calling every row positive. Calling none gives 0."""
    true, false = curve.counts_at(thresholds)
    odds, total = thresholds / (1 - thresholds), curve.true[-1] + curve.false[-1]
    model, everyone = (true - odds * false) / total, (curve.true[-1] - odds * curve.false[-1]) / total
    return pd.DataFrame({"threshold": thresholds, "net_benefit": model, "all_positive": everyone})


def net_benefit_at(predictions: Predictions, classes: np.ndarray | None, threshold: Threshold) -> NetBenefit:
    function = Function(_mean_benefit, {"threshold": threshold.value})
    metric = Metric("net_benefit", classes, threshold.positive, function, PROBA, function_truth="binary")
    score = estimated(Spread.of(metric, predictions, within=np.ones(len(predictions.truth), bool)))
    curve = TradeOff.of(
        predictions.truth == threshold.positive,
        predictions.responses[PROBA][:, threshold.positive],
        predictions.weights,
    )
    everyone = net_benefit(curve, np.array([threshold.value])).all_positive[0]
    return NetBenefit(mean=score.mean, interval=score.interval, all_positive=everyone, useful=_useful(curve))


def _mean_benefit(
    hit: np.ndarray, probability: np.ndarray, threshold: float, sample_weight: np.ndarray | None = None
) -> float:
    gains = np.where(hit, 1, -threshold / (1 - threshold)) * (probability >= threshold)
    return float(np.average(gains, weights=sample_weight))


def _useful(curve: TradeOff) -> tuple[float, float] | None:
    table = net_benefit(curve)
    better = table.net_benefit > table.all_positive.clip(lower=0) + 1e-12
    runs = [(own.min(), own.max()) for _, own in table.threshold[better].groupby((~better).cumsum())]
    return max(runs, key=np.ptp, default=None)
