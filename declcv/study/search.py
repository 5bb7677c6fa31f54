"""Running the search: every candidate on the folds, then the winner of each fold for its predictions."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from declcv.engine.evaluator import Runner
from declcv.errors import Problem, RunError
from declcv.search.scores import Lookup, OutOfFold, out_of_fold
from declcv.search.selection import Selector
from declcv.statistics.intervals import needs_rows
from declcv.study.experiment import Experiment

_KEEP_BYTES = 2**27
"""All candidates' predictions are kept if they fit in this. Otherwise the winners are fitted again."""

_MENDS = {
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
class Search:
    """What a search found. Candidates are given by their position in `Experiment.candidates`."""

    experiment: Experiment
    outcome: Lookup
    errors: dict[int, str]
    """The cause of each candidate that failed on some fold."""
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
        return "nested" if self.inner else "selection" if len(self.experiment.candidates) > 1 else "plain"

    def ranked(self, candidate: int) -> OutOfFold:
        """One candidate's results on the level that ranks the candidates."""
        level = self.experiment.levels.ranking
        return out_of_fold(level, self.experiment.table, self.outcome, [candidate] * len(level.slots))


def run_search(experiment: Experiment, runner: Runner) -> Search:
    levels, candidates, outer = experiment.levels, experiment.candidates, experiment.levels.outer
    everyone = range(len(candidates))
    runner.require(dict.fromkeys(levels.searched, everyone), keep=outer.jobs if _can_keep(experiment) else ())
    errors: dict[int, str] = {}
    for job in levels.searched:
        _note_failures(errors, runner, job, everyone)

    while alive := [c for c in everyone if c not in errors]:
        inner = [Selector(experiment, level, runner.outcome, alive) for level in levels.inner]
        ranking = inner[0] if levels.holds_out else Selector(experiment, outer, runner.outcome, alive)
        picks = {
            model: [selector.pick(model) for selector in inner] or [ranking.pick(model)] * len(outer.slots)
            for model in (None, *dict.fromkeys(candidates[c].model for c in alive))
        }
        by_row = any(needs_rows(outer, metric) for metric in experiment.metrics)
        shown = list(picks.values()) if by_row else [picks[None]]
        wanted = {job: sorted({chosen[fold] for chosen in shown}) for fold, job in enumerate(outer.jobs)}
        runner.require(wanted, complete=True)
        if not sum(_note_failures(errors, runner, job, winners) for job, winners in wanted.items()):
            results = {
                model: out_of_fold(outer, experiment.table, runner.outcome, p) for model, p in picks.items()
            }
            models = {model: result for model, result in results.items() if model is not None}
            return Search(
                experiment,
                runner.outcome,
                errors,
                ranking,
                inner,
                ranking.pick(),
                picks[None],
                results[None],
                models,
            )
    raise _nothing_fitted(errors)


def _can_keep(experiment: Experiment) -> bool:
    columns = 1 if experiment.table.classes is None else 1 + 2 * len(experiment.table.classes)
    each = sum(500 + 8 * columns * len(split.test) for split in experiment.folds.outer)
    return len(experiment.candidates) == 1 or len(experiment.candidates) * each <= _KEEP_BYTES


def _note_failures(errors: dict[int, str], runner: Runner, job: int, candidates: Sequence[int]) -> bool:
    failures = {c: error for c in candidates if c not in errors and (error := runner.outcome(job, c).error)}
    errors |= failures
    return bool(failures)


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
            Problem(f"{who} failed: {cause}", next((_MENDS[sign] for sign in _MENDS if sign in cause), None))
        )
    return RunError(*problems)
