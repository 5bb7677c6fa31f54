"""Records as DataFrames, for the analyses' tables on `Result`."""

from collections.abc import Iterable, Mapping
from typing import Any

import pandas as pd

from declcv.statistics.records import Estimated, Record

SCORE_COLUMNS = ("metric", "mean", "low", "high")
"""`low` and `high` are the ends of the 95% interval."""
_PAIRS = {"interval": ("low", "high"), "range": ("min", "max")}


def score_rows(scores: Mapping[str, Estimated]) -> list[tuple[Any, ...]]:
    """A row of `SCORE_COLUMNS` for each metric."""
    return [(name, score.mean, *score.interval) for name, score in scores.items()]


def record_table(record_type: type[Record], records: Iterable[Record]) -> pd.DataFrame:
    """A row for each record and a column for each field. An interval or a range gets two columns."""
    columns = [column for name in record_type.model_fields for column in _PAIRS.get(name, [name])]
    rows = []
    for record in records:
        rows.append([cell for name, value in record for cell in (value if name in _PAIRS else [value])])
    return pd.DataFrame(rows, columns=columns)
