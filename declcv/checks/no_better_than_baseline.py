"""`no-better-than-baseline`: an estimate that can't be told from guessing, or is worse on any metric."""

from declcv.checks.base import Check, Context, Verdict
from declcv.core.metric import Metric
from declcv.core.responses import PROBA
from declcv.phrases import joined, number
from declcv.statistics.estimates import Estimates


def check(context: Context) -> Verdict:
    """Warn unless the first metric beats its baseline, and no other metric is clearly behind its own."""
    estimates = context.estimates
    first, *later = estimates.metrics
    verdict = _first_metric_verdict(estimates, first)
    if not (worse := [metric for metric in later if _is_worse(estimates, metric)]):
        return verdict
    found = "; ".join(_evidence(estimates, metric) for metric in worse[:3])
    names = joined([metric.name for metric in worse])
    remedy = "Select on a metric by listing it first, or don't rely on it."
    if verdict.status == "pass" and all(metric.needs == (PROBA,) for metric in worse):
        remedy = (
            "The probabilities are off: wrap the model in CalibratedClassifierCV, or drop any class weights."
        )
    before = f"{verdict.message} " if verdict.status == "warn" else ""
    return Verdict("warn", f"{before}On {names} the model is worse than the baseline: {found}. {remedy}")


def _first_metric_verdict(estimates: Estimates, metric: Metric) -> Verdict:
    """The verdict on the first metric, on which the model must beat the baseline at p < 0.05."""
    if metric not in estimates.baselines:
        return Verdict("skip", f"{metric.name} isn't defined for a baseline.")
    lead = estimates.over_baseline(metric)
    evidence = _evidence(estimates, metric)
    ahead = metric.signed(lead.value) > 0
    if ahead and lead.distinct:
        return Verdict("pass", f"{evidence}.")
    remedy = "Try other features or another model"
    if ahead:
        finding = f"The data can't tell them apart (p = {lead.p_value:.2f})"
        remedy += ", or get a surer estimate from more rows"
    else:
        finding = "The model is worse" if lead.distinct else "The model doesn't beat it"
    return Verdict("warn", f"{evidence}. {finding}. {remedy}.")


def _is_worse(estimates: Estimates, metric: Metric) -> bool:
    """Whether the model is behind a metric's baseline by more than a standard error."""
    if metric not in estimates.baselines:
        return False
    baseline_score = estimates.baselines[metric].predictions.mean(metric)
    if metric.signed(estimates.predictions.mean(metric) - baseline_score) >= 0:
        return False
    lead = estimates.over_baseline(metric)
    return abs(lead.value) > lead.error


def _evidence(estimates: Estimates, metric: Metric) -> str:
    """A metric's score beside its baseline's, in words."""
    baseline = estimates.baselines[metric]
    score = estimates.predictions.mean(metric)
    baseline_score = baseline.predictions.mean(metric)
    return f"{metric.name} is {number(score)}, against {number(baseline_score)} for {baseline.words}"


CHECK = Check(check, needs="results")
