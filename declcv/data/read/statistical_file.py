"""Reads the files of Stata, SAS and SPSS, with their value labels and missing codes."""

import io
from typing import Any

import pandas as pd

from declcv.data.read.datafile import DataFile
from declcv.data.read.dataframe import from_frame
from declcv.data.read.epochs import as_times
from declcv.data.read.raw_table import RawTable, Wanted, refusal
from declcv.data.types.cells import as_cells, as_series, tidy
from declcv.data.types.numbers import EXACT_BELOW
from declcv.data.types.precision import as_doubles, nullable_integers
from declcv.errors import Place
from declcv.spec.models.data import DataSpec

READERS = {
    ".dta": ("Stata", "read_dta"),
    ".sas7bdat": ("SAS", "read_sas7bdat"),
    ".xpt": ("SAS", "read_xport"),
    ".sav": ("SPSS", "read_sav"),
    ".zsav": ("SPSS", "read_sav"),
    ".por": ("SPSS", "read_por"),
}
"""For each suffix, the program that writes such files and pyreadstat's function that reads them."""


def read_statistical_file(file: DataFile, spec: DataSpec, wanted: Wanted) -> RawTable:
    """The file's columns as codes, with their labels in `value_labels`.

    The codes that a file declares missing, such as Stata's `.a`, are made so by pyreadstat.
    """
    program = READERS[file.suffix][0]
    frame, metadata = _read(file, spec.encoding)
    columns = {}
    value_labels = {}
    for name, values in frame.items():
        stored_as = metadata.readstat_variable_types[name]
        display_format = metadata.original_variable_types.get(name)
        times = None if stored_as == "string" else as_times(values, program, display_format)
        if times is not None:
            columns[name] = times
            continue
        columns[name] = _as_exported(values, stored_as, has_integers=program == "Stata")
        if labels := metadata.variable_value_labels.get(name):
            value_labels[name] = labels
    table = from_frame(pd.DataFrame(columns, copy=False), file.shown, program.lower())
    table.value_labels = value_labels
    return table


def _read(file: DataFile, encoding: str) -> tuple[pd.DataFrame, Any]:
    """pyreadstat's frame, with dates still as numbers, and its metadata."""
    import pyreadstat

    program, function = READERS[file.suffix]
    read = getattr(pyreadstat, function)
    content = file.read()
    options = {"encoding": encoding} if encoding != "utf-8" and function != "read_por" else {}
    try:
        metadata = read(io.BytesIO(content), metadataonly=True, **options)[1]
        file.check_size(2 * (metadata.number_rows or 0) * metadata.number_columns)
        return read(io.BytesIO(content), disable_datetime_conversion=True, **options)
    except (pyreadstat.ReadstatError, pyreadstat.PyreadstatError, ValueError, OverflowError) as error:
        hint = "if it is one, its text may need data.encoding, such as cp1252"
        raise refusal(f"can't read this as a file of {program}: {error}", hint, Place(file.shown)) from None


def _as_exported(values: pd.Series, stored_as: str, *, has_integers: bool) -> pd.Series:
    """The values as the program would export them. SAS and SPSS store whole numbers as floats."""
    if stored_as == "string":
        return as_series(tidy(as_cells(values), ()))
    if values.dtype == object and not values.count():
        return values.astype("Int64")
    if values.dtype.kind != "f":
        return nullable_integers(values)
    if stored_as == "float":
        return pd.Series(as_doubles(values.astype("float32")))
    present = values.dropna()
    is_whole = (present % 1 == 0) & (present.abs() < EXACT_BELOW)
    return values.astype("Int64") if is_whole.all() and not has_integers else values
