"""Arrays in place of frames, and codes in place of text labels. scikit-learn converts them in every call."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
import sklearn
from scipy import sparse

from declcv.engine.fast.mirror import Mirror, sklearn_labels
from declcv.engine.stage import Stage

FOR_MODELS = Mirror("arrays for models", frozenset())
FOR_STEPS = Mirror(
    "arrays for steps",
    sklearn_labels("MaxAbsScaler", "MinMaxScaler", "PCA", "RobustScaler", "SimpleImputer", "StandardScaler"),
)


def as_arrays(stage: Stage) -> Stage:
    """The stage with its frames of numbers as the arrays that scikit-learn would make of them."""
    if is_numeric_frame(stage.X) and all(map(is_numeric_frame, stage.sets)):
        return replace(stage, X=np.asarray(stage.X), sets=list(map(np.asarray, stage.sets)))
    return replace(stage)


def as_numbers(stage: Stage) -> Stage:
    """The stage with arrays for frames and codes for labels, for a model that names no label or column."""
    if "numbers" not in stage.shared:
        target, y = stage.target.as_numbers(stage.y)
        stage.shared["numbers"] = replace(as_arrays(stage), y=y, target=target)
    return stage.shared["numbers"]


def csr(values: np.ndarray, columns: np.ndarray, starts: np.ndarray, width: int) -> Any:
    """A CSR matrix of the class that scikit-learn's steps give. `starts` has each row's first entry."""
    kind = sparse.csr_array if sklearn.get_config()["sparse_interface"] == "sparray" else sparse.csr_matrix
    return kind((values, columns, starts), shape=(len(starts) - 1, width))


def is_numeric_frame(X: Any) -> bool:
    """Whether `X` is a DataFrame that `np.asarray` converts to the numbers that scikit-learn would use."""
    if not isinstance(X, pd.DataFrame):
        return False
    dtypes = set(X.dtypes)
    return dtypes <= {np.dtype(np.float64), np.dtype(np.int64)} or dtypes == {np.dtype(np.float32)}
