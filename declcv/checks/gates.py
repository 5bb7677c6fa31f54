"""Testing a result against the spec's gates."""

from collections.abc import Iterator, Mapping, Sequence

from declcv.checks import CHECKS
from declcv.errors import Problem
from declcv.report.model import CheckResult, GateResult
from declcv.spec.models.checks import Gate
from declcv.statistics.records import Estimated
from declcv.study.setup import Setup


def gate_refusals(setup: Setup) -> Iterator[Problem]:
    """A problem for each gate that needs a test table, if there is none."""
    if setup.data.test:
        return
    metric_names = {getattr(metric, "name", metric) for metric in setup.spec.metrics}
    for i, gate in enumerate(setup.spec.gates):
        on_test = str(gate.metric).startswith("test.") and gate.metric not in metric_names
        if on_test or (gate.check and CHECKS[gate.check].needs == "test table"):
            yield Problem("this gate needs a test table", "give one as data.test", ("gates", i))


def judge(gate: Gate, metrics: Mapping[str, Estimated], checks: Sequence[CheckResult]) -> GateResult:
    """Whether a gate passes, given the scores by name and the checks' results, and why."""
    if gate.metric is None:
        status = next(check.status for check in checks if check.id == gate.check)
        verb = {"pass": "passes", "warn": "warns", "skip": "doesn't apply"}[status]
        return GateResult(**vars(gate), passed=status != "warn", message=f"the check {gate.check} {verb}")
    if (score := metrics.get(gate.metric)) is None:
        return GateResult(**vars(gate), passed=False, message=f"{gate.metric} couldn't be computed")
    passed, message = _judge_score(gate, score)
    return GateResult(**vars(gate), passed=passed, message=message)


def _judge_score(gate: Gate, score: Estimated) -> tuple[bool, str]:
    """Whether a score is within a gate's bounds, and a sentence on the broken bound or else the first."""
    low, high = score.interval if gate.interval else (score.mean, score.mean)
    lower_end = f"the lower end of {gate.metric}'s interval" if gate.interval else gate.metric
    upper_end = f"the upper end of {gate.metric}'s interval" if gate.interval else gate.metric
    # With `not`, a score that is NaN fails.
    if gate.min is not None and not low >= gate.min:
        return False, f"{lower_end} is {low:.4g}, below {gate.min:g}"
    if gate.max is not None and not high <= gate.max:
        return False, f"{upper_end} is {high:.4g}, above {gate.max:g}"
    if gate.min is not None:
        return True, f"{lower_end} is {low:.4g}, at least {gate.min:g}"
    return True, f"{upper_end} is {high:.4g}, at most {gate.max:g}"
