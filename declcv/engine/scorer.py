"""Turning a fitted model into an outcome."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from declcv.core.fit_warnings import one_line
from declcv.core.metric import Metric
from declcv.core.responses import PREDICT, Fitted, Responses
from declcv.core.roles import TrainingRoles
from declcv.core.table import Table
from declcv.core.target import DerivedResponse, Target
from declcv.core.threshold import SCORES
from declcv.engine.job import Job
from declcv.engine.outcome import Outcome


@dataclass
class _SetResponses:
    """A model's responses on its `i`-th set of rows, each asked for once."""

    fitted: Fitted
    i: int
    target: Target
    derived: Mapping[str, DerivedResponse]
    roles: Sequence[TrainingRoles]
    """The roles of each set of rows, if any response is derived."""
    job: Job
    failures: dict[str, str]
    """Gets the cause of each failure, by the name of the metric or the method."""
    strict: bool
    """Whether an error in the model's own method is raised, and not only noted."""
    responses: Responses = field(default_factory=dict)

    def respond(self, name: str, alternatives: tuple[str, ...]) -> str | None:
        """Compute the response of the first of some alternative methods that the model has, and name it.

        On an error it returns `None`, and notes the failure under `name`.
        """
        method = None
        try:
            method = self.fitted.choose(alternatives)
            self._response(method)
        except Exception as error:
            if self.strict and method:
                raise
            self.failures.setdefault(name, one_line(error))
            return None
        return method

    def _response(self, method: str) -> np.ndarray:
        """The method's response, which is computed when it is first asked for."""
        if method not in self.responses:
            self.responses[method] = self._computed(method)
        return self.responses[method]

    def _computed(self, method: str) -> np.ndarray:
        """The method's response: derived from another, decided by the job's threshold, or the model's own."""
        if method in self.derived:
            source, derive = self.derived[method]
            return derive(self._response(source), self.roles[self.i])
        if method == PREDICT and self.job.threshold is not None:
            self._response(self.fitted.choose(SCORES))
            return self.job.threshold.labels(self.responses)
        return self.target.response(self.fitted, method, self.i)

    def score(self, metric: Metric, truth: np.ndarray, weights: np.ndarray | None) -> float:
        """The metric's score on this set of rows. It is NaN if it fails, or must wait for a calibration."""
        if self.job.defers(metric):
            return math.nan
        if method := self.respond(metric.name, metric.needs):
            try:
                return metric.score(truth, {method: self.responses[method]}, weights)
            except Exception as error:
                self.failures.setdefault(metric.name, one_line(error))
        return math.nan

    def completed(self) -> Responses:
        """All the responses of a complete outcome: those computed so far, and those that a report shows.

        Each wanted response lists alternative methods, of which the model's first serves. If the winner will
        be calibrated, a report shows the calibrated responses, so only the calibration's inputs are wanted
        here.
        """
        for alternatives in self.job.calibration_inputs or self.target.shown:
            if any(method in self.fitted.methods for method in alternatives):
                self.respond(alternatives[0], alternatives)
        return self.responses


class Scorer:
    """Scores models on one job. A metric that fails is NaN, and the others are still scored.

    With `complete`, outcomes hold every response that a report shows.
    """

    def __init__(self, tables: Mapping[str, Table], job: Job, complete: bool) -> None:
        self._job = job
        self._complete = complete
        self.sets = [*job.tests, job.train] if job.train_metrics else list(job.tests)
        """The rows that a model must respond to: the test sets, then the training set if it is scored."""
        self._truths = [view.source(tables).truth_of(view.rows.index) for view in self.sets]
        self._derived: Mapping[str, DerivedResponse] = {}
        self._roles: list[TrainingRoles] = []
        metrics = job.metrics + job.kept + job.train_metrics
        if needs := {method for metric in metrics if metric.needs_training for method in metric.needs}:
            table = job.train.source(tables)
            self._derived = table.target.derived_responses(needs, table.roles(job.train.rows.index))
            self._roles = [view.source(tables).roles(view.rows.index) for view in self.sets]

    def outcome(self, fitted: Fitted, target: Target, strict: bool = False) -> Outcome:
        """A fitted model's outcome on the job: its scores on each set of rows, and the responses to keep.

        With `strict`, an error in the model's own methods is raised, so that a sweep can fall back to a plain
        fit.
        """
        fitted = target.offered(fitted)
        if self._derived:
            derivable = [method for method, (source, _) in self._derived.items() if source in fitted.methods]
            fitted = replace(fitted, methods=[*fitted.methods, *derivable])
        job = self._job
        scores = []
        responses = []
        failures: dict[str, str] = {}
        for i in range(len(job.tests)):
            on_set = _SetResponses(fitted, i, target, self._derived, self._roles, job, failures, strict)
            scores.append(tuple(on_set.score(metric, *self._truths[i]) for metric in job.metrics))
            kept_methods = [
                on_set.respond(metric.name, metric.needs) for metric in job.kept if not job.defers(metric)
            ]
            if self._complete:
                responses.append(on_set.completed())
            elif kept_methods:
                responses.append({method: on_set.responses[method] for method in kept_methods if method})
        train_scores: tuple[float, ...] = ()
        if job.train_metrics:
            on_set = _SetResponses(
                fitted, len(job.tests), target, self._derived, self._roles, job, {}, strict
            )
            train_scores = tuple(on_set.score(metric, *self._truths[-1]) for metric in job.train_metrics)
            failures |= {f"{name} on the training rows": cause for name, cause in on_set.failures.items()}
        return Outcome(
            tuple(scores),
            train_scores,
            tuple(responses),
            self._complete,
            failures=failures,
            facts=fitted.facts,
        )
