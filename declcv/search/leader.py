"""The best score of a search that is still running."""

import time
from collections.abc import Callable

from declcv.engine.evaluator import Progress
from declcv.phrases import number
from declcv.search.ledger import Ledger
from declcv.search.levels import Level

Leader = Callable[[str], None]
"""Is told the best score so far, in words."""


def with_leader(progress: Progress | None, leader: Leader, ledger: Ledger, level: Level) -> Progress:
    """A callback that also tells of the leader, as often as that costs little."""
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
