"""`no-better-than-baseline`: an estimate that can't be told from guessing, or is worse on any metric."""

from declcv.checks.base import Verdict, signed
from declcv.core.metrics import Metric
from declcv.core.responses import PROBA
from declcv.phrases import joined
from declcv.statistics.estimates import Estimates


def check(estimates: Estimates) -> Verdict:
    first, *later = estimates.metrics
    verdict = _first(estimates, first)
    if not (worse := [metric for metric in later if _is_worse(estimates, metric)]):
        return verdict
    found = "; ".join(_evidence(estimates, metric) for metric in worse[:3])
    names = joined([metric.name for metric in worse])
    remedy = "Select on a metric by listing it first, or don't rely on it."
    if verdict.status == "pass" and all(metric.traits.needs == (PROBA,) for metric in worse):
        remedy = (
            "The probabilities are off: wrap the model in CalibratedClassifierCV, or drop any class weights."
        )
    before = f"{verdict.message} " if verdict.status == "warn" else ""
    return Verdict("warn", f"{before}On {names} the model is worse than the baseline: {found}. {remedy}")


def _first(estimates: Estimates, metric: Metric) -> Verdict:
    """The model must be ahead at p < 0.05."""
    if metric not in estimates.baselines:
        return Verdict("skip", f"{metric.name} isn't defined for a baseline.")
    lead, evidence = estimates.over_baseline(metric), _evidence(estimates, metric)
    ahead = signed(metric, lead.value) > 0
    if ahead and lead.distinct:
        return Verdict("pass", f"{evidence}.")
    finding = (
        "The model is worse" if lead.distinct else f"The data can't tell them apart (p = {lead.p_value:.2f})"
    )
    remedy = "Try other features or another model" + ", or get a surer estimate from more rows" * ahead
    return Verdict("warn", f"{evidence}. {finding}. {remedy}.")


def _is_worse(estimates: Estimates, metric: Metric) -> bool:
    """Whether it is behind its baseline by more than a standard error."""
    if metric not in estimates.baselines:
        return False
    if (
        signed(
            metric, estimates.predictions.mean(metric) - estimates.baselines[metric].predictions.mean(metric)
        )
        >= 0
    ):
        return False
    lead = estimates.over_baseline(metric)
    return abs(lead.value) > lead.error


def _evidence(estimates: Estimates, metric: Metric) -> str:
    baseline = estimates.baselines[metric]
    own, other = estimates.predictions.mean(metric), baseline.predictions.mean(metric)
    return f"{metric.name} is {own:.3g}, against {other:.3g} for {baseline.words}"
