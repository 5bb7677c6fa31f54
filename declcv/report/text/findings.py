"""The summary of a report, in sentences and small tables that the terminal, Markdown and the page share.

To add lines, write a function from a report to its findings and put it in `PARTS`.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from statistics import fmean

from declcv.phrases import clipped, counted, duration, number, short_text, span
from declcv.report.model import Report, Run
from declcv.report.text.comparisons import model_findings
from declcv.report.text.finding import Finding, scale, with_interval
from declcv.report.text.folds import per_row
from declcv.report.text.search import early_stopping, failures, progress, top_candidates, winner_findings
from declcv.statistics.records import CheckResult


def subject(report: Report) -> str:
    """What was predicted from what, such as "predicting y from 4 features, 120 rows"."""
    data = report.data
    groups = f" in {counted(data.groups, 'group')}" if data.groups else ""
    return (
        f"predicting {short_text(data.target)} from {counted(len(data.features), 'feature')}, "
        f"{counted(data.rows, 'row')}{groups}"
    )


def headline(report: Report) -> tuple[str, str]:
    """Two texts: the first metric with its estimate, and the interval."""
    score = report.estimate.metrics[report.metric]
    direction = "" if score.higher_is_better else "; lower is better"
    return (
        f"{short_text(report.metric)} {number(score.mean, scale(score))}",
        f"95% interval {span(score.interval, scale(score))}{direction}",
    )


def verdict(report: Report) -> Finding:
    """In one sentence, whether the estimate can be taken as it stands."""
    if failed := sum(not gate.passed for gate in report.gates):
        return Finding("Verdict", f"{counted(failed, 'gate')} failed.", "bad")
    if warned := sum(check.status == "warn" for check in report.checks):
        return Finding(
            "Verdict", f"{counted(warned, 'warning')} to read before you rely on this score.", "warn"
        )
    if report.estimate.kind == "selection":
        return Finding("Verdict", "This score is optimistic, since it also chose the winner.", "warn")
    if not any(check.status == "pass" for check in report.checks):
        return Finding("Verdict", "No check was run.")
    if report.gates:
        return Finding("Verdict", "No check warns, and every gate passed.", "good")
    return Finding("Verdict", "No check warns.", "good")


def findings(report: Report, top: bool = True) -> list[Finding]:
    """All that follows the headline, the most important first. `top` adds the best candidates."""
    return [finding for part in PARTS if top or part is not top_candidates for finding in part(report)]


def check_findings(checks: Sequence[CheckResult]) -> list[Finding]:
    """The checks that warn, or else how many passed."""
    warnings = [Finding("Warning", f"{c.id}: {c.message}", "warn") for c in checks if c.status == "warn"]
    passed = sum(check.status == "pass" for check in checks)
    if warnings or not passed:
        return warnings
    return [Finding("Checks", f"{passed} passed, none warns", "good")]


def effort(run: Run) -> Finding:
    """The number of fits, the time and the workers that a run took."""
    fits = run.fits
    plain = f" (a plain search makes {fits.plain:,})" if fits.done + fits.cached < fits.plain else ""
    cached = f", {counted(fits.cached, 'result')} from the cache" if fits.cached else ""
    workers = f" on {run.workers} workers" if run.workers > 1 else ""
    return Finding(
        "Run", f"{counted(fits.done, 'model fit')}{plain}{cached}, {duration(run.seconds)}{workers}"
    )


def _estimate(report: Report) -> Iterator[Finding]:
    """How the estimate and its interval were made, its baseline, and the checks."""
    score = report.estimate.metrics[report.metric]
    method = report.method
    kind = report.estimate.kind
    if kind == "selection":
        words = "the selection score, which is optimistic; for a fair one, set nested: true"
        yield Finding("Estimate", words, "warn")
    winner = "each fold's winner" if len(report.folds) > 1 else "the winner"
    nesting = f"; nested, choosing {winner} on {method.inner}" if kind == "nested" else ""
    yield Finding("Method", method.scheme + nesting)
    yield Finding("Interval", score.interval_method)
    if baseline := report.baseline.metrics.get(report.metric):
        value = number(baseline.mean, scale(score))
        yield Finding("Baseline", f"{value}, from {report.baseline.words(report.metric)}")
    yield from check_findings(report.checks)


def _other_metrics(report: Report) -> Iterator[Finding]:
    """The estimate of each metric after the first, or why it has none."""
    for name, score in list(report.estimate.metrics.items())[1:]:
        baseline = report.baseline.metrics.get(name)
        against = f", baseline {number(baseline.mean, scale(score))}" if baseline else ""
        if baseline and (words := report.baseline.words(name)) != report.baseline.words(report.metric):
            against += f" from {words}"
        each = "" if score.per_row is None else f", {number(score.per_row, scale(score))} per row"
        ideal = "" if score.ideal is None else f", best at {score.ideal:g}"
        yield Finding("Also", f"{short_text(name)} {with_interval(score)}{each}{ideal}{against}")
    for name, cause in report.estimate.failed_metrics.items():
        yield Finding("Failed", f"{short_text(name)} has no estimate: {clipped(cause, 300)}", "bad")


def _training(report: Report) -> Iterator[Finding]:
    """The mean scores on the training rows, if they were asked for."""
    scores = [
        f"{short_text(name)} {number(fmean(score.train_folds), scale(score))}"
        for name, score in report.estimate.metrics.items()
        if score.train_folds
    ]
    if scores:
        yield Finding("Training", f"{', '.join(scores)} on the training rows")


def _analyses(report: Report) -> Iterator[Finding]:
    for part in report.parts:
        yield from part.findings()


def note_findings(notes: Sequence[str], most: int = 8) -> list[Finding]:
    """The first few notes, and how many more there are."""
    more = [f"and {len(notes) - most:,} more notes"] if len(notes) > most else []
    return [Finding("Note", note) for note in (*notes[:most], *more)]


def _notes(report: Report) -> Iterator[Finding]:
    if excluded := report.data.excluded:
        yield Finding("Where", f"{report.spec['data']['where']}, which leaves out {counted(excluded, 'row')}")
    yield from note_findings([*report.method.notes, *report.data.notes])


def _gates(report: Report) -> Iterator[Finding]:
    for gate in report.gates:
        outcome = "passed" if gate.passed else "FAILED"
        yield Finding("Gate", f"{outcome}: {gate.message}", "good" if gate.passed else "bad")


PARTS: tuple[Callable[[Report], Iterable[Finding]], ...] = (
    _estimate,
    per_row,
    _other_metrics,
    winner_findings,
    progress,
    early_stopping,
    top_candidates,
    failures,
    model_findings,
    _training,
    _analyses,
    _notes,
    _gates,
)
