"""Reads the files of Stata, SAS and SPSS, with their value labels and missing codes."""

import io
from collections.abc import Collection
from typing import Any

import pandas as pd

from declcv.data.names import Names
from declcv.data.read.datafile import DataFile
from declcv.data.read.source import RawTable, Wanted, refusal
from declcv.data.read.typed import from_frame
from declcv.data.types.cells import as_cells, as_series, tidy, without
from declcv.data.types.inference import without_codes
from declcv.errors import Place
from declcv.phrases import listed
from declcv.spec.models.data import DataSpec

READERS = {
    ".dta": ("Stata", "read_dta"),
    ".sas7bdat": ("SAS", "read_sas7bdat"),
    ".xpt": ("SAS", "read_xport"),
    ".sav": ("SPSS", "read_sav"),
    ".zsav": ("SPSS", "read_sav"),
    ".por": ("SPSS", "read_por"),
}


def read_labelled(file: DataFile, spec: DataSpec, wanted: Wanted) -> RawTable:
    """The codes that a file declares missing, such as Stata's `.a`, are made so by pyreadstat."""
    import pyreadstat

    program, function = READERS[file.suffix]
    read, content = getattr(pyreadstat, function), file.read()
    given = {"encoding": spec.encoding} if spec.encoding != "utf-8" and function != "read_por" else {}
    try:
        meta = read(io.BytesIO(content), metadataonly=True, **given)[1]
        file.check_size(2 * (meta.number_rows or 0) * meta.number_columns)
        frame, meta = read(io.BytesIO(content), dates_as_pandas_datetime=True, **given)
    except (pyreadstat.ReadstatError, pyreadstat.PyreadstatError, ValueError, OverflowError) as error:
        hint = "if it is one, its text may need data.encoding, such as cp1252"
        raise refusal(f"can't read this as a file of {program}: {error}", hint, Place(file.shown)) from None
    matched, notes, columns = Names(frame.columns), [], {}
    own_codes = {matched(typed): codes for typed, codes in spec.missing_by_column.items()}
    for name, values in frame.items():
        values = _as_in_text(values, meta.readstat_variable_types[name], has_integers=program == "Stata")
        if labels := meta.variable_value_labels.get(name):
            values = _less_codes(values, own_codes.get(name, spec.missing_elsewhere) or ())
            seen = set(values.dropna().unique())
            if seen <= labels.keys():
                values = values.astype(object).map(labels).astype("str")
            elif named := [f"{code} is {label!r}" for code, label in labels.items() if code in seen]:
                notes.append(
                    f"column {name!r} keeps its codes, as only some have labels ({listed(named, 4)}); "
                    "data.missing can make them missing"
                )
        columns[name] = values
    table = from_frame(pd.DataFrame(columns, copy=False), file.shown, program.lower())
    table.notes += notes
    return table


def _as_in_text(values: pd.Series, stored: str, *, has_integers: bool) -> pd.Series:
    """The values as the program would export them. SAS and SPSS store whole numbers as floats."""
    if stored == "string":
        return as_series(tidy(as_cells(values), ()))
    if values.dtype == object and pd.api.types.infer_dtype(values) in ("integer", "integer-na", "empty"):
        return values.astype("Int64")
    if values.dtype.kind != "f":
        return values
    if stored == "float":  # Its shortest spelling gives 0.1, where a plain cast gives 0.10000000149.
        return pd.Series(as_cells(values.astype("float32")).cast("float64").to_numpy(zero_copy_only=False))
    known = values.dropna()
    return (
        values.astype("Int64")
        if not has_integers and ((known % 1 == 0) & (known.abs() < 2**53)).all()
        else values
    )


def _less_codes(values: pd.Series, codes: Collection[str]) -> Any:
    is_text = isinstance(values.dtype, pd.StringDtype)
    return as_series(without(as_cells(values), codes)) if is_text else without_codes(values, codes)
