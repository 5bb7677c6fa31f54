"""Probes: made-up rows with a model's outputs on them, which show whether it still predicts the same."""

from typing import Any

import numpy as np
import pandas as pd
from pydantic import ConfigDict

from declcv.core.fit_warnings import one_line, quietly
from declcv.core.responses import DECISION
from declcv.models.made_up_rows import Cells, as_features, made_up_cells
from declcv.models.model import Model
from declcv.models.predictions import prediction_columns, responding
from declcv.statistics.records import Record

_ROWS = 32
_TOLERANCE = 1e-5
"""The relative difference up to which outputs are the same. Boosters compute in single precision."""

Outputs = dict[str, list[Any]]
"""Columns of predictions, and of decision scores."""


class Probes(Record):
    """Made-up rows of features, and what a model output for them when it was saved."""

    model_config = ConfigDict(ser_json_inf_nan="constants")

    cells: Cells
    outputs: Outputs

    @property
    def rows(self) -> int:
        return len(next(iter(self.cells.values())))


def make_probes(model: Model, X: pd.DataFrame) -> Probes:
    """Made-up rows like the training features `X`, with the model's outputs, to be saved with it.

    After an upgrade they show whether it still predicts the same. Raises `ValueError` if it can predict none
    of them, or gives all the same output though it varies on real rows.
    """
    schema = model.card.features
    cells = made_up_cells(X, schema, 2 * _ROWS)
    features = as_features(cells, schema)
    is_new = ~_are_among(features, X)
    # If training had every combination of a few labels, then a row's being among them tells nothing.
    rows = np.flatnonzero(is_new) if is_new.sum() >= _ROWS / 4 else np.arange(len(features))
    predictable = _predictable_rows(model, features, rows[:_ROWS])
    cells = {name: [column[row] for row in predictable] for name, column in cells.items()}
    outputs = outputs_of(model, as_features(cells, schema))
    if _are_constant(outputs) and not _are_constant(outputs_of(model, X.iloc[:1000])):
        raise ValueError("it predicts the same for all of them")
    return Probes(cells=cells, outputs=outputs)


def disagreement(probes: Probes, model: Model) -> str | None:
    """How the model's outputs on the probe rows differ from those that were saved, if they do."""
    try:
        found = outputs_of(model, as_features(probes.cells, model.card.features))
    except Exception as error:
        return f"it fails on its probe rows: {one_line(error)[:200]}"
    if changed := difference(found, probes.outputs):
        return f"it predicts differently: {changed} of its {probes.rows} probe rows"
    return None


@quietly()
def outputs_of(model: Model, features: pd.DataFrame) -> Outputs:
    """The model's predictions and any decision scores, in which a change shows before a label changes."""
    with model.running():
        fitted = responding(model.pipeline, features)
        columns = prediction_columns(fitted, model.target)
        if DECISION in fitted.methods:
            columns[DECISION] = fitted.output(DECISION, 0)
    return {name: np.asarray(column).tolist() for name, column in columns.items()}


def difference(found: Outputs, expected: Outputs) -> str | None:
    """The first output column that is not as expected, as in "predicted changes in 3", if any.

    The number counts rows. Numbers may differ by rounding.
    """
    for name, column in expected.items():
        before = np.asarray(column)
        now = np.asarray(found.get(name))
        if now.shape != before.shape:
            same = np.zeros(before.shape, bool)
        elif before.dtype.kind == "f":
            # The range sets the scale, so that a large mean, as of years, hides no change.
            scale = np.ptp(np.nan_to_num(before, posinf=0, neginf=0))
            same = np.isclose(now, before, rtol=_TOLERANCE / 10, atol=_TOLERANCE * scale, equal_nan=True)
        else:
            same = now == before
        if changed := (~same).reshape(len(before), -1).any(axis=1).sum():
            return f"{name} changes in {changed}"
    return None


def _are_among(rows: pd.DataFrame, X: pd.DataFrame) -> np.ndarray:
    """A mask of the made-up rows that happen to equal a training row of `X`, and so must not be saved."""
    for position in range(X.shape[1]):  # Few rows of `X`, if any, are left to compare as a whole.
        X = X[X.iloc[:, position].isin(rows.iloc[:, position])]
        if X.empty:
            return np.zeros(len(rows), bool)
    both = pd.concat([rows, X.set_axis(rows.columns, axis=1).drop_duplicates()], ignore_index=True)
    codes = both.groupby(list(both.columns), dropna=False, observed=True, sort=False).ngroup().to_numpy()
    return np.isin(codes[: len(rows)], codes[len(rows) :])


def _predictable_rows(model: Model, features: pd.DataFrame, rows: np.ndarray) -> list[int]:
    """Those of the made-up rows, by position, that the model can predict. Raises `ValueError` if none."""

    def failure(some: Any) -> str | None:
        try:
            outputs_of(model, features.iloc[some].reset_index(drop=True))
        except Exception as error:
            return one_line(error)[:100]
        return None

    reason = failure(rows)
    predictable = rows.tolist() if reason is None else [row for row in rows if failure([row]) is None]
    if not predictable:
        raise ValueError(f"it can't take them: {reason}")
    return predictable


def _are_constant(outputs: Outputs) -> bool:
    """Whether a model gave every row the same outputs, so that the rows would show little of a change."""
    return all(value == column[0] for column in outputs.values() for value in column)
