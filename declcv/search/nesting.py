"""A search on every level at once, and then each outer fold's winner on its test rows."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal

from declcv.errors import Problem, RunError
from declcv.search.ledger import Ledger, Steps, together
from declcv.search.levels import Levels
from declcv.search.procedure import Cut, Exploration
from declcv.search.scores import OutOfFold
from declcv.search.selection import Selector

_KEEP_BYTES = 2**27
"""All candidates' predictions are kept if they fit in this. Otherwise the winners are fitted again."""

_REMEDIES = {
    "unknown categories": "set the encoder's handle_unknown, as in with: {handle_unknown: ignore}",
    "contains NaN": "put SimpleImputer before the step that failed",
    "contains infinity": "a feature is infinite, or a step makes it so",
    "could not convert string": "add a branch such as {select: categorical, steps: [OneHotEncoder]}",
    "dense data is required": "give OneHotEncoder with: {sparse_output: false}",
    "Cannot center sparse": "give the scaler with: {with_mean: false}",
    "at least 2 classes": "a training fold has one class only: shuffle the folds, or stratify them",
    "liblinear": "use the default solver, or wrap the model in OneVsRestClassifier",
    "worker process died": "--jobs 1 runs the fits in this process, where a crash shows its cause",
}


@dataclass(frozen=True, eq=False)
class SearchResult:
    """What a search found. Candidates are given by their position in `ledger.candidates`."""

    ledger: Ledger
    levels: Levels
    ranking: Selector
    inner: list[Selector]
    best: int
    picks: list[int]
    """The candidate that each outer fold used."""
    results: OutOfFold
    """The out-of-fold results of those picks: the estimate."""
    models: dict[str, OutOfFold]
    """The same for each model on its own, if it has a candidate that didn't fail."""
    folds: dict[int, Sequence[int]]
    """The candidates that competed on the ranking level, and the folds that each ran there."""
    cut: Cut

    @property
    def kind(self) -> Literal["plain", "nested", "selection"]:
        return "nested" if self.inner else "selection" if len(self.ledger.candidates) > 1 else "plain"

    def ranked(self, candidate: int) -> OutOfFold:
        """One candidate's results on the folds that it ran of the level that ranks the candidates."""
        return self.ledger.results(self.levels.ranking.part(self.folds[candidate]), candidate)


def select(exploration: Exploration, levels: Levels, estimate_only: bool = False) -> Steps[SearchResult]:
    """Explore, and pick each fold's winner. If that one then fails on the fold, the next best takes over.

    With `estimate_only`, the models get no results of their own, and no predictions are kept.
    """
    ledger, contests, outer = exploration.ledger, exploration.contests, levels.outer
    if not estimate_only and _can_keep(exploration, levels):
        ledger.shown = set(outer.jobs)
    yield from exploration.run()
    while True:
        # Those that were dropped for a candidate that has failed since get another chance.
        again = [contest for contest in contests if not contest.leaders.isdisjoint(ledger.errors)]
        failures = len(ledger.errors)
        yield from together(contest.rerun() for contest in again)
        # A tie goes to the earliest candidate: in the grid, or among the level's own proposals.
        order = list if exploration.procedure.spaces else sorted
        selectors = [
            Selector(ledger, c.level, order(c.finalists), exploration.procedure.prefer) for c in contests
        ]
        if len(ledger.errors) > failures:
            continue
        if not all(selector.merit for selector in selectors):
            raise _nothing_fitted(ledger.errors)
        ranking, inner = selectors[0], selectors[len(selectors) - len(levels.inner) :]
        everywhere = [set(ledger.by_model(selector.merit)) for selector in selectors]
        names = (
            []
            if estimate_only
            else [m for m in ledger.by_model(ranking.merit) if all(m in e for e in everywhere)]
        )
        picks = {
            model: [selector.pick(model) for selector in inner] or [ranking.pick(model)] * len(outer.slots)
            for model in (None, *names)
        }
        winners = ((job, [chosen[i] for chosen in picks.values()]) for i, job in enumerate(outer.jobs))
        yield from ledger.fit(winners, complete=not estimate_only)
        if len(ledger.errors) > failures:
            continue
        results = ledger.results(outer, picks[None])
        if error := results.failure(ledger.metric):
            ledger.errors |= dict.fromkeys(picks[None], error)
            continue
        each = {model: ledger.results(outer, picks[model]) for model in names}
        models = {model: own for model, own in each.items() if own.defines(ledger.metric)}
        entrants = {c: contests[0].folds[c] for c in order(contests[0].folds)}
        best, cut = ranking.pick(), exploration.cut
        return _listed(
            SearchResult(ledger, levels, ranking, inner, best, picks[None], results, models, entrants, cut)
        )


def _can_keep(exploration: Exploration, levels: Levels) -> bool:
    ledger, procedure = exploration.ledger, exploration.procedure
    count = procedure.n * len(procedure.spaces) or len(ledger.candidates)
    columns = 1 if ledger.table.classes is None else 1 + 2 * len(ledger.table.classes)
    each = sum(500 + 8 * columns * len(split.test) for split in levels.outer.splits)
    return count == 1 or count * each * (0.2 if procedure.race else 1) <= _KEEP_BYTES


def _listed(found: SearchResult) -> SearchResult:
    """The result with only the candidates that a report lists: the ranked ones, and each fold's pick."""
    kept = list(dict.fromkeys([*found.folds, *found.picks]))
    if kept == list(range(len(found.ledger.candidates))):
        return found
    position, ledger = {c: i for i, c in enumerate(kept)}, found.ledger.only(kept)
    folds = {position[c]: ran for c, ran in found.folds.items()}
    ranking = Selector(ledger, found.ranking.level, [position[c] for c in found.ranking.merit], {})
    picks = [position[c] for c in found.picks]
    return replace(found, ledger=ledger, ranking=ranking, best=position[found.best], picks=picks, folds=folds)


def _nothing_fitted(errors: dict[int, str]) -> RunError:
    problems = []
    for cause, count in Counter(errors[c] for c in sorted(errors)).most_common(5):
        who = (
            "the model"
            if len(errors) == 1
            else f"all {count} candidates"
            if count == len(errors)
            else f"{count} of {len(errors)} candidates"
        )
        problems.append(
            Problem(
                f"{who} failed: {cause}", next((_REMEDIES[sign] for sign in _REMEDIES if sign in cause), None)
            )
        )
    return RunError(*problems)
