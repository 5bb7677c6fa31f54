"""A DataFrame as a raw table: the user's own, or one that a format with types was read into."""

from functools import partial
from typing import Any

import pandas as pd
import pyarrow as pa

from declcv.data.names import unnamed
from declcv.data.read.raw_table import RawTable, refusal
from declcv.data.types.numbers import EXACT_BELOW
from declcv.data.types.precision import long_integers
from declcv.errors import Place


def from_frame(frame: pd.DataFrame, shown: str, format: str, first_row: int = 1) -> RawTable:
    """A frame as a raw table. Messages call it `shown`, and count its rows from `first_row`."""
    names = [str(name) if str(name).strip() else unnamed(i) for i, name in enumerate(frame.columns)]
    frame = frame.reset_index(drop=True).set_axis(range(len(names)), axis=1)
    columns = [values for _, values in frame.items()]
    return RawTable(shown, names, columns, partial(_place, shown, first_row), {"format": format}, frame=frame)


def _place(file: str, first_row: int, row: int, column: int) -> Place:
    """How an error names a cell of a frame, which has no lines: by its row, counted from `first_row`."""
    return Place(file if row < 0 else f"{file}, row {row + first_row}")


def as_pandas(frame: Any) -> pd.DataFrame:
    """A pandas or Polars DataFrame as a pandas one."""
    if isinstance(frame, pd.DataFrame):
        return frame
    if not (hasattr(frame, "columns") and hasattr(frame, "to_pandas")):
        message = f"the data must be a pandas or Polars DataFrame, not {type(frame).__name__}"
        raise refusal(message, "wrap an array as pandas.DataFrame(array)", Place("data"))
    converted = frame.to_pandas()
    for name, values in converted.items():
        # `to_pandas` makes floats of whole numbers beside a null, which rounds the long ones.
        if values.dtype.kind == "f" and values.hasnans and values.abs().max() >= EXACT_BELOW:
            exact = long_integers(pa.chunked_array(frame[name]).to_pandas(integer_object_nulls=True))
            converted[name] = values if exact is None else exact
    return converted
