"""The spec's `analyses`, checked against the data."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from declcv.core.candidate import Candidate
from declcv.core.table import Table
from declcv.data import Dataset
from declcv.engine.reference import takes_kernel
from declcv.errors import Problem, suggest
from declcv.spec import limits
from declcv.spec.models.analyses import Analyses
from declcv.spec.models.root import SpecFile

_MOST_VALUES, _MOST_PARTS = 10, 200


def analysis_problems(spec: SpecFile, data: Dataset, table: Table, first: Candidate) -> Iterator[Problem]:
    analyses, own_names = spec.analyses or Analyses(), {getattr(m, "name", m) for m in spec.metrics}
    for i, gate in enumerate(() if data.test else spec.gates):
        if gate.check == "test-overlap" or (
            str(gate.metric).startswith("test.") and gate.metric not in own_names
        ):
            yield Problem("this gate needs a test table", "give one as data.test", ("gates", i))
    for i, name in enumerate(analyses.subgroups):
        key = ("analyses", "subgroups", i)
        if (column := data.column(name)) is None:
            yield Problem(f"the data has no column {name!r}", suggest(name, data.column_names), key)
        elif name in analyses.subgroups[:i]:
            yield Problem(f"{name!r} is listed twice", "remove one of them", key)
        elif (count := len(parts_of(column)[0])) > _MOST_PARTS:
            message = f"{name!r} has {count:,} values, and there can be {_MOST_PARTS} subgroups at most"
            yield Problem(message, "make a coarser column under data.derive", key)
    has_columns = isinstance(table.X, pd.DataFrame | np.ndarray) and table.X.ndim == 2
    if analyses.importance and (not has_columns or takes_kernel(first.recipe, table)):
        message = "importance shuffles a table's columns, so it can't take sparse rows, documents or a kernel"
        yield Problem(message, "pass a DataFrame, or remove it", ("analyses", "importance"), on_key=True)


def curve_size_problems(spec: SpecFile, folds: int, rows: int) -> Iterator[Problem]:
    """A problem if the learning curve needs more training sets than a scheme may have."""
    shares = (spec.analyses and spec.analyses.learning_curve) or ()
    training_sets = folds * len(set(shares) - {1})
    most = limits.most_training_sets(rows)
    if training_sets > most:
        message = f"the curve needs {training_sets:,} training sets; the limit for {rows:,} rows is {most:,}"
        yield Problem(
            message, "use fewer shares, folds or repeats", ("analyses", "learning_curve"), on_key=True
        )


def parts_of(column: pd.Series) -> tuple[list[Any], np.ndarray]:
    """The parts' values as a report gives them, and each row's part. The missing are a last part, `None`."""
    if column.dtype.kind in "iufM" and column.nunique() > _MOST_VALUES:
        values, codes = _quartiles(column)
    else:
        codes, distinct = pd.factorize(column, sort=True)
        values = [_plain(value) for value in distinct.tolist()]
    return [*values, *[None] * bool((codes < 0).any())], np.where(codes < 0, len(values), codes)


def _quartiles(column: pd.Series) -> tuple[list[str], np.ndarray]:
    """Up to four parts, each named by the values that it holds. Equal values are never divided."""
    known = column.dropna().sort_values(ignore_index=True)
    edges = known.iloc[(len(known) - 1) * np.arange(1, 4) // 4].drop_duplicates()
    codes = pd.factorize(
        np.where(column.isna(), np.nan, edges.searchsorted(column.fillna(known[0]))), sort=True
    )[0]
    if codes.max() == 0:  # Over three quarters of the rows have the greatest value.
        codes = np.where(codes < 0, -1, column.eq(known.iloc[-1]).fillna(False))
    ends = [(part.min(), part.max()) for part in (column[codes == code] for code in range(codes.max() + 1))]
    for digits in (4, 6, 17):
        texts = [dict.fromkeys(_text(end, digits) for end in pair) for pair in ends]
        if len({text for pair in texts for text in pair}) == sum(map(len, texts)):
            break
    return [" to ".join(pair) for pair in texts], codes


def _text(value: Any, digits: int) -> str:
    if isinstance(value, pd.Timestamp):
        return str(value.date() if digits == 4 else value)
    return np.format_float_positional(
        value, max(digits, len(f"{abs(value):.0f}")), fractional=False, trim="-"
    )


def _plain(value: Any) -> Any:
    if isinstance(value, float) and np.isfinite(value):
        return int(value) if value.is_integer() else value
    return value if isinstance(value, bool | int | str) else str(value).removesuffix(" 00:00:00")
