"""What a report says of its search: the winner, each fold's choice, and the candidates."""

import math
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from statistics import median
from typing import Any

from declcv.phrases import clipped, counted, extent, joined, listed, number, settings, short_text
from declcv.report.model import CandidateResult, Choice, Member, Report
from declcv.report.text.comparisons import compares_only, unreached_models
from declcv.report.text.finding import Finding, Listing, scale

_TOP = 5
_CAUSES = 3


def named(report: Report, candidate: Choice | CandidateResult) -> str:
    """A candidate's grid values, after its model's name if there are several models."""
    values = settings(candidate.params, candidate.model)
    if len(report.models) == 1 and values:
        return values
    return f"{short_text(candidate.model)} with {values}" if values else short_text(candidate.model)


def best_noun(report: Report) -> str:
    """What the candidate under `best` is called. Of a blend, it is only one member."""
    return "best member" if report.best.is_blend else "winner"


def in_order(report: Report) -> list[CandidateResult]:
    """The candidates by rank. Dropped ones follow, by how far they came, and then those without a score."""
    metric = report.metric
    signed = report.estimate.metrics[metric].signed

    def place(c: CandidateResult) -> tuple[float, ...]:
        """A sort key: the rank and then, for dropped candidates, the folds run and the score."""
        score = -signed(c.metrics[metric].mean) if c.ran and metric in c.metrics else 0
        return c.rank or math.inf, c.status != "dropped", -len(c.ran or ()), score

    return sorted(report.candidates, key=place)


def tried(report: Report) -> int:
    """The number of candidates, without those that only an outer fold's own search proposed."""
    return sum(candidate.status != "inner" for candidate in report.candidates)


def drops(report: Report) -> str:
    """In words, how many candidates the race dropped after how many folds. Empty if it dropped none."""
    counts = Counter(len(c.ran or ()) for c in report.candidates if c.status == "dropped")
    rows = report.search and report.search.screening_rows
    first = f"in a first round on {rows:,} training rows" if rows else "before the first fold"
    parts = [f"{counts[n]:,} " + (f"after {counted(n, 'fold')}" if n else first) for n in sorted(counts)]
    return f"{counts.total():,} of the {tried(report):,} candidates: {joined(parts)}" if counts else ""


def limit(given: Any) -> str:
    """A time limit as the spec gives it, with its unit."""
    return f"{given} s" if str(given)[-1].isdigit() else re.sub(r" ?m$", " min", str(given))


def progress(report: Report) -> Iterator[Finding]:
    """For the summary: the number of Bayesian trials, what a race dropped, and any time limit."""
    search = report.spec["search"]
    record = report.search
    if record is None:
        return
    if search["method"] == "bayes":
        trials = [c for c in report.candidates if c.model == report.best.model and c.status != "inner"]
        trial = 1 + [c.params for c in trials].index(report.best.params)
        words = f"{tried(report):,}, proposed by Optuna; the {best_noun(report)} was trial {trial:,}"
        yield Finding("Trials", words, detail=True)
    if search.get("race"):
        yield Finding("Race", f"dropped {drops(report) or 'no candidate'}", detail=True)
    if record.waves is not None:
        reached = f"{tried(report):,} of {record.planned:,} candidates"
        if unreached := unreached_models(report):
            reached += f", with none of {joined(unreached, 4)}"
        yield Finding("Time limit", f"{limit(search['time_limit'])} stopped the search at {reached}", "warn")
    elif "time_limit" in search:
        yield Finding("Time limit", f"the search ended within {limit(search['time_limit'])}", detail=True)


def rounds(report: Report) -> str:
    """The boosting rounds that early stopping left, or nothing if there was none."""
    found = [count for count in report.estimate.rounds if count is not None]
    if not found:
        return ""
    kept = counted(found[0], "round")
    if len(set(found)) > 1:
        kept = f"{extent(found)} rounds (median {median(found):,.0f})"
    if len(found) < len(report.folds):
        return f"{kept} in the {counted(len(found), 'fold')} that chose a booster"
    return f"{kept} in the {len(found):,} folds" if len(found) > 1 else kept


def early_stopping(report: Report) -> Iterator[Finding]:
    """The summary's line on the boosting rounds that early stopping kept, if there was any."""
    if kept := rounds(report):
        yield Finding("Stopping", f"early stopping kept {kept}")


def winner_findings(report: Report) -> Iterator[Finding]:
    """For the summary of a search: the winner, its selection score, and each fold's choice."""
    estimate = report.estimate
    if estimate.selection_score is None:
        return
    like = scale(estimate.metrics[report.metric])
    yield from _blend(report) if report.best.is_blend else [_single_winner(report)]
    if estimate.kind == "nested":
        selection = number(estimate.selection_score, like)
        nested = number(estimate.metrics[report.metric].mean, like)
        against = ", as is the nested estimate" if selection == nested else f"; quote the nested {nested}"
        yield Finding("Selection", f"the winner's own score is {selection}{against}", detail=True)
    if len(estimate.choices) > 1 and not report.blends:
        yield _choices(report)


def _single_winner(report: Report) -> Finding:
    """The winning candidate, and how it came to win if not by the best score alone."""
    best = report.best
    winner = named(report, best)
    if report.spec["search"]["select"] == "one_standard_error":
        winner += "; the simplest within one standard error of the best"
    if report.blends:
        winner += "; no blend scored better"
    if best.tied_with:
        winner += f"; tied with {counted(len(best.tied_with), 'other candidate')}"
    if not compares_only(report):
        winner += f" ({tried(report):,} were tried)"
    return Finding("Winner", winner)


def _blend(report: Report) -> Iterator[Finding]:
    """The winning blend with each model's share of it, and its heaviest members."""
    members = report.best.members
    shares = weight_by_model(report, members)
    words = f"a blend of {len(members)} of the {tried(report):,} candidates"
    if len(report.models) > 1:
        words += ": " + listed([f"{share:.0%} {short_text(name)}" for name, share in shares.most_common()], 3)
    yield Finding("Winner", words)
    heaviest = f"the {_TOP} heaviest" if len(members) > _TOP else ""
    yield Finding("Members", heaviest, listing=member_listing(report, _TOP), detail=True)


def weight_by_model(report: Report, members: Iterable[Member]) -> Counter[str]:
    """Each model's share of a blend, which is the sum of its members' weights."""
    shares: Counter[str] = Counter()
    for member in members:
        shares.update({report.candidates[member.candidate].model: member.weight})
    return shares


def member_listing(report: Report, most: int) -> Listing:
    """The final blend's heaviest members, each with its weight and its own selection score."""
    like = scale(report.estimate.metrics[report.metric])
    rows = []
    for member in report.best.members[:most]:
        candidate = report.candidates[member.candidate]
        score = number(candidate.metrics[report.metric].mean, like)
        rows.append((f"{member.weight:.0%}", score, named(report, candidate)))
    return Listing(("weight", short_text(report.metric), "member"), ">><", rows)


def _choices(report: Report) -> Finding:
    """How many outer folds chose the winner, and what the others chose."""
    folds: dict[int, list[str]] = {}
    for fold, choice in enumerate(report.estimate.choices, 1):
        folds.setdefault(choice.candidate, []).append(str(fold))
    best = report.best.candidate
    count = len(report.estimate.choices)
    if set(folds) == {best}:
        return Finding("Chosen", f"the winner, in all {count:,} outer folds", detail=True)
    commonest = sorted(folds, key=lambda c: -len(folds[c]))[:_TOP]
    rows = [
        (listed(folds[c], 5), "the winner" if c == best else named(report, report.candidates[c]))
        for c in commonest
    ]
    words = f"the winner, in {len(folds.get(best, ())):,} of {count:,} outer folds"
    if len(folds) > _TOP:
        words += f"; the {_TOP} commonest of {len(folds):,} choices"
    return Finding("Chosen", words, listing=Listing(("folds", "choice"), "<<", rows), detail=True)


def has_fold_scores(report: Report) -> bool:
    """Whether the candidates have scores on several folds, and so a standard deviation."""
    return len(report.candidates[report.best.candidate].metrics[report.metric].folds) > 1


def top_candidates(report: Report) -> Iterator[Finding]:
    """The table of the best candidates by selection score, if a model has more than one and one won."""
    like = scale(report.estimate.metrics[report.metric])
    count = tried(report)
    parts = {"mean": short_text(report.metric)} | ({"std": "std"} if has_fold_scores(report) else {})
    rows = [
        (
            str(c.rank),
            *(number(getattr(c.metrics[report.metric], part), like) for part in parts),
            named(report, c),
        )
        for c in in_order(report)[:_TOP]
        if c.rank
    ]
    if count > len(report.models) and len(rows) > 1 and not report.best.is_blend:
        numeric = ("rank", *parts.values())
        listing = Listing((*numeric, "candidate"), ">" * len(numeric) + "<", rows)
        words = f"{len(rows)} of {count:,} candidates, by selection score"
        yield Finding("Top", words, listing=listing, detail=True)


def searched_keys(report: Report) -> list[str]:
    """The grid keys that any candidate has, in order of first use."""
    return list(dict.fromkeys(key for candidate in report.candidates for key in candidate.params))


def failures(report: Report) -> Iterator[Finding]:
    """The commonest causes for which candidates failed, each with an example."""
    causes: dict[str, list[CandidateResult]] = {}
    for candidate in report.candidates:
        if candidate.status == "failed":
            causes.setdefault(candidate.error or "", []).append(candidate)
    commonest = sorted(causes.items(), key=lambda item: -len(item[1]))
    for cause, failed in commonest[:_CAUSES]:
        who = named(report, failed[0])
        if len(failed) > 1:
            who = f"{len(failed):,} candidates, such as {who}"
        yield Finding("Failed", f"{who}: {clipped(cause, 300)}", "bad")
    if rest := sum(len(failed) for _, failed in commonest[_CAUSES:]):
        yield Finding("Failed", f"{rest:,} more, whose causes are in candidates.csv", "bad")
