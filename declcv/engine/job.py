"""A job: rows to train on, rows to test on, and what to measure."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from declcv.core.metric import Metric
from declcv.core.recipe import code_in, digest
from declcv.core.responses import DECISION, PROBA
from declcv.core.threshold import Threshold
from declcv.core.view import View

CALIBRATED_FROM = (DECISION, PROBA)
"""The responses that a calibration can read, in the order of `CalibratedClassifierCV`."""
Inputs = tuple[tuple[str, ...], ...]
"""Some responses, each as the methods that can give it, the preferred first."""


def survives_calibration(metric: Metric) -> bool:
    """Whether calibration keeps a metric's score, since that sees only the order of one score, as AUC.

    A job scores only these for a model that will be calibrated, and defers the rest.
    """
    return metric.ranks and DECISION in metric.needs


@dataclass(frozen=True, eq=False)
class Job:
    """One training set, and the test sets that a model fitted on it is scored on."""

    train: View
    tests: tuple[View, ...]
    metrics: tuple[Metric, ...]
    """The metrics that are scored on each test set."""
    kept: tuple[Metric, ...] = ()
    """Metrics that are computed later, as over several folds. Outcomes keep the responses for them."""
    train_metrics: tuple[Metric, ...] = ()
    """The metrics that are scored on the training rows."""
    threshold: Threshold | None = None
    """What turns the model's scores into labels, in place of its own `predict`."""
    inspect: Callable[[Any], Mapping[str, Any]] | None = None
    """Reads an outcome's `facts` from the fitted `Pipeline`. Such a job shares no work."""
    timed: bool = True
    """Whether the setting's limit on a fit's seconds holds. It doesn't once a winner has been chosen."""
    calibration_inputs: Inputs = ()
    """If the winner will be calibrated: the responses that a complete outcome has in place of a report's."""

    def defers(self, metric: Metric) -> bool:
        """Whether a metric is left as NaN, to be scored once the responses are calibrated."""
        return bool(self.calibration_inputs) and not survives_calibration(metric)

    @cached_property
    def key(self) -> str:
        """A fingerprint that is equal for jobs on which a recipe has the same outcome."""
        parts = (self.train,), self.tests, self.metrics, self.kept, self.train_metrics
        keys = [[item.key for item in part] for part in parts]
        return digest((keys, repr(self.threshold), self.inspect, self.calibration_inputs))

    @cached_property
    def code(self) -> frozenset[Any]:
        """The functions behind the metrics that aren't built in."""
        metrics = self.metrics + self.kept + self.train_metrics
        return code_in([metric.function for metric in metrics if metric.function])
