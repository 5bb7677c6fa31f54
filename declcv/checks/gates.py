"""Testing a result against the spec's gates."""

from collections.abc import Iterator, Mapping, Sequence

from declcv.errors import Problem
from declcv.spec.models.checks import Gate
from declcv.statistics.records import CheckResult, Estimated, GateResult
from declcv.study.setup import Setup


def gate_refusals(setup: Setup) -> Iterator[Problem]:
    """A problem for each gate that needs a test table, if there is none."""
    if setup.data.test:
        return
    metric_names = {getattr(metric, "name", metric) for metric in setup.spec.metrics}
    for i, gate in enumerate(setup.spec.gates):
        on_test = str(gate.metric).startswith("test.") and gate.metric not in metric_names
        if on_test or gate.check == "test-overlap":
            yield Problem("this gate needs a test table", "give one as data.test", ("gates", i))


def judge(gate: Gate, metrics: Mapping[str, Estimated], checks: Sequence[CheckResult]) -> GateResult:
    if gate.metric is None:
        status = next(check.status for check in checks if check.id == gate.check)
        verb = {"pass": "passes", "warn": "warns", "skip": "doesn't apply"}[status]
        return GateResult(**vars(gate), passed=status != "warn", message=f"the check {gate.check} {verb}")
    if (score := metrics.get(gate.metric)) is None:
        return GateResult(**vars(gate), passed=False, message=f"{gate.metric} couldn't be computed")
    low, high = score.interval if gate.interval else (score.mean, score.mean)
    tests = []
    if gate.min is not None:
        tests.append(
            (low >= gate.min, "lower", low, f"{'at least' if low >= gate.min else 'below'} {gate.min:g}")
        )
    if gate.max is not None:
        tests.append(
            (high <= gate.max, "upper", high, f"{'at most' if high <= gate.max else 'above'} {gate.max:g}")
        )
    passed, end, value, words = min(tests, key=lambda test: test[0])
    subject = f"the {end} end of {gate.metric}'s interval" if gate.interval else gate.metric
    return GateResult(**vars(gate), passed=passed, message=f"{subject} is {value:.4g}, {words}")
