"""What a fitted pipeline does to each column before its model: its imputed value, reference level and knots.

A step knows its inputs only by position, and perhaps after scaling. Changing one of the table's columns at a
time shows which input is which column, and on what scale.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.impute import SimpleImputer
from sklearn.preprocessing import SplineTransformer

from declcv.analyses.changed_rows import as_inputs
from declcv.analyses.equation.pipeline import step_inputs
from declcv.analyses.equation.probes import varied
from declcv.analyses.labels import Label, as_label
from declcv.data import Dataset


@dataclass
class Treatment:
    """What the steps do to one column."""

    has_levels: bool
    """Whether each value has its own effect, as it has for labels and for numbers that are encoded."""
    imputed: Label | None = None
    dropped: Label | None = None
    """The level that a one-hot encoder leaves out."""
    knots: list[float] = field(default_factory=list)
    degree: int = 1
    """That of its spline."""


class _Source(NamedTuple):
    """The table's column behind one input of a step, with some of its values before and after."""

    name: str
    in_table: np.ndarray
    at_step: np.ndarray

    @property
    def is_unchanged(self) -> bool:
        """Whether the step gets the column's values just as the table has them, unscaled and unencoded."""
        return np.array_equal(self.in_table, self.at_step)

    def in_table_units(self, values: Any) -> np.ndarray | None:
        """Numbers on the step's scale as the table would have them, if the scale is a linear one."""
        if self.is_unchanged:
            return np.asarray(values, float)
        before = self.in_table.astype(float)
        after = self.at_step.astype(float)
        scale = (before[-1] - before[-2]) / (after[-1] - after[-2])
        if not np.allclose((after - after[0]) * scale, before - before[0], rtol=1e-5, atol=0):
            return None
        return before[0] + (np.asarray(values, float) - after[0]) * scale


def treatments(pipeline: Any, data: Dataset, row: pd.DataFrame, names: list[str]) -> dict[str, Treatment]:
    """The imputed value, reference level and knots that a fitted pipeline gives each named feature.

    `row` is a typical one, which is varied to find out which of a step's inputs is which feature.
    """
    found = {name: Treatment(has_levels=not _is_number(data, name)) for name in names}
    values = {name: _telling_values(data.X[name], found[name]) for name in names}
    rows = varied(row, values)
    changed = np.repeat(names, [len(column) for column in values.values()])
    for step, inputs in step_inputs(pipeline, as_inputs(rows, data)):
        if isinstance(step, SimpleImputer | SplineTransformer) or hasattr(step, "categories_"):
            for position, source in _sources(inputs, rows, changed):
                _add_step(found[source.name], step, position, source)
    return found


def _is_number(data: Dataset, name: str) -> bool:
    """Whether a feature is a number, and not labels that happen to be stored as numbers."""
    return data.kinds[name] == "numeric" and data.X[name].dtype.kind in "iuf"


def _telling_values(column: pd.Series, treatment: Treatment) -> pd.Series:
    """Some of a column's own values, which every step will accept: its extremes, or a few labels."""
    distinct = column.dropna().drop_duplicates()
    if treatment.has_levels or len(distinct) < 2:
        return distinct.head(3)
    return distinct.sort_values().iloc[[len(distinct) // 2, 0, -1]]


def _sources(inputs: Any, rows: pd.DataFrame, changed: np.ndarray) -> Iterator[tuple[int, _Source]]:
    """The position and source of each of a step's inputs that follows just one of the table's columns.

    `changed` names the column in which each of the `rows` after the first differs from it.
    """
    frame = pd.DataFrame(inputs.toarray() if sparse.issparse(inputs) else inputs)
    for position, (_, column) in enumerate(frame.items()):
        codes, _ = pd.factorize(column)
        causes = set(changed[codes[1:] != codes[0]].tolist())
        if len(causes) == 1:
            name = causes.pop()
            varied_rows = np.append(True, changed == name)
            yield position, _Source(name, rows[name].to_numpy()[varied_rows], column.to_numpy()[varied_rows])


def _add_step(treatment: Treatment, step: Any, position: int, source: _Source) -> None:
    """Add to a column's treatment what one fitted imputer, spline or encoder does to it.

    The column is the step's input at `position`, and `source` turns its values back into the table's.
    """
    if isinstance(step, SimpleImputer):
        if treatment.imputed is None and pd.isna(step.missing_values):  # A second one finds no gaps.
            treatment.imputed = _imputed_value(step.statistics_[position], treatment, source)
    elif isinstance(step, SplineTransformer):
        spline = step.bsplines_[position]
        knots = (
            None
            if treatment.has_levels
            else source.in_table_units(spline.t[spline.k : len(spline.t) - spline.k])
        )
        if knots is not None:
            treatment.knots = sorted([*treatment.knots, *knots.tolist()])
            treatment.degree = max(treatment.degree, spline.k)
    else:
        treatment.has_levels = True
        dropped = getattr(step, "drop_idx_", None)
        if dropped is not None and dropped[position] is not None:
            treatment.dropped = as_label(step.categories_[position].tolist()[dropped[position]])


def _imputed_value(statistic: Any, treatment: Treatment, source: _Source) -> Label | None:
    """An imputer's `statistic` as a value of the table's column, or `None` if earlier steps hide that."""
    if treatment.has_levels:
        return as_label(np.asarray(statistic).item()) if source.is_unchanged else None
    value = source.in_table_units(statistic)
    return None if value is None else as_label(float(value))
