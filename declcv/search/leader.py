"""The best score of a search that is still running."""

import time
from collections.abc import Callable

from declcv.engine.evaluator import Progress
from declcv.phrases import number
from declcv.search.levels import Level
from declcv.search.scoreboard import Scoreboard

Leader = Callable[[str], None]
"""Is told the best score so far, in words."""

_LEAST_PAUSE_SECONDS = 0.5
_PAUSE_PER_SECOND_SPENT = 50


def with_leader(progress: Progress | None, leader: Leader, scoreboard: Scoreboard, level: Level) -> Progress:
    """A progress callback that wraps `progress`, and also tells `leader` the level's best score so far.

    Finding that score takes time, so it pauses in proportion to how long it took.
    """
    due = 0.0

    def report(done: int, total: int) -> None:
        """Pass the progress on, after telling of the leader if that is due."""
        nonlocal due
        started = time.monotonic()
        if started > due:
            if words := _best_so_far(scoreboard, level):
                leader(words)
            spent = time.monotonic() - started
            due = started + max(_LEAST_PAUSE_SECONDS, _PAUSE_PER_SECOND_SPENT * spent)
        if progress:
            progress(done, total)

    return report


def _best_so_far(scoreboard: Scoreboard, level: Level) -> str | None:
    """In words, the best score of the candidates that have come furthest, on the folds that they have run."""
    by_folds: dict[tuple[int, ...], list[int]] = {}
    for position, candidate in enumerate(scoreboard.candidates):
        folds = (
            i for i, (job, _) in enumerate(level.slots) if scoreboard.evaluator.has(job, candidate.recipe)
        )
        by_folds.setdefault(tuple(folds), []).append(position)
    for furthest in sorted(filter(None, by_folds), key=len, reverse=True):
        if scores := scoreboard.signed_scores(level.part(furthest), by_folds[furthest]):
            words = f"best {scoreboard.metric.name} {number(scoreboard.metric.signed(max(scores.values())))}"
            if len(furthest) < len(level.slots):
                words += f" on {len(furthest)} of {len(level.slots)} folds"
            return words
    return None
