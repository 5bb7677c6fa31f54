"""What a report says of its search: the winner, each fold's choice, and the candidates."""

from collections.abc import Iterator

from declcv.phrases import clipped, counted, listed, number, settings, written
from declcv.report.model import CandidateResult, Choice, Report
from declcv.report.text.finding import Finding, Listing, scale

_TOP, _CAUSES = 5, 3


def named(report: Report, candidate: Choice | CandidateResult) -> str:
    """A candidate's grid values, after its model's name if there are several models."""
    values = settings(candidate.params, candidate.model)
    if len(report.models) == 1 and values:
        return values
    return f"{written(candidate.model)} with {values}" if values else written(candidate.model)


def in_order(report: Report) -> list[CandidateResult]:
    """The candidates by rank, and then those that have none."""
    return sorted(report.candidates, key=lambda c: c.rank or len(report.candidates) + 1)


def winner_findings(report: Report) -> Iterator[Finding]:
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


def top_candidates(report: Report) -> Iterator[Finding]:
    like, count = scale(report.estimate.metrics[report.metric]), len(report.candidates)
    parts = {"mean": written(report.metric)} | ({"std": "std"} if has_spread(report) else {})
    rows = [
        (
            str(c.rank),
            *(number(getattr(c.metrics[report.metric], part), like) for part in parts),
            named(report, c),
        )
        for c in in_order(report)[:_TOP]
        if c.rank
    ]
    if count > len(report.models) and len(rows) > 1:
        listing = Listing(("rank", *parts.values(), "candidate"), ">" * (1 + len(parts)) + "<", rows)
        yield Finding("Top", f"{len(rows)} of {count:,} candidates, by selection score", listing=listing)


def searched_keys(report: Report) -> list[str]:
    return list(dict.fromkeys(key for candidate in report.candidates for key in candidate.params))


def failures(report: Report) -> Iterator[Finding]:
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
