"""Opens whatever holds the data: a DataFrame, a built-in set or a file."""

import os
import zlib
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa

from declcv.data.names import Names, unnamed
from declcv.data.read.delimited import read_delimited
from declcv.data.read.source import RawTable, Wanted, refusal
from declcv.data.read.workbook import read_workbook
from declcv.errors import DataError, Place, Problem, closest, suggest
from declcv.spec.models.data import DataSpec

_PATH = ("data", "path")


def open_source(spec: DataSpec, folder: Path, frame: Any, wanted: Wanted) -> RawTable:
    if frame is not None:
        return _from_frame(_as_pandas(frame), "DataFrame", {"format": "dataframe"}, first_row=0)
    if spec.builtin is not None:
        from sklearn import datasets

        bundled = getattr(datasets, f"load_{spec.builtin}")(as_frame=True).frame
        return _from_frame(bundled, spec.builtin, {"format": "builtin"}, first_row=0)
    if spec.path is None:
        hint = "give data.path or data.builtin, or pass a DataFrame from Python"
        raise DataError(Problem("the spec names no data", hint, ("data",)))
    path = folder / os.path.expanduser(spec.path)
    file = _shown(path)
    try:
        path = _existing(path, file).absolute()
        suffix = path.suffix.lower()
        if suffix in (".parquet", ".pq"):
            return _from_frame(_read_parquet(path), file, {"format": "parquet"}, first_row=1)
        read = read_workbook if suffix in (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods") else read_delimited
        return read(path, file, spec, wanted)
    except (OSError, EOFError, zlib.error, pa.ArrowException) as error:
        reason = getattr(error, "strerror", None) or error
        raise DataError(Problem(f"can't read {file}: {reason}", key=_PATH)) from None


def _shown(path: Path) -> str:
    """The path as the user would type it from the working directory."""
    return str(path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path)


def _existing(path: Path, file: str) -> Path:
    if path.is_file():
        return path
    if path.exists():
        raise DataError(Problem(f"{file} is not a file", "name a CSV, TSV, Parquet or xlsx file", _PATH))
    siblings = sorted(item.name for item in path.parent.iterdir()) if path.parent.is_dir() else []
    alike = Names(siblings)(path.name)
    if alike and not alike.isascii():  # systems differ in how they store accents
        return path.with_name(alike)
    hint = suggest(path.name, siblings) if closest(path.name, siblings) else None
    hint = hint or f"looked in {path.absolute().parent}"
    raise DataError(Problem(f"there is no file {file}", hint, _PATH))


def _read_parquet(path: Path) -> pd.DataFrame:
    from pyarrow import parquet

    with path.open("rb") as stream:
        frame = parquet.ParquetFile(stream).read().to_pandas(date_as_object=False)
    named = [name for name in frame.index.names if name is not None and name not in frame.columns]
    return frame.reset_index(named) if named else frame


def _as_pandas(frame: Any) -> pd.DataFrame:
    if isinstance(frame, pd.DataFrame):
        return frame
    if hasattr(frame, "columns") and hasattr(frame, "to_pandas"):
        return frame.to_pandas()
    message = f"the data must be a pandas or Polars DataFrame, not {type(frame).__name__}"
    raise refusal(message, "wrap an array as pandas.DataFrame(array)", Place("data"))


def _from_frame(frame: pd.DataFrame, file: str, reading: dict[str, Any], first_row: int) -> RawTable:
    names = [str(name) if str(name).strip() else unnamed(i) for i, name in enumerate(frame.columns)]
    frame = frame.reset_index(drop=True).set_axis(range(len(names)), axis=1)
    columns = [values for _, values in frame.items()]
    return RawTable(file, names, columns, partial(_place, file, first_row), reading, frame=frame)


def _place(file: str, first_row: int, row: int, column: int) -> Place:
    return Place(file if row < 0 else f"{file}, row {row + first_row}")
