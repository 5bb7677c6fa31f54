"""What a strategy is, and the plainest one."""

from collections.abc import Sequence
from typing import Protocol

from declcv.engine.work import Job
from declcv.search.ledger import Ledger
from declcv.search.levels import Level

Asked = list[tuple[Job, Sequence[int]]]
"""Jobs, each with the candidates to fit on it."""


class Strategy(Protocol):
    """Decides which candidates are fitted on which folds of one level. It must read no other level."""

    level: Level
    finalists: Sequence[int]
    """The candidates that have been scored on every fold."""

    def ask(self) -> Asked:
        """The work that it needs next, or nothing once it is done."""

    def tell(self, ledger: Ledger) -> None:
        """That work is finished, and the ledger has its results."""


class Exhaustive:
    """Every candidate on every fold."""

    def __init__(self, level: Level, candidates: Sequence[int]) -> None:
        self.level, self._candidates = level, candidates
        self.finalists: Sequence[int] = ()

    def ask(self) -> Asked:
        return [] if self.finalists else [(job, self._candidates) for job in self.level.jobs]

    def tell(self, ledger: Ledger) -> None:
        self.finalists = self._candidates
