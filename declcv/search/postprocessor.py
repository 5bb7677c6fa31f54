"""What the search asks of a post-processor. The post-processors themselves are in `declcv.postprocess`."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, ClassVar, Protocol

from declcv.core.metric import Metric
from declcv.core.predictions import Predictions
from declcv.core.responses import Responses
from declcv.core.table import Table
from declcv.core.threshold import Threshold
from declcv.search.scores import LevelScores
from declcv.splits.folds import Folds

if TYPE_CHECKING:
    from declcv.search.trials import Trials


class Adjustment(Protocol):
    """What a post-processor has learned for one winner, such as its threshold."""

    def apply(self, responses: Responses) -> Responses:
        """A model's responses as the adjustment changes them. It may add some, and drops any it outdates."""

    def wrap(self, pipeline: Any) -> Any:
        """The fitted `Pipeline`, changed so that it responds as `apply` says."""


class PostProcessor:
    """Something that a spec asks to be done to each winner, after the search and before it is tested.

    A subclass overrides the methods that it needs. None of them fits a model or sees a test row: for an
    outer fold they get that fold's inner level, and for the final model the folds over all rows.
    """

    key: ClassVar[tuple[str, ...]]
    """Where the spec asks for it."""
    learns: bool = False
    """Whether `fit` is called. It then gets inner folds even if nothing is searched."""
    fixed_threshold: Threshold | None = None
    """A threshold that needs no tuning. The engine labels every candidate's rows by it."""

    def check(self, table: Table, folds: Folds) -> None:
        """Raise `SpecError` if a post-processor that `learns` can't learn on these inner folds."""

    def changes(self, metric: Metric) -> bool:
        """Whether it can change a metric's score. If not, a permutation test of that metric leaves it out."""
        return True

    def needs_responses(self, metrics: Sequence[Metric]) -> bool:
        """Whether `rescore` reads every candidate's responses, on a level with these metrics."""
        return False

    def rescore(self, results: LevelScores) -> LevelScores:
        """The results with which a candidate competes on a level, given its raw model's. Here, the same."""
        return results

    def shortlist(self, trials: "Trials", eligible: list[int]) -> list[int]:
        """Those of a level's finalists whose responses `select` reads. Any that weren't kept are refitted."""
        return []

    def select(self, members: dict[int, float], trials: "Trials", eligible: list[int]) -> dict[int, float]:
        """The winner's candidates and their weights, given those so far and the finalists that may join."""
        return members

    def fit(self, predictions: Predictions) -> Adjustment:
        """Learn from a winner's out-of-fold predictions, as the earlier post-processors have left them.

        Raises `ValueError` if it can't.
        """
        raise NotImplementedError


def fixed_threshold_of(postprocessors: Sequence[PostProcessor]) -> Threshold | None:
    """The threshold by which the engine labels every candidate's rows, if a post-processor has one."""
    return next(filter(None, (postprocessor.fixed_threshold for postprocessor in postprocessors)), None)
