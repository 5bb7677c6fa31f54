"""Reads Parquet and Feather, the file formats of Arrow."""

import numpy as np
import pandas as pd
import pyarrow as pa

from declcv.data.read.datafile import DataFile
from declcv.data.read.dataframe import from_frame
from declcv.data.read.raw_table import RawTable, Wanted
from declcv.spec.models.data import DataSpec


def read_arrow(format: str, file: DataFile, spec: DataSpec, wanted: Wanted) -> RawTable:
    """A Parquet or Feather file, in which a named index becomes a column.

    For the limit on the unpacked size, a cell counts as at least the two bytes that it takes in a CSV file.
    """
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
