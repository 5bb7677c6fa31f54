"""A fitted logistic regression's three responses, from one product and without repeated input checks."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from typing import Any

import numpy as np
from scipy import sparse, special
from sklearn.utils.extmath import safe_sparse_dot, softmax

from declcv.core.responses import DECISION, PREDICT, Fitted, labels_from


def logistic_responses(model: Any, sets: Sequence[Any]) -> Fitted:
    plain = Fitted.of(model, sets)
    if not all(_is_numeric(X) for X in sets):
        return plain

    @cache
    def decision(i: int) -> np.ndarray:
        with np.errstate(all="ignore"):
            scores = safe_sparse_dot(sets[i], model.coef_.T, dense_output=True) + model.intercept_
        if not np.isfinite(scores).all():
            return plain.call(DECISION, i)  # The model says in its own words what is wrong with the rows.
        return scores[:, 0] if scores.shape[1] == 1 else scores

    def call(method: str, i: int) -> np.ndarray:
        scores = decision(i)
        if method == DECISION:
            return scores
        if method == PREDICT:
            return labels_from(scores, model.classes_)
        if scores.ndim == 2:
            return softmax(scores)
        positive = special.expit(scores)
        return np.stack([1 - positive, positive], axis=1)

    return replace(plain, call=call)


def _is_numeric(X: Any) -> bool:
    return (type(X) is np.ndarray or (sparse.issparse(X) and X.format == "csr")) and X.dtype.kind in "iuf"
