"""Turning a fitted model into an outcome."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np

from declcv.core.fit_warnings import one_line
from declcv.core.metrics import Metric
from declcv.core.responses import DECISION, PREDICT, PROBA, SCALED, Fitted, Responses
from declcv.core.table import Table
from declcv.core.threshold import SCORES, Threshold
from declcv.engine.work import Job, Outcome


@dataclass
class _Answers:
    """A model's responses on its `i`-th set of rows, each asked for once."""

    fitted: Fitted
    i: int
    classes: np.ndarray | None
    failures: dict[str, str]
    strict: bool
    threshold: Threshold | None
    said: Responses = field(default_factory=dict)

    def respond(self, name: str, methods: tuple[str, ...]) -> str | None:
        """The first of the methods that the model has, or `None` once `name`'s failure is noted."""
        method = None
        try:
            if (method := self.fitted.choose(methods)) not in self.said:
                self.said[method] = self._response(method)
        except Exception as error:
            if self.strict and method:
                raise
            self.failures.setdefault(name, one_line(error))
            return None
        return method

    def _response(self, method: str) -> np.ndarray:
        if method != PREDICT or self.threshold is None:
            return self.fitted.respond(method, self.i, self.classes)
        if (scores := self.fitted.choose(SCORES)) not in self.said:
            self.said[scores] = self._response(scores)
        return self.threshold.labels(self.said)

    def score(self, metric: Metric, y: np.ndarray, weights: np.ndarray | None) -> float:
        if method := self.respond(metric.name, metric.traits.needs):
            try:
                return metric.score(y, {method: self.said[method]}, weights)
            except Exception as error:
                self.failures.setdefault(metric.name, one_line(error))
        return math.nan


class Scorer:
    """Scores models on one job. A metric that fails, fails alone."""

    def __init__(self, tables: Mapping[str, Table], job: Job, complete: bool) -> None:
        self._job, self._complete = job, complete
        self.sets = [*job.tests, *[job.train] * bool(job.train_metrics)]
        """The rows that a model must answer for: the test sets, then the training set if it is scored."""
        self._targets = [view.source(tables).target(view.rows.index) for view in self.sets]
        self._scale = None
        if any(SCALED in metric.traits.needs for metric in job.metrics + job.kept + job.train_metrics):
            self._scale = job.train.source(tables).roles(job.train.rows.index).naive_error

    def outcome(self, fitted: Fitted, classes: np.ndarray | None, strict: bool = False) -> Outcome:
        """With `strict`, an error in the model's own methods is raised."""
        fitted = fitted if self._scale is None else fitted.with_scale(self._scale)
        job, scores, responses = self._job, [], []
        failures: dict[str, str] = {}
        for i in range(len(job.tests)):
            answers = _Answers(fitted, i, classes, failures, strict, job.threshold)
            scores.append(tuple(answers.score(metric, *self._targets[i]) for metric in job.metrics))
            kept = [answers.respond(metric.name, metric.traits.needs) for metric in job.kept]
            if self._complete:
                for methods in _shown(classes):
                    if any(method in fitted.methods for method in methods):
                        answers.respond(methods[0], methods)
                responses.append(answers.said)
            elif kept:
                responses.append({method: answers.said[method] for method in kept if method})
        answers = _Answers(fitted, len(job.tests), classes, {}, strict, job.threshold)
        train = tuple(answers.score(metric, *self._targets[-1]) for metric in job.train_metrics)
        failures |= {f"{name} on the training rows": cause for name, cause in answers.failures.items()}
        return Outcome(
            tuple(scores), train, tuple(responses), self._complete, failures=failures, facts=fitted.facts
        )


def _shown(classes: np.ndarray | None) -> list[tuple[str, ...]]:
    """The responses that a report shows, each as the methods that can give it."""
    if classes is None:
        return [(PREDICT,)]
    return [(PREDICT,), (PROBA, DECISION) if len(classes) == 2 else (PROBA,)]
