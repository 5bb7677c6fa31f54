"""What the engine is asked to do, and what it answers."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import joblib
import sklearn
from threadpoolctl import ThreadpoolController

from declcv.core.fit_warnings import one_line
from declcv.core.metric import Metric
from declcv.core.recipe import code_in, digest
from declcv.core.responses import Responses
from declcv.core.table import Table
from declcv.core.threshold import Threshold
from declcv.core.view import View


@dataclass(frozen=True, eq=False)
class Job:
    """One training set, and the test sets that a model fitted on it is scored on."""

    train: View
    tests: tuple[View, ...]
    metrics: tuple[Metric, ...]
    kept: tuple[Metric, ...] = ()
    """Metrics that are computed later, as over several folds. Outcomes keep the responses for them."""
    train_metrics: tuple[Metric, ...] = ()
    threshold: Threshold | None = None
    """What turns the model's scores into labels, in place of its own `predict`."""
    inspect: Callable[[Any], Mapping[str, Any]] | None = None
    """Reads an outcome's `facts` from the fitted `Pipeline`. Such a job shares no work."""
    timed: bool = True
    """Whether the setting's limit on a fit's seconds holds. It doesn't once a winner has been chosen."""

    @cached_property
    def key(self) -> str:
        parts = (self.train,), self.tests, self.metrics, self.kept, self.train_metrics
        return digest(([[item.key for item in part] for part in parts], repr(self.threshold), self.inspect))

    @cached_property
    def code(self) -> frozenset[Any]:
        """The functions behind the metrics that aren't built in."""
        metrics = self.metrics + self.kept + self.train_metrics
        return code_in([metric.function for metric in metrics if metric.function])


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
        return cls(warnings=warnings, error=one_line(error))


@dataclass(frozen=True, eq=False)
class Setting:
    """What holds for all of an evaluator's work. It goes to each worker once."""

    tables: Mapping[str, Table]
    """The tables that views may name, by key."""
    threads: int | None = 1
    """Native threads per fit, with no parallelism below it. `None` leaves both as the caller has them."""
    reference: bool = False
    config: dict[str, Any] = field(default_factory=sklearn.get_config)
    fit_seconds: float | None = None
    """A fit that takes longer is stopped, and fails."""


def limited(threads: int | None, native: ThreadpoolController) -> AbstractContextManager[Any]:
    """Fixes the native threads, and leaves alone the libraries that already have that many.

    After a fork, setting any number makes OpenBLAS start all its threads again, and they spin for a while.
    """
    others = [library["filepath"] for library in native.info() if library["num_threads"] != threads]
    return native.select(filepath=others).limit(limits=threads)


@contextmanager
def fitting(threads: int | None, config: dict[str, Any], native: ThreadpoolController) -> Iterator[None]:
    """The setting of every fit and prediction: fixed native threads and no parallelism below it."""
    alone = joblib.parallel_config("sequential") if threads else nullcontext()
    with alone, limited(threads, native), sklearn.config_context(**config):
        yield
