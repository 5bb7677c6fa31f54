"""What a model knows besides its pipeline."""

from typing import Any, Literal, Self

import numpy as np
from pydantic import Field

from declcv.core.target import StoredTarget, Target
from declcv.data import Schema
from declcv.report.model import Report
from declcv.statistics.records import Record
from declcv.study.experiment import Experiment
from declcv.targets import KINDS


class Card(Record):
    """What a saved model holds beside its pipeline, to read new data and to name its predictions.

    Every later declcv must read it, so a new field needs a default.
    """

    format: Literal[1] = 1
    name: str
    target: str
    features: Schema
    """The schema of the training table, which reads new data."""
    threads: int = Field(ge=1)
    versions: dict[str, str]
    data_hash: str
    """The `data.hash` of a report on the training data."""
    metrics: list[str] = []
    """The spec's metrics that have a name of their own, to score new data that has the target."""
    classes: list[Any] | None = None
    positive: int | None = None
    """The position of the positive class in `classes`."""
    task: str | None = None
    """The kind of target. Models of 0.2.0 and before don't say, and are classifiers or regressors."""
    test_derive: dict[str, str] = {}
    """The spec's `data.test_derive`, for new data that is coded like the test table."""

    @classmethod
    def of(cls, experiment: Experiment, report: Report) -> Self:
        """The card for the winner of a finished run."""
        target = experiment.data.target
        return cls(
            name=report.name,
            target=report.data.target,
            features=experiment.data.schema,
            threads=experiment.spec.threads,
            versions=report.versions,
            data_hash=report.data.hash,
            metrics=[m.name for m in experiment.metrics if not m.function and not m.needs_time],
            classes=target.stored().classes,
            positive=target.positive,
            task=target.kind,
            test_derive=experiment.spec.data.test_derive or {},
        )

    def target_of(self, pipeline: Any) -> Target:
        """The target that the saved pipeline predicts."""
        classes = self.classes
        if self.task is None and hasattr(pipeline, "classes_"):  # The cards of 0.1.0 list no classes.
            classes = np.asarray(pipeline.classes_).tolist()
        kind = self.task or ("classification" if classes else "regression")
        positive = None if classes is None or self.positive is None else classes[self.positive]
        return KINDS.restore(
            StoredTarget(kind, self.target, self.features.data.get("target"), classes, positive)
        )
