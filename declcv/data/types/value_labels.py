"""The labels that Stata and SPSS give to a column's codes, as in 1 for "male"."""

from collections import Counter
from collections.abc import Collection, Mapping
from typing import Any

import pandas as pd

from declcv.data.types.cells import as_cells, as_series, tidy_text, without
from declcv.data.types.precision import without_codes
from declcv.phrases import listed

ValueLabels = Mapping[Any, str]
"""The label of each code, as the file has it."""


def distinct_labels(labels: ValueLabels) -> dict[Any, str]:
    """A label for each code that no other code has: two codes labelled "other" give "other (8)" and so on."""
    tidied = {code: tidy_text(label) for code, label in labels.items()}
    uses = Counter(tidied.values())
    distinct = {}
    for code, label in tidied.items():
        if not label:
            distinct[code] = _spelled(code)
        elif uses[label] > 1:
            distinct[code] = f"{label} ({_spelled(code)})"
        else:
            distinct[code] = label
    return distinct


def without_missing(codes: pd.Series, labels: ValueLabels, missing: Collection[str]) -> pd.Series:
    """The codes, with a gap for each that `data.missing` lists, by itself or by its label."""
    by_label = [_spelled(code) for code, label in labels.items() if tidy_text(label) in missing]
    if isinstance(codes.dtype, pd.StringDtype):
        return as_series(without(as_cells(codes), [*missing, *by_label]))
    return without_codes(codes, [*missing, *by_label])


def with_labels(codes: pd.Series, labels: ValueLabels) -> tuple[pd.Series, str | None]:
    """The labels if every code in the column has one, or else the codes, and a note to follow "column X"."""
    seen = set(codes.dropna().unique())
    if seen <= labels.keys():
        distinct = distinct_labels(labels)
        renamed = [repr(distinct[code]) for code in sorted(seen) if distinct[code] != tidy_text(labels[code])]
        note = f"has codes with no label of their own, read as {listed(renamed, 4)}" if renamed else None
        return codes.astype(object).map(distinct).astype("str"), note
    named = [f"{code} is {label!r}" for code, label in labels.items() if code in seen]
    if not named:
        return codes, None
    remedy = "data.missing can make them missing"
    return codes, f"keeps its codes, as only some have labels ({listed(named, 4)}); {remedy}"


def _spelled(code: Any) -> str:
    """A code as text. A whole number, which these files store as a float, has no `.0`."""
    return str(code).removesuffix(".0") if isinstance(code, float) else str(code)
