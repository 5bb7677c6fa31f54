"""What a fitted model says about rows, in the one form that all metrics read.

A classifier's labels become positions in the data's sorted classes, and its probabilities get a
column for every class, so that a class missing from the training rows shifts nothing.
"""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

PREDICT = "predict"
PROBA = "predict_proba"
DECISION = "decision_function"
SURVIVAL = "predict_survival_function"

Responses = dict[str, np.ndarray]
"""Each method's output on some rows."""


@dataclass(frozen=True)
class Fitted:
    """A fitted model, or a sweep's stand-in for one. `call(method, i)` answers for the i-th set of rows."""

    methods: Collection[str]
    call: Callable[[str, int], Any]
    classes: np.ndarray | None = None
    facts: Mapping[str, Any] = field(default_factory=dict)
    """What else a report tells of the model, as JSON values."""
    model: Any = None
    """The estimator itself, unless a sweep stands in for it."""

    @classmethod
    def of(cls, model: Any, sets: Sequence[Any]) -> "Fitted":
        """A fitted estimator, ready to respond to each of `sets`, which hold the features of some rows."""
        methods = [method for method in (PREDICT, PROBA, DECISION, SURVIVAL) if hasattr(model, method)]
        classes = getattr(model, "classes_", None)
        return cls(methods, lambda method, i: getattr(model, method)(sets[i]), classes, model=model)

    def choose(self, alternatives: Sequence[str]) -> str:
        """The first of these alternative methods that the model has. Raises `AttributeError` if none."""
        for method in alternatives:
            if method in self.methods:
                return method
        raise AttributeError(f"the model has no {' or '.join(alternatives)}, which a metric needs")

    def output(self, method: str, i: int) -> np.ndarray:
        """One method's output on the `i`-th set of rows as an array. A lone predicted column is flat."""
        output = np.asarray(self.call(method, i))
        return output[:, 0] if method == PREDICT and output.shape[1:] == (1,) else output


def repeated(responses: Responses, rows: int) -> Responses:
    """One row's responses, repeated for this many rows. Any that has so many rows already stays as it is."""
    return {method: np.broadcast_to(one, (rows, *one.shape[1:])) for method, one in responses.items()}


def labels_from(scores: np.ndarray, classes: np.ndarray) -> np.ndarray:
    """What a linear classifier predicts from its decision function."""
    return classes[(scores > 0).astype(int) if scores.ndim == 1 else scores.argmax(axis=1)]


def encode(labels: np.ndarray, classes: np.ndarray) -> np.ndarray:
    """The position of each label among the sorted classes."""
    if labels.dtype.kind in "biuf" and classes.dtype.kind in "biuf":
        codes = np.minimum(np.searchsorted(classes, labels), len(classes) - 1)
        known = classes[codes] == labels
    else:
        codes = pd.Index(classes, dtype=object).get_indexer(pd.Index(labels, dtype=object))
        known = codes >= 0
    if not known.all():
        raise ValueError(
            f"the model predicted {labels[~known].tolist()[0]!r}, which is not one of the classes"
        )
    return codes


def common_methods(parts: Sequence[Responses]) -> list[str]:
    """The methods that every one of these sets of responses has."""
    return [method for method in parts[0] if all(method in part for part in parts)]


def concatenate(parts: Sequence[Responses]) -> Responses:
    """The responses of several sets of rows as one, for the methods that they all have."""
    return {method: np.concatenate([part[method] for part in parts]) for method in common_methods(parts)}
