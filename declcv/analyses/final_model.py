"""What the analyses share that give changed rows to a model."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from declcv.core.quantity import Quantity
from declcv.core.responses import Fitted
from declcv.data import Dataset
from declcv.engine.reference import takes_kernel
from declcv.errors import Problem
from declcv.study.setup import Setup


def without_columns(setup: Setup, analysis: str, does: str) -> Iterator[Problem]:
    """A problem if the features are not a table's columns, which this analysis needs.

    `does` is the message's verb for what the analysis does to columns, such as "shuffles".
    """
    table = setup.table
    has_columns = isinstance(table.X, pd.DataFrame | np.ndarray) and table.X.ndim == 2
    if not has_columns or takes_kernel(setup.candidates[0].recipe, table):
        message = f"{analysis} {does} a table's columns, so it can't take sparse rows, documents or a kernel"
        yield Problem(message, "pass a DataFrame, or remove it", ("analyses", analysis), on_key=True)


def as_inputs(rows: pd.DataFrame, data: Dataset) -> Any:
    """A copy of some rows of features, in the form in which the models were trained."""
    return rows.to_numpy(copy=True) if isinstance(data.inputs, np.ndarray) else rows.copy()


def quantities_for(rows: pd.DataFrame, pipeline: Any, data: Dataset) -> list[Quantity]:
    """What a fitted pipeline predicts for some rows of features."""
    target = data.target
    return target.quantities(target.offered(Fitted.of(pipeline, [as_inputs(rows, data)])))


def quantity_words(name: str, label: Any) -> str:
    """A quantity's name with its class or label, as in "probability of yes"."""
    return name if label is None else f"{name} of {label_words(label)}"


def label_words(label: Any) -> str:
    """A class as it can stand in a sentence. A bare number would be taken for an amount."""
    return label if isinstance(label, str) else f"class {label}"
