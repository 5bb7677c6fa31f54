"""The columns of a Stata or SPSS file that have value labels, and so can be read as codes or as labels."""

from collections.abc import Mapping
from dataclasses import dataclass

import pandas as pd

from declcv.data.names import Names
from declcv.data.read.raw_table import RawTable
from declcv.data.types.cells import as_cells
from declcv.data.types.value_labels import with_labels, without_missing
from declcv.spec.models.data import DataSpec


@dataclass(frozen=True)
class CodedColumn:
    """A column as its file stores it, and what was made of it."""

    codes: pd.Series
    value_labels: dict[str, str]
    """The file's label for each code, by the code as text."""
    holds_labels: bool
    """Whether the table now has the labels in place of the codes."""
    note: str | None
    """What the user should know of that choice."""


def apply_value_labels(
    source: RawTable, positions: Mapping[str, int], spec: DataSpec
) -> dict[str, CodedColumn]:
    """Change `source`: leave out missing codes, and give a column its labels if all its codes have one."""
    if not source.value_labels:
        return {}
    matched = Names(positions)
    missing = {matched(typed): codes for typed, codes in spec.missing_by_column.items()}
    coded = {}
    for name, labels in source.value_labels.items():
        at = positions[name]
        stored = source.columns[at]
        codes = without_missing(stored, labels, missing.get(name, spec.missing_elsewhere) or ())
        values, note = with_labels(codes, labels)
        source.columns[at] = values
        if source.frame is not None:
            source.frame[at] = values
        codes_as_text = as_cells(pd.Series(list(labels))).to_pylist()
        coded[name] = CodedColumn(
            codes=stored,
            value_labels=dict(zip(codes_as_text, labels.values(), strict=True)),
            holds_labels=values is not codes,
            note=note and f"column {name!r} {note}",
        )
    return coded
