"""The search that an experiment asks for."""

import math
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import TypeVar

from declcv.engine.evaluator import Evaluator, Progress
from declcv.engine.execution.scheduler import OutOfTime
from declcv.errors import RunError
from declcv.phrases import number
from declcv.search.ledger import Ledger, Steps, together
from declcv.search.levels import Level
from declcv.search.nesting import SearchResult, select
from declcv.search.procedure import Cut, Exploration, Procedure
from declcv.search.race import Race
from declcv.spec.compile.spaces import spaces_of
from declcv.study.experiment import Experiment

_T = TypeVar("_T")
Leader = Callable[[str], None]
"""Is told the best score so far, in words."""


@dataclass(frozen=True, eq=False)
class Search(SearchResult):
    """What the search of an experiment found. The experiment has just the candidates that it lists."""

    experiment: Experiment
    screening_rows: int | None
    """The training rows of a race's first round, if it had one on part of the rows."""


def run_search(experiment: Experiment, evaluator: Evaluator, leader: Leader | None = None) -> Search:
    exploration = _exploration(experiment, evaluator, experiment.levels.searched, experiment.replay)
    progress = evaluator.progress
    if leader:
        evaluator.progress = _with_leader(progress, leader, exploration.ledger, experiment.levels.ranking)
    try:
        found = _answered(select(exploration, experiment.levels), evaluator, exploration)
    finally:
        evaluator.progress = progress
    first = exploration.contests[0]
    return _search(found, experiment, first.screening_rows if isinstance(first, Race) else None)


def estimates(experiments: Sequence[Experiment], evaluator: Evaluator, like: Search) -> list[Search | None]:
    """Several searches in step, each as far as `like` got. Only their `results` are of use.

    A search in which every candidate fails gives `None`.
    """

    def estimate(experiment: Experiment) -> Steps[Search | None]:
        levels, replay = experiment.levels, Cut(like.cut.waves, like.cut.reached)
        whole = (
            replace(experiment, candidates=experiment.compiled.candidates()) if replay.waves else experiment
        )
        exploration = _exploration(whole, evaluator, levels.inner or [levels.outer], replay)
        try:
            return _search((yield from select(exploration, levels, estimate_only=True)), experiment)
        except RunError:
            return None

    return _answered(together(map(estimate, experiments)), evaluator)


def _exploration(
    experiment: Experiment, evaluator: Evaluator, levels: list[Level], replay: Cut | None
) -> Exploration:
    spec, search = experiment.spec, experiment.spec.search
    spaces = spaces_of(experiment.compiled) if search.method == "bayes" else []
    procedure = Procedure(
        spec.seed, search.race, spaces, search.n or 0, search.prefer, search.seconds, replay
    )
    ledger = Ledger(
        evaluator, experiment.table, [] if spaces else experiment.candidates, experiment.metrics[0]
    )
    return Exploration(ledger, levels, procedure)


def _search(found: SearchResult, experiment: Experiment, screening_rows: int | None = None) -> Search:
    listed = replace(experiment, candidates=found.ledger.candidates)
    return Search(**vars(found), experiment=listed, screening_rows=screening_rows)


def _answered(steps: Steps[_T], evaluator: Evaluator, exploration: Exploration | None = None) -> _T:
    try:
        requests = next(steps)
        while True:
            try:
                evaluator.evaluate(requests, exploration.deadline if exploration else math.inf)
            except OutOfTime as late:
                requests = steps.throw(late)
            else:
                requests = next(steps)
    except StopIteration as end:
        return end.value


def _with_leader(progress: Progress | None, leader: Leader, ledger: Ledger, level: Level) -> Progress:
    due = 0.0

    def told(done: int, total: int) -> None:
        nonlocal due
        if (started := time.monotonic()) > due:
            if words := _best_so_far(ledger, level):
                leader(words)
            due = started + max(0.5, 50 * (time.monotonic() - started))
        if progress:
            progress(done, total)

    return told


def _best_so_far(ledger: Ledger, level: Level) -> str | None:
    """The best of the candidates that have come furthest, on the folds that they have run."""
    ran: dict[tuple[int, ...], list[int]] = {}
    for c, candidate in enumerate(ledger.candidates):
        folds = (i for i, (job, _) in enumerate(level.slots) if ledger.evaluator.has(job, candidate.recipe))
        ran.setdefault(tuple(folds), []).append(c)
    for furthest in sorted(filter(None, ran), key=len, reverse=True):
        if merits := ledger.standing(level.part(furthest), ran[furthest]):
            best = max(merits.values()) * (1 if ledger.metric.higher_is_better else -1)
            some = f" on {len(furthest)} of {len(level.slots)} folds" * (len(furthest) < len(level.slots))
            return f"best {ledger.metric.name} {number(best)}{some}"
    return None
