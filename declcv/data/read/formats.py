"""Opens whatever holds the data: a DataFrame, a built-in set or a file."""

import lzma
import os
import zipfile
import zlib
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import pyarrow as pa

from declcv.data.names import Names
from declcv.data.read import statistical_file
from declcv.data.read.arff import read_arff
from declcv.data.read.arrow_file import read_arrow
from declcv.data.read.datafile import DataFile, data_file
from declcv.data.read.dataframe import as_pandas, from_frame
from declcv.data.read.delimited_text import read_delimited
from declcv.data.read.json_lines import read_json_lines
from declcv.data.read.raw_table import RawTable, Wanted, refusal
from declcv.data.read.workbook import read_workbook
from declcv.errors import DataError, Key, Place, Problem, closest, suggest
from declcv.spec.models.data import DataSpec

_READERS: dict[str, Callable[[DataFile, DataSpec, Wanted], RawTable]] = {
    **dict.fromkeys((".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"), read_workbook),
    **dict.fromkeys((".parquet", ".pq"), partial(read_arrow, "parquet")),
    **dict.fromkeys((".feather", ".arrow", ".ipc"), partial(read_arrow, "feather")),
    **dict.fromkeys((".jsonl", ".ndjson"), read_json_lines),
    **dict.fromkeys(statistical_file.READERS, statistical_file.read_statistical_file),
    ".arff": read_arff,
}
"""A file with any other suffix is delimited text."""

_SAVE = "save the table as CSV or Parquet"
_UNSUPPORTED = {
    ("R's own format", "save the table with write.csv"): ".rds .rda .rdata",
    ("JSON", f"{_SAVE}, or as .jsonl with one object on each line"): ".json .geojson",
    ("a pickle", _SAVE): ".pkl .pickle .joblib",
    ("HDF5 or NetCDF", _SAVE): ".h5 .hdf .hdf5 .h5ad .nc",
    ("MATLAB's format", _SAVE): ".mat",
    ("NumPy's format", f"{_SAVE}, or pass data=(X, y) from Python"): ".npy .npz",
    ("the LIBSVM format", "pass data=sklearn.datasets.load_svmlight_file(path) from Python"): ".libsvm .svm",
    ("a database", _SAVE): ".db .sqlite .sqlite3 .duckdb .mdb .accdb .dbf",
    ("ORC or Avro", _SAVE): ".orc .avro",
    ("XML or HTML", _SAVE): ".xml .html .htm",
    ("a document", _SAVE): ".pdf .doc .docx .odt .numbers",
    ("this kind of archive", "unpack it, and name the table"): ".tar .tgz .7z .rar .zst .z .zip .gz .bz2 .xz",
}
"""For the name of each format that can't be read, and the remedy, the suffixes that it goes by."""
_DAMAGE = (OSError, EOFError, NotImplementedError, zlib.error, lzma.LZMAError, zipfile.BadZipFile)
"""What the standard library raises for a file that is unreadable, cut short or wrongly packed."""


def open_source(spec: DataSpec, folder: Path, frame: Any, wanted: Wanted) -> RawTable:
    """The `frame` if there is one, or else the data that the spec names, whose path starts at `folder`."""
    if frame is not None:
        return from_frame(as_pandas(frame), "DataFrame", "dataframe", first_row=0)
    if spec.builtin is not None:
        from sklearn import datasets

        bundled = getattr(datasets, f"load_{spec.builtin}")(as_frame=True).frame
        return from_frame(bundled, spec.builtin, "builtin", first_row=0)
    if spec.path is None:
        hint = "give data.path or data.builtin, or pass a DataFrame from Python"
        raise DataError(Problem("the spec names no data", hint, ("data",)))
    path = folder / os.path.expanduser(spec.path)
    shown = str(path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path)
    try:
        file = data_file(_existing(path, shown, wanted.key).absolute(), shown)
        for (name, hint), suffixes in _UNSUPPORTED.items():
            if file.suffix in suffixes.split():
                raise refusal(f"{name} ({file.suffix}) is not supported", hint, Place(shown))
        return _READERS.get(file.suffix, read_delimited)(file, spec, wanted)
    except (*_DAMAGE, pa.ArrowException) as error:
        reason = getattr(error, "strerror", None) or error
        raise DataError(Problem(f"can't read {shown}: {reason}", key=wanted.key)) from None


def _existing(path: Path, shown: str, key: Key) -> Path:
    """The path of the file as it is spelled on disk, or an error at the spec's `key` if there is none."""
    if path.is_file():
        return path
    if path.exists():
        raise DataError(Problem(f"{shown} is not a file", "name the file that holds the table", key))
    siblings = sorted(item.name for item in path.parent.iterdir()) if path.parent.is_dir() else []
    alike = Names(siblings)(path.name)
    if alike and not alike.isascii():  # Systems differ in how they store accents.
        return path.with_name(alike)
    hint = suggest(path.name, siblings) if closest(path.name, siblings) else None
    raise DataError(Problem(f"there is no file {shown}", hint or f"looked in {path.absolute().parent}", key))
