"""How the candidates that a strategy proposes are scored on one level."""

from collections.abc import Sequence

from declcv.search.ledger import Ledger, Steps
from declcv.search.levels import Level


class Contest:
    """Every candidate on every fold."""

    def __init__(self, ledger: Ledger, level: Level) -> None:
        self.ledger, self.level = ledger, level
        self.folds: dict[int, Sequence[int]] = {}
        """The folds that each candidate has been scored on, in the order of their entry."""
        self.leaders: set[int] = set()
        """The candidates on whose account others were dropped."""

    @property
    def finalists(self) -> list[int]:
        return self.ledger.alive(c for c, folds in self.folds.items() if len(folds) == len(self.level.splits))

    def run(self, wave: list[int]) -> Steps[None]:
        yield from self.ledger.fit((job, wave) for job in self.level.jobs)
        self.folds |= dict.fromkeys(wave, range(len(self.level.splits)))

    def finish(self) -> Steps[None]:
        """Whatever was put off until the last wave."""
        yield from ()

    def rerun(self) -> Steps[None]:
        """Start over without the candidates that have failed. The fits made so far still serve."""
        self.leaders = set()
        yield from self.run(list(self.folds))
        yield from self.finish()

    def merits(self, wave: list[int]) -> dict[int, float]:
        """What a strategy is told of a wave."""
        return self.ledger.merits(self.level, wave)
