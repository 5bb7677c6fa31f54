"""Reads the formats whose columns come with types, and DataFrames."""

import io
from functools import partial
from typing import Any

import pandas as pd
import pyarrow as pa

from declcv.data.names import unnamed
from declcv.data.read.datafile import DataFile
from declcv.data.read.source import RawTable, Wanted, refusal
from declcv.data.read.textfile import TextFile
from declcv.errors import Place
from declcv.spec.models.data import DataSpec


def from_frame(frame: pd.DataFrame, shown: str, format: str, first_row: int = 1) -> RawTable:
    names = [str(name) if str(name).strip() else unnamed(i) for i, name in enumerate(frame.columns)]
    frame = frame.reset_index(drop=True).set_axis(range(len(names)), axis=1)
    columns = [values for _, values in frame.items()]
    return RawTable(shown, names, columns, partial(_place, shown, first_row), {"format": format}, frame=frame)


def _place(file: str, first_row: int, row: int, column: int) -> Place:
    return Place(file if row < 0 else f"{file}, row {row + first_row}")


def as_pandas(frame: Any) -> pd.DataFrame:
    if isinstance(frame, pd.DataFrame):
        return frame
    if hasattr(frame, "columns") and hasattr(frame, "to_pandas"):
        return frame.to_pandas()
    message = f"the data must be a pandas or Polars DataFrame, not {type(frame).__name__}"
    raise refusal(message, "wrap an array as pandas.DataFrame(array)", Place("data"))


def read_arrow(format: str, file: DataFile, spec: DataSpec, wanted: Wanted) -> RawTable:
    """Parquet or Feather. A cell counts as the two bytes that it would take in a CSV file, at least."""
    from pyarrow import dataset

    kind = dataset.ParquetFileFormat() if format == "parquet" else dataset.IpcFileFormat()
    stored = kind.make_fragment(pa.py_buffer(file.read()))
    file.check_size(2 * stored.count_rows() * len(stored.physical_schema))
    batches, size = [], 0
    for batch in stored.to_batches(batch_size=2**14, batch_readahead=0):
        batches.append(batch)
        file.check_size((size := size + batch.nbytes) // 4)
    frame = pa.Table.from_batches(batches, stored.physical_schema).to_pandas(date_as_object=False)
    named = [name for name in frame.index.names if name is not None and name not in frame.columns]
    return from_frame(frame.reset_index(named) if named else frame, file.shown, format)


def read_json_lines(file: DataFile, spec: DataSpec, wanted: Wanted) -> RawTable:
    text = TextFile(file, spec.encoding, wanted.like.get("encoding"))
    try:
        frame = pd.read_json(
            io.BytesIO(text.content), lines=True, dtype=False, convert_axes=False, precise_float=True
        )
    except (ValueError, TypeError, AttributeError) as error:
        hint = 'each line is one object, such as {"age": 41, "city": "Oslo"}'
        raise refusal(f"this is not JSON Lines: {error}", hint, Place(file.shown)) from None
    return from_frame(frame, file.shown, "jsonl")
