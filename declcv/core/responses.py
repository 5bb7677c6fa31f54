"""What a fitted model says about rows, in the one form that all metrics read.

A classifier's labels become positions in the data's sorted classes, and its probabilities get a
column for every class, so that a class missing from the training rows shifts nothing.
"""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd

PREDICT, PROBA, DECISION = "predict", "predict_proba", "decision_function"
SCALED = "scaled"
"""Two columns: the prediction, and the naive forecast's error on the model's training rows."""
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

    @classmethod
    def of(cls, model: Any, sets: Sequence[Any]) -> "Fitted":
        methods = [method for method in (PREDICT, PROBA, DECISION) if hasattr(model, method)]
        return cls(
            methods, lambda method, i: getattr(model, method)(sets[i]), getattr(model, "classes_", None)
        )

    def with_scale(self, scale: float) -> "Fitted":
        """The model with the `SCALED` response too."""

        def call(method: str, i: int) -> Any:
            return scaled(self.respond(PREDICT, i, None), scale) if method == SCALED else self.call(method, i)

        return replace(self, methods=[*self.methods, SCALED], call=call)

    def choose(self, options: Sequence[str]) -> str:
        for method in options:
            if method in self.methods:
                return method
        raise AttributeError(f"the model has no {' or '.join(options)}, which a metric needs")

    def respond(self, method: str, i: int, classes: np.ndarray | None) -> np.ndarray:
        """One method's output, aligned to `classes`: all of the data's, as the model was given them."""
        raw = np.asarray(self.call(method, i))
        if method == PREDICT:
            raw = raw[:, 0] if raw.ndim == 2 and raw.shape[1] == 1 else raw
            return raw if classes is None else encode(raw, classes)
        if classes is None or self.classes is None or np.array_equal(self.classes, classes):
            return raw
        seen = encode(np.asarray(self.classes), classes)
        if method == DECISION and raw.ndim == 1:
            raw = np.column_stack([-raw, raw])
        full = np.full((len(raw), len(classes)), 0 if method == PROBA else np.finfo(raw.dtype).min, raw.dtype)
        full[:, seen] = raw[:, : len(seen)]
        return full[:, 1] if method == DECISION and len(classes) == 2 else full


def scaled(predicted: np.ndarray, scale: float) -> np.ndarray:
    return np.column_stack([predicted, np.full(len(predicted), scale)])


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


def concatenate(parts: Sequence[Responses]) -> Responses:
    """The responses of several sets of rows as one, for the methods that they all have."""
    shared = [method for method in parts[0] if all(method in part for part in parts)]
    return {method: np.concatenate([part[method] for part in parts]) for method in shared}
