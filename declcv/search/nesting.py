"""A search on every level at once, and then each outer fold's winner on its test rows."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

from declcv.engine.evaluator import Detail
from declcv.errors import Problem, RunError
from declcv.search.ledger import Ledger
from declcv.search.levels import Levels
from declcv.search.scores import OutOfFold
from declcv.search.selection import Selector
from declcv.search.strategy import Exhaustive, Strategy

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

    @property
    def kind(self) -> Literal["plain", "nested", "selection"]:
        return "nested" if self.inner else "selection" if len(self.ledger.candidates) > 1 else "plain"

    def ranked(self, candidate: int) -> OutOfFold:
        """One candidate's results on the level that ranks the candidates."""
        return self.ledger.results(self.levels.ranking, candidate)


def select(ledger: Ledger, levels: Levels, prefer: Mapping[str, str]) -> SearchResult:
    """Search with one strategy for each level. If a fold's winner fails on it, the next best takes over."""
    outer, candidates = levels.outer, ledger.candidates
    strategies = [Exhaustive(level, range(len(candidates))) for level in levels.searched]
    _run_in_step(strategies, ledger, levels)
    while True:
        failures = len(ledger.errors)
        selectors = [Selector(ledger, s.level, s.finalists, prefer) for s in strategies]
        if len(ledger.errors) == len(candidates):
            raise _nothing_fitted(ledger.errors)
        if (
            len(ledger.errors) > failures
        ):  # A pooled metric failed, which the earlier selectors don't know of.
            continue
        ranking, inner = selectors[0], selectors[len(selectors) - len(levels.inner) :]
        picks = {
            model: [selector.pick(model) for selector in inner] or [ranking.pick(model)] * len(outer.slots)
            for model in (None, *dict.fromkeys(candidates[c].model for c in ledger.alive(ranking.merit)))
        }
        ledger.run(
            (job, [chosen[fold] for chosen in picks.values()], Detail.COMPLETE)
            for fold, job in enumerate(outer.jobs)
        )
        if len(ledger.errors) == failures:
            results = ledger.results(outer, picks[None])
            if error := results.failure(ledger.metric):
                ledger.errors |= dict.fromkeys(picks[None], error)
                continue
            each = {model: ledger.results(outer, chosen) for model, chosen in picks.items() if model}
            models = {model: own for model, own in each.items() if own.defines(ledger.metric)}
            return SearchResult(ledger, levels, ranking, inner, ranking.pick(), picks[None], results, models)


def _run_in_step(strategies: Sequence[Strategy], ledger: Ledger, levels: Levels) -> None:
    """All strategies' work goes to the evaluator as one batch, so that a fit serves all who need it."""
    columns = 1 if ledger.table.classes is None else 1 + 2 * len(ledger.table.classes)
    size = len(ledger.candidates) * sum(500 + 8 * columns * len(s.test) for s in levels.outer.splits)
    kept = set(levels.outer.jobs if len(ledger.candidates) == 1 or size <= _KEEP_BYTES else ())
    while asked := [item for strategy in strategies for item in strategy.ask()]:
        ledger.run(
            (job, members, Detail.IF_FITTED if job in kept else Detail.SCORES) for job, members in asked
        )
        for strategy in strategies:
            strategy.tell(ledger)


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
