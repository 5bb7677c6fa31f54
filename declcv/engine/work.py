"""What the engine is asked to do, and what it answers."""

import re
from collections.abc import Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager, suppress
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import joblib
import numpy as np
import sklearn
from threadpoolctl import ThreadpoolController

from declcv.core.metrics import Metric
from declcv.core.recipe import digest
from declcv.core.responses import DECISION, PREDICT, PROBA, Fitted, Responses
from declcv.core.table import Table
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

    @cached_property
    def key(self) -> str:
        parts = (self.train,), self.tests, self.metrics, self.kept, self.train_metrics
        return digest([[item.key for item in part] for part in parts])

    @cached_property
    def code(self) -> frozenset[Any]:
        """The functions behind the metrics that aren't built in."""
        metrics = self.metrics + self.kept + self.train_metrics
        return frozenset(metric.function.function for metric in metrics if metric.function)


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

    @classmethod
    def failure(cls, error: Exception, warnings: tuple[str, ...] = ()) -> "Outcome":
        text = re.sub(" at 0x[0-9a-fA-F]+", "", f"{type(error).__name__}: {error}")  # It differs by process.
        message = " ".join(text.split())[:600]
        return cls(warnings=warnings, error=message)


@dataclass(frozen=True, eq=False)
class Setting:
    """What holds for all of an evaluator's work. It goes to each worker once."""

    tables: Mapping[str, Table]
    """The tables that views may name, by key."""
    threads: int = 1
    reference: bool = False
    config: dict[str, Any] = field(default_factory=sklearn.get_config)


def limited(threads: int, native: ThreadpoolController) -> AbstractContextManager[Any]:
    """Fixes the native threads, and leaves alone the libraries that already have that many.

    After a fork, setting any number makes OpenBLAS start all its threads again, and they spin for a while.
    """
    others = [library["filepath"] for library in native.info() if library["num_threads"] != threads]
    return native.select(filepath=others).limit(limits=threads)


@contextmanager
def fitting(threads: int, config: dict[str, Any], native: ThreadpoolController) -> Iterator[None]:
    """The setting of every fit and prediction: fixed native threads and no parallelism below it."""
    with limited(threads, native), joblib.parallel_config("sequential"), sklearn.config_context(**config):
        yield


class Scorer:
    """Turns fitted models into outcomes on one job, asking each model for each response once."""

    def __init__(self, tables: Mapping[str, Table], job: Job, complete: bool) -> None:
        self._job, self._complete = job, complete
        self.sets = [*job.tests, *[job.train] * bool(job.train_metrics)]
        """The rows that a model must answer for: the test sets, then the training set if it is scored."""
        self._targets = [view.source(tables).target(view.rows.index) for view in self.sets]

    def outcome(self, fitted: Fitted, classes: np.ndarray | None) -> Outcome:
        job, tests = self._job, len(self._job.tests)
        methods = dict.fromkeys(fitted.choose(metric.traits.needs) for metric in job.metrics + job.kept)
        kept = {fitted.choose(metric.traits.needs) for metric in job.kept}
        scores, responses = [], []
        for i, (y, weights) in enumerate(self._targets):
            said = {method: fitted.respond(method, i, classes) for method in methods}
            chosen = job.metrics if i < tests else job.train_metrics
            scores.append(tuple(metric.score(y, said, weights) for metric in chosen))
            if i < tests and self._complete:
                responses.append(self._completed(said, fitted, i, classes))
            elif i < tests and kept:
                responses.append({method: said[method] for method in methods if method in kept})
        train_scores = scores[tests] if job.train_metrics else ()
        return Outcome(tuple(scores[:tests]), train_scores, tuple(responses), self._complete)

    def _completed(self, said: Responses, fitted: Fitted, i: int, classes: np.ndarray | None) -> Responses:
        """Add what the report shows. No metric depends on it, so its failure isn't the candidate's."""
        shown = [PREDICT]
        if classes is not None and (PROBA in fitted.methods or len(classes) == 2):
            shown.append(PROBA if PROBA in fitted.methods else DECISION)
        for method in shown:
            if method not in said and method in fitted.methods:
                with suppress(ValueError, AttributeError, NotImplementedError):
                    said[method] = fitted.respond(method, i, classes)
        return said
