"""The summary's points, in sentences and small tables that the terminal, Markdown and the page share.

To add some, write a function from a report to its findings and put it in `PARTS`. The summary must fit one
screen, so a finding is a `detail` unless it changes what the reader would do.
"""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from statistics import fmean

from declcv.phrases import clipped, counted, duration, joined, number, short_text, span
from declcv.report.model import CheckResult, Report, Run
from declcv.report.text.comparisons import model_findings
from declcv.report.text.finding import Finding, scale
from declcv.report.text.folds import per_row
from declcv.report.text.scores import score_tables
from declcv.report.text.search import early_stopping, failures, progress, top_candidates, winner_findings

_WHOLE_WARNINGS = 2
"""Of more warnings than this, the brief summary has only each one's first sentence."""
_BRIEF_NOTES = 2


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


def points(report: Report, verbose: bool = False) -> list[Finding]:
    """All that follows the tables of scores. `verbose` adds the details, each after what it is about."""
    every = [finding for part in PARTS for finding in part(report)]
    return every if verbose else _with_few_notes([finding for finding in every if not finding.detail])


def _with_few_notes(brief: list[Finding]) -> list[Finding]:
    """The findings with only the first of their notes, and a count of the others."""
    notes = [finding for finding in brief if finding.label == "Note"]
    if len(notes) <= _BRIEF_NOTES + 1:
        return brief
    more = Finding("Note", f"the verbose summary has {len(notes) - _BRIEF_NOTES:,} more notes")
    brief.insert(brief.index(notes[_BRIEF_NOTES - 1]) + 1, more)
    return [finding for finding in brief if finding not in notes[_BRIEF_NOTES:]]


def findings(report: Report) -> list[Finding]:
    """The summary that fits one screen, tables first."""
    return [*score_tables(report), *points(report)]


def details(report: Report, top: bool = True) -> list[Finding]:
    """What the verbose summary adds. `top` includes the best candidates."""
    brief = findings(report)
    left_out = [] if top else list(top_candidates(report))
    every = [*score_tables(report, verbose=True), *points(report, verbose=True)]
    return [finding for finding in every if finding not in brief and finding not in left_out]


def brief_warnings(report: Report) -> Iterator[Finding]:
    """The first sentence of each check that warns, with its other sentences as a detail."""
    for check in report.checks:
        if check.status == "warn":
            first, *rest = re.split(r"(?<=\.) (?=[A-Z])", check.message, maxsplit=1)
            yield Finding("Warning", f"{check.id}: {first}", "warn")
            yield from (Finding("Warning", text, detail=True) for text in rest)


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


def _method(report: Report) -> Iterator[Finding]:
    """How the estimate and its interval were made."""
    method = report.method
    kind = report.estimate.kind
    if kind == "selection":
        words = "the selection score, which is optimistic; for a fair one, set nested: true"
        yield Finding("Estimate", words, "warn")
    yield Finding("Method", f"{method.scheme}, nested" if kind == "nested" else method.scheme)
    if kind == "nested":
        winner = "each fold's winner" if len(report.folds) > 1 else "the winner"
        yield Finding("Method", f"choosing {winner} on {method.inner}", detail=True)
    yield Finding("Interval", report.estimate.metrics[report.metric].interval_method, detail=True)


def _baselines(report: Report) -> Iterator[Finding]:
    """What each baseline predicts. With time it may be far more than a constant, so that is no detail."""
    metrics: dict[str, list[str]] = {}
    for name in report.estimate.metrics:
        if name in report.baseline.metrics:
            metrics.setdefault(report.baseline.words(name), []).append(short_text(name))
    for position, (words, names) in enumerate(metrics.items()):
        text = f"{words}, for {joined(names)}" if position else words
        yield Finding("Baseline", text, detail=position > 0 or "time" not in report.spec["data"])


def _checks(report: Report) -> Iterable[Finding]:
    """The summary's lines on the checks. Of many warnings, each gets only its first sentence."""
    if sum(check.status == "warn" for check in report.checks) > _WHOLE_WARNINGS:
        return brief_warnings(report)
    return check_findings(report.checks)


def _other_metrics(report: Report) -> Iterator[Finding]:
    """The later metrics with every row counting the same, and those that have no estimate."""
    later = list(report.estimate.metrics.items())[1:]
    each = [f"{short_text(n)} {number(s.per_row, scale(s))}" for n, s in later if s.per_row is not None]
    if each:
        yield Finding("Per row", ", ".join(each), detail=True)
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
    """The summary's lines from every analysis, post-processor and kind of target."""
    for part in report.parts:
        yield from part.findings()


def note_findings(notes: Sequence[str], most: int = 8) -> list[Finding]:
    """The first few notes, and how many more there are."""
    more = [f"and {len(notes) - most:,} more notes"] if len(notes) > most else []
    return [Finding("Note", note) for note in (*notes[:most], *more)]


def _notes(report: Report) -> Iterator[Finding]:
    """The summary's lines on the rows that `where` left out, and its notes on the method and the data."""
    if excluded := report.data.excluded:
        yield Finding("Where", f"{report.spec['data']['where']}, which leaves out {counted(excluded, 'row')}")
    yield from (Finding("Note", note) for note in (*report.method.notes, *report.data.notes))


def _gates(report: Report) -> Iterator[Finding]:
    """A line of the summary for each gate, on whether it passed."""
    for gate in report.gates:
        outcome = "passed" if gate.passed else "FAILED"
        yield Finding("Gate", f"{outcome}: {gate.message}", "good" if gate.passed else "bad")


PARTS: tuple[Callable[[Report], Iterable[Finding]], ...] = (
    _checks,
    _method,
    _baselines,
    per_row,
    _other_metrics,
    _training,
    winner_findings,
    progress,
    early_stopping,
    top_candidates,
    failures,
    model_findings,
    _analyses,
    _notes,
    _gates,
)
