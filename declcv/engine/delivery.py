"""A delivery: the outcomes that a worker hands back from a task, and what they cost."""

from dataclasses import dataclass, field

from declcv.engine.outcome import Outcome


@dataclass
class Delivery:
    """Finished outcomes of the job with the key `job`, by recipe key, and the fits that they took."""

    job: str
    outcomes: dict[str, Outcome] = field(default_factory=dict)
    model_fits: int = 0
    preprocessing_fits: int = 0
    setup_seconds: float = 0
    """The time before the first model, which both halves of a divided task would spend."""
    seconds: float = 0
    """The time from the start of the first model's fit."""
    notes: set[str] = field(default_factory=set)
    """Lines for `run.json`, such as that a fast path failed."""
    unfinished: list[str] = field(default_factory=list)
    """The keys of the recipes whose fit was under way when the worker was stopped."""

    def extend(self, other: "Delivery") -> None:
        """Add the outcomes, notes and counts of fits of a later delivery from the same task."""
        self.outcomes |= other.outcomes
        self.notes |= other.notes
        self.model_fits += other.model_fits
        self.preprocessing_fits += other.preprocessing_fits
