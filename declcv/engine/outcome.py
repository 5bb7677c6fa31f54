"""An outcome: what came of fitting one candidate on one job."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from declcv.core.fit_warnings import one_line
from declcv.core.responses import Responses


@dataclass(frozen=True, slots=True)
class Outcome:
    """The scores or the failure of one candidate on one job."""

    scores: tuple[tuple[float, ...], ...] = ()
    """For each test set, the job's `metrics`."""
    train_scores: tuple[float, ...] = ()
    """The job's `train_metrics`."""
    responses: tuple[Responses, ...] = ()
    """For each test set, the responses for `kept` metrics, or all that a report shows if `complete`."""
    complete: bool = False
    """Whether `responses` has all that a report shows."""
    warnings: tuple[str, ...] = ()
    error: str | None = None
    """Why the fit failed."""
    failures: Mapping[str, str] = field(default_factory=dict)
    """Why a metric or a response failed, by its name. Such a metric's score is NaN."""
    facts: Mapping[str, Any] = field(default_factory=dict)
    """What else the report tells of the fitted model, such as its boosting rounds, as JSON values."""
    seconds: float = field(default=0.0, compare=False)
    """The time that it took, with shared work divided evenly. It isn't cached."""

    @classmethod
    def failure(cls, error: Exception, warnings: tuple[str, ...] = ()) -> "Outcome":
        """The outcome of a fit that raised this error."""
        return cls(warnings=warnings, error=one_line(error))
