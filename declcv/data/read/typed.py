"""Reads the formats whose columns come with types, and DataFrames."""

import json
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from declcv.data.names import unnamed
from declcv.data.read.datafile import DataFile
from declcv.data.read.source import RawTable, Wanted, refusal
from declcv.data.read.textfile import TextFile
from declcv.data.types.numbers import EXACT_BELOW
from declcv.data.types.precision import long_integers, nullable_integers
from declcv.errors import Place
from declcv.spec.models.data import DataSpec


def from_frame(frame: pd.DataFrame, shown: str, format: str, first_row: int = 1) -> RawTable:
    """A frame as a raw table. Messages call it `shown`, and count its rows from `first_row`."""
    names = [str(name) if str(name).strip() else unnamed(i) for i, name in enumerate(frame.columns)]
    frame = frame.reset_index(drop=True).set_axis(range(len(names)), axis=1)
    columns = [values for _, values in frame.items()]
    return RawTable(shown, names, columns, partial(_place, shown, first_row), {"format": format}, frame=frame)


def _place(file: str, first_row: int, row: int, column: int) -> Place:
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


def read_arrow(format: str, file: DataFile, spec: DataSpec, wanted: Wanted) -> RawTable:
    """Parquet or Feather. A cell counts as the two bytes that it would take in a CSV file, at least."""
    from pyarrow import dataset

    file_format = dataset.ParquetFileFormat() if format == "parquet" else dataset.IpcFileFormat()
    stored = file_format.make_fragment(pa.py_buffer(file.read()))
    file.check_size(2 * stored.count_rows() * len(stored.physical_schema))
    batches = []
    size = 0
    for batch in stored.to_batches(batch_size=2**14, batch_readahead=0):
        batches.append(batch)
        size += batch.nbytes
        file.check_size(size // 4)
    frame = _to_pandas(pa.Table.from_batches(batches, stored.physical_schema))
    named = [name for name in frame.index.names if name is not None and name not in frame.columns]
    return from_frame(frame.reset_index(named) if named else frame, file.shown, format)


def _to_pandas(table: pa.Table) -> pd.DataFrame:
    """The table as a frame, in which whole numbers beside a null are nullable integers and not floats."""
    with_nulls = {column.type for column in table.columns if column.null_count}
    nullable = {
        integer: pd.array(np.empty(0, integer.to_pandas_dtype())).dtype
        for integer in filter(pa.types.is_integer, with_nulls)
    }
    return table.to_pandas(date_as_object=False, types_mapper=nullable.get)


def read_json_lines(file: DataFile, spec: DataSpec, wanted: Wanted) -> RawTable:
    """One object on each line. pandas' own reader would make floats of whole numbers beside a null."""
    text = TextFile(file, spec.encoding, wanted.like.get("encoding"))
    lines = enumerate(text.lines(), 1)
    rows = [_json_object(line, Place(file.shown, number)) for number, line in lines if line.strip()]
    objects = pd.DataFrame(rows, dtype=object)
    columns = {name: nullable_integers(values).infer_objects() for name, values in objects.items()}
    return from_frame(pd.DataFrame(columns, copy=False), file.shown, "jsonl")


def _json_object(line: str, place: Place) -> dict[str, Any]:
    hint = 'each line is one object, such as {"age": 41, "city": "Oslo"}'
    try:
        row = json.loads(line, strict=False)
    except (ValueError, RecursionError) as error:
        raise refusal(f"this is not JSON Lines: {getattr(error, 'msg', error)}", hint, place) from None
    if not isinstance(row, dict):
        raise refusal("this is not JSON Lines: the line holds no object", hint, place)
    return row
