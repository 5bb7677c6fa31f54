"""What a report says, in sentences and small tables that the terminal, Markdown and the page share."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import Literal

from declcv.phrases import clipped, counted, duration, listed, number, settings, span, written
from declcv.report.model import CandidateResult, Choice, Report, Run
from declcv.statistics.records import CheckResult, Comparison, Estimated

_TOP, _CAUSES, _PAIRS = 5, 3, 10


@dataclass(frozen=True)
class Listing:
    """A small table. `align` has `<` or `>` for each column."""

    header: Sequence[str]
    align: str
    rows: Sequence[Sequence[str]]


@dataclass(frozen=True)
class Finding:
    """One labelled point: a sentence, or a table."""

    label: str
    text: str = ""
    tone: Literal["plain", "good", "warn", "bad"] = "plain"
    listing: Listing | None = None


def scale(score: Estimated) -> float:
    """The size that settles the decimals of an estimate and of the numbers beside it."""
    return max(abs(score.mean), (score.interval[1] - score.interval[0]) / 2)


def subject(report: Report) -> str:
    data = report.data
    groups = f" in {counted(data.groups, 'group')}" if data.groups else ""
    return (
        f"predicting {written(data.target)} from {counted(len(data.features), 'feature')}, "
        f"{counted(data.rows, 'row')}{groups}"
    )


def headline(report: Report) -> tuple[str, str]:
    """The estimate, and its interval."""
    score = report.estimate.metrics[report.metric]
    direction = "" if score.higher_is_better else "; lower is better"
    return (
        f"{written(report.metric)} {number(score.mean, scale(score))}",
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
    return Finding("Verdict", "No check warns" + ", and every gate passed" * bool(report.gates) + ".", "good")


def named(report: Report, candidate: Choice | CandidateResult) -> str:
    """A candidate's grid values, after its model's name if there are several models."""
    values = settings(candidate.params, candidate.model)
    if len(report.models) == 1 and values:
        return values
    return f"{written(candidate.model)} with {values}" if values else written(candidate.model)


def findings(report: Report, top: bool = True) -> list[Finding]:
    """All that follows the headline, the most important first. `top` adds the best candidates."""
    parts = (_estimate, _other_metrics, _search, _top, _failures, _models, _training, _notes, _gates)
    return [finding for part in parts if top or part is not _top for finding in part(report)]


def check_findings(checks: Sequence[CheckResult]) -> list[Finding]:
    """The checks that warn, or else how many passed."""
    warnings = [Finding("Warning", f"{c.id}: {c.message}", "warn") for c in checks if c.status == "warn"]
    passed = sum(check.status == "pass" for check in checks)
    return warnings or [Finding("Checks", f"{passed} passed, none warns", "good")] * bool(passed)


def effort(run: Run) -> Finding:
    fits = run.fits
    plain = f" (a plain search makes {fits.plain:,})" if fits.done + fits.cached < fits.plain else ""
    cached = f", {counted(fits.cached, 'result')} from the cache" if fits.cached else ""
    workers = f" on {run.workers} workers" if run.workers > 1 else ""
    return Finding(
        "Run", f"{counted(fits.done, 'model fit')}{plain}{cached}, {duration(run.seconds)}{workers}"
    )


def comparison_words(report: Report, pair: Comparison) -> str:
    a, b, like = written(pair.a), written(pair.b), scale(report.estimate.metrics[report.metric])
    p_value = "p < 0.001" if pair.p_value < 0.001 else f"p = {pair.p_value:.2g}"
    p_value = "adjusted " * (len(report.comparisons) > 1) + p_value
    difference, (low, high) = pair.difference, pair.interval
    if (difference < 0) == report.estimate.metrics[report.metric].higher_is_better and difference:
        a, b = b, a
    if difference < 0:
        difference, low, high = -difference, -high, -low
    gap = f"{number(difference, like)} ({span((low, high), like)}, {p_value})"
    if pair.p_value < 0.05:
        return f"{a} beats {b} by {gap}"
    return f"the data can't tell {a} and {b} apart: " + (f"{a} leads by {gap}" if difference else "they tie")


def _estimate(report: Report) -> Iterator[Finding]:
    score, method, kind = report.estimate.metrics[report.metric], report.method, report.estimate.kind
    if kind == "selection":
        words = "the selection score, which is optimistic; for a fair one, set nested: true"
        yield Finding("Estimate", words, "warn")
    winner = "each fold's winner" if len(report.folds) > 1 else "the winner"
    nesting = f"; nested, choosing {winner} on {method.inner}" if kind == "nested" else ""
    yield Finding("Method", method.scheme + nesting)
    yield Finding("Interval", score.interval_method)
    if baseline := report.baseline.metrics.get(report.metric):
        value = number(baseline.mean, scale(score))
        yield Finding("Baseline", f"{value}, by predicting {report.baseline.words(report.metric)}")
    yield from check_findings(report.checks)


def _other_metrics(report: Report) -> Iterator[Finding]:
    for name, score in list(report.estimate.metrics.items())[1:]:
        baseline = report.baseline.metrics.get(name)
        against = f", baseline {number(baseline.mean, scale(score))}" if baseline else ""
        if baseline and (words := report.baseline.words(name)) != report.baseline.words(report.metric):
            against += f" by predicting {words}"
        yield Finding("Also", f"{written(name)} {_with_interval(score, scale(score))}{against}")


def _with_interval(score: Estimated, like: float) -> str:
    return f"{number(score.mean, like)} ({span(score.interval, like)})"


def _search(report: Report) -> Iterator[Finding]:
    estimate, best = report.estimate, report.best
    if estimate.selection_score is None:
        return
    like, winner = scale(estimate.metrics[report.metric]), named(report, best)
    if report.spec["search"]["select"] != "best":
        winner += "; the simplest within one standard error of the best"
    if best.tied_with:
        winner += f"; tied with {counted(len(best.tied_with), 'other candidate')}"
    yield Finding("Winner", winner)
    if estimate.kind == "nested":
        own, nested = (
            number(v, like) for v in (estimate.selection_score, estimate.metrics[report.metric].mean)
        )
        against = ", as is the nested estimate" if own == nested else f"; quote the nested {nested}"
        yield Finding("Selection", f"the winner's own score is {own}{against}")
    if len(estimate.choices) > 1:
        yield _choices(report)


def _choices(report: Report) -> Finding:
    folds: dict[int, list[str]] = {}
    for fold, choice in enumerate(report.estimate.choices, 1):
        folds.setdefault(choice.candidate, []).append(str(fold))
    best, count = report.best.candidate, len(report.estimate.choices)
    if set(folds) == {best}:
        return Finding("Chosen", f"the winner, in all {count:,} outer folds")
    commonest = sorted(folds, key=lambda c: -len(folds[c]))[:_TOP]
    rows = [
        (listed(folds[c], 4), "the winner" if c == best else named(report, report.candidates[c]))
        for c in commonest
    ]
    words = f"the winner, in {len(folds.get(best, ())):,} of {count:,} outer folds"
    words += f"; the {_TOP} commonest of {len(folds):,} choices" * (len(folds) > _TOP)
    return Finding("Chosen", words, listing=Listing(("folds", "choice"), "<<", rows))


def has_spread(report: Report) -> bool:
    """Whether the candidates have scores on several folds, and so a standard deviation."""
    return len(report.candidates[report.best.candidate].metrics[report.metric].folds) > 1


def _top(report: Report) -> Iterator[Finding]:
    like, count = scale(report.estimate.metrics[report.metric]), len(report.candidates)
    parts = {"mean": written(report.metric)} | ({"std": "std"} if has_spread(report) else {})
    rows = [
        (
            str(c.rank),
            *(number(getattr(c.metrics[report.metric], part), like) for part in parts),
            named(report, c),
        )
        for c in sorted((c for c in report.candidates if c.rank), key=lambda c: c.rank or 0)[:_TOP]
    ]
    if count > len(report.models) and len(rows) > 1:
        listing = Listing(("rank", *parts.values(), "candidate"), ">" * (1 + len(parts)) + "<", rows)
        yield Finding("Top", f"{len(rows)} of {count:,} candidates, by selection score", listing=listing)


def searched_keys(report: Report) -> list[str]:
    return list(dict.fromkeys(key for candidate in report.candidates for key in candidate.params))


def _failures(report: Report) -> Iterator[Finding]:
    causes: dict[str, list[CandidateResult]] = {}
    for candidate in report.candidates:
        if candidate.status == "failed":
            causes.setdefault(candidate.error or "", []).append(candidate)
    commonest = sorted(causes.items(), key=lambda item: -len(item[1]))
    for cause, failed in commonest[:_CAUSES]:
        who = f"{len(failed):,} candidates, such as " * (len(failed) > 1) + named(report, failed[0])
        yield Finding("Failed", f"{who}: {clipped(cause, 300)}", "bad")
    if rest := sum(len(failed) for _, failed in commonest[_CAUSES:]):
        yield Finding("Failed", f"{rest:,} more, whose causes are in candidates.csv", "bad")


def _models(report: Report) -> Iterator[Finding]:
    if len(report.models) == 1:
        return
    like, rows = scale(report.estimate.metrics[report.metric]), []
    for model in report.models:
        score = model.metrics.get(report.metric)
        cells = (number(score.mean, like), span(score.interval, like)) if score else ("failed", "")
        rows.append((written(model.name), *cells))
    yield Finding("Models", listing=Listing(("model", written(report.metric), "95% interval"), "<><", rows))
    pairs = report.comparisons
    if len(pairs) > _PAIRS:
        pairs = [pair for pair in pairs if report.best.model in (pair.a, pair.b)][:_PAIRS]
    for pair in pairs:
        yield Finding("Compared", comparison_words(report, pair))
    if len(pairs) < len(report.comparisons):
        yield Finding("Compared", f"{len(report.comparisons) - len(pairs):,} more pairs are in report.json")


def _training(report: Report) -> Iterator[Finding]:
    scores = [
        f"{written(name)} {number(fmean(score.train_folds), scale(score))}"
        for name, score in report.estimate.metrics.items()
        if score.train_folds
    ]
    if scores:
        yield Finding("Training", f"{', '.join(scores)} on the training rows")


def note_findings(notes: Sequence[str], most: int = 8) -> list[Finding]:
    more = [f"and {len(notes) - most:,} more notes"] if len(notes) > most else []
    return [Finding("Note", note) for note in (*notes[:most], *more)]


def _notes(report: Report) -> Iterator[Finding]:
    yield from note_findings([*report.method.notes, *report.data.notes])


def _gates(report: Report) -> Iterator[Finding]:
    for gate in report.gates:
        outcome = "passed" if gate.passed else "FAILED"
        yield Finding("Gate", f"{outcome}: {gate.message}", "good" if gate.passed else "bad")
