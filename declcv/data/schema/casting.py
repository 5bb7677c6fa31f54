"""Gives a later table's column the type that its schema states. Its own cells decide nothing."""

from dataclasses import replace
from datetime import UTC, date, time, timezone
from typing import Any

import numpy as np
import pandas as pd
import pyarrow.compute as pc

from declcv.data.schema.model import ColumnSchema, category_values
from declcv.data.types import numbers
from declcv.data.types.cells import Distinct, among, as_cells, as_series, filled, matches, only, tidy, without
from declcv.data.types.column import Column, Style, flawed
from declcv.data.types.dtypes import read_column
from declcv.data.types.precision import as_doubles, long_integers, without_codes


def cast(raw: Any, column: ColumnSchema, style: Style) -> Column:
    """A `Series` or a column of text, with the training type. Cells that don't fit it give a `flaw`."""
    result = _cast_cells(raw, column, style)
    if result.flaw or column.gaps is None or not result.values.hasnans:
        return result
    # An encoder takes None and NaN for different categories, and an imputer fills only one of them.
    gap = None if column.gaps == "None" else np.nan
    return replace(result, values=result.values.astype(object).mask(result.values.isna(), gap))


def _cast_cells(raw: Any, column: ColumnSchema, style: Style) -> Column:
    """The column with the training type, whatever object stands for its missing values."""
    if not style.missing and _is_well_typed(raw, column):
        return _as_it_is(raw, column)
    dtype = column.pandas_dtype
    if isinstance(dtype, pd.StringDtype):
        result = _cast_labels(raw, column, style)
    elif dtype.kind == "M":
        result = _cast_dates(raw, column, style)
    elif dtype.kind == "m":
        result = _cast_durations(raw, dtype, style)
    elif dtype.kind in "iuf":
        result = _cast_numbers(raw, dtype, style)
    else:
        result = _cast_booleans(raw, dtype, style)
    if result.flaw:
        return result
    values = result.values if column.categories is None else _as_category(result.values, raw, column)
    if column.objects:
        return _as_objects(values, raw, column)
    return replace(result, values=values, kind=column.kind)


def _is_well_typed(raw: Any, column: ColumnSchema) -> bool:
    """Whether a column has its training dtype and no new label, so that it can be used as it is."""
    if not isinstance(raw, pd.Series):
        return False
    dtype = raw.dtype
    if isinstance(dtype, pd.CategoricalDtype):
        return dtype.ordered == column.ordered and category_values(dtype).tolist() == column.categories
    if column.categories is not None:
        return False
    if dtype.kind in "biufMm":
        return dtype == column.pandas_dtype or str(dtype) == column.given
    if str(dtype) != (column.given or column.dtype):
        return False
    if column.dtype != "str":
        if column.given is None:  # A file's booleans had NaN in their gaps, where these may have None.
            return False
        # Only a DataFrame gives the pipeline Python objects, such as dates. Their dtype doesn't tell which.
        objects = pd.api.types.infer_dtype(raw)
        return objects in {"categorical": ("boolean",), "numeric": ("decimal",)}.get(column.kind, ("date",))
    if column.labels is None:
        return column.given is not None and not column.words
    return column.known_labels.has_all(as_cells(raw))


def _as_it_is(values: pd.Series, column: ColumnSchema) -> Column:
    """A column that has its training type already, unchanged, with long whole numbers kept exact."""
    may_have_long_integers = not isinstance(values.dtype, np.dtype) and column.pandas_dtype.kind in "iuf"
    return Column(values, column.kind, integers=long_integers(values) if may_have_long_integers else None)


def _flawed(raw: Any, wrong: Any, message: str, remedy: str, *, once: bool = False) -> Column:
    """A later table's column as text, with a flaw in the `wrong` rows. With `once`, only one is shown."""
    return flawed(as_cells(raw), wrong, message, remedy, once=once)


def _cast_labels(raw: Any, column: ColumnSchema, style: Style) -> Column:
    """Text, in which each label that training had is spelled as it was then."""
    distinct = Distinct(as_cells(raw))
    missing = style.missing or ()
    tidied = tidy(distinct.cells, missing)
    untidied = only(distinct.cells, ~among(tidy(distinct.cells, ()), missing))
    # The text of a training file was tidied, and that of a DataFrame was not.
    cells = untidied if column.given else tidied
    if column.known_labels:
        cells = pc.coalesce(column.known_labels.respell(untidied), cells)
    if column.words and _is_another_coding(tidied, column):
        message = "but it had words in training"
        wrong = filled(tidied)[distinct.codes]
        return _flawed(raw, wrong, message, "code it as the training data does", once=True)
    return Column(distinct.text(cells), "categorical")


def _is_another_coding(labels: Any, column: ColumnSchema) -> bool:
    """Whether the labels are all new numbers or booleans, which a model would take for unknown words."""
    labels = labels.drop_null()
    pattern = f"{numbers.ANY}|(?i:true|false)" if column.known_labels else numbers.ANY
    if not len(labels) or not matches(labels, pattern).all():
        return False
    return all(column.known_labels.find(label) is None for label in labels.to_pylist())


def _cast_numbers(raw: Any, dtype: Any, style: Style) -> Column:
    """Numbers in the training dtype. Whole numbers stay floats if there are gaps or fractions among them."""
    result = read_column(raw, "numeric", style)
    if result.flaw:
        flags = _cast_booleans(raw, np.dtype(bool), style)
        if flags.flaw:
            return result
        result = Column(flags.values.astype("float64"), "numeric")
    values = result.values
    if values.dtype in (np.float16, np.float32) and values.dtype != dtype:
        values = pd.Series(as_doubles(values))
    if dtype.kind == "f":
        # A code such as 99.9 equals the cell only once both have the training precision.
        values = without_codes(values.astype(dtype), style.missing)
    elif _fit_integers(values.to_numpy(), dtype):
        values = values.astype(dtype)
    return replace(result, values=values)


def _fit_integers(values: np.ndarray, dtype: np.dtype) -> bool:
    """Whether an integer dtype can hold the values exactly."""
    if values.dtype.kind == "f" and not (np.isfinite(values) & (values == np.trunc(values))).all():
        return False
    limits = np.iinfo(dtype)
    return limits.min <= int(values.min()) and int(values.max()) <= limits.max


def _cast_booleans(raw: Any, dtype: Any, style: Style) -> Column:
    """True and false, which Stata, SAS and SPSS store as 1 and 0. With gaps, they are Python objects."""
    distinct = Distinct(as_cells(raw))
    cells = without(tidy(distinct.cells, style.missing or ()), style.numeric_markers)
    true = matches(cells, r"(?i:true)|1([.,]0*)?")[distinct.codes]
    false = matches(cells, r"(?i:false)|0([.,]0*)?")[distinct.codes]
    present = filled(cells)[distinct.codes]
    if (wrong := present & ~true & ~false).any():
        return _flawed(raw, wrong, "which is not true or false", "correct the cell")
    if present.all():
        return Column(pd.Series(true, dtype=dtype), "categorical")
    return Column(pd.Series(true, dtype=object).where(present), "categorical")


def _cast_dates(raw: Any, column: ColumnSchema, style: Style) -> Column:
    """Dates in the training zone and resolution. If only one table has a zone, the clock stays as written."""
    dates = read_column(raw, "datetime", style)
    if dates.flaw:
        return dates
    if dates.values.isna().all():
        return Column(pd.Series(pd.NaT, dates.values.index, column.pandas_dtype), "datetime")
    if dates.values.dtype.kind != "M":
        return _flawed(raw, dates.values.notna(), "which is not a date", "correct the cell")
    zone = getattr(column.pandas_dtype, "tz", None)
    if dates.values.dt.tz is not None:
        dates = _without_zone(dates) if zone is None else _in_zone(dates, column)
    elif zone is not None:
        dates = _with_zone(dates, raw, column)
    if dates.flaw:
        return dates
    resolution = np.datetime_data(column.pandas_dtype.base)[0]
    try:
        return replace(dates, values=dates.values.dt.as_unit(resolution))
    except pd.errors.OutOfBoundsDatetime:  # Nanoseconds reach only from 1677 to 2262.
        return dates


def _local_times(dates: Column) -> pd.Series:
    """What the clock showed at each of a column's zoned times."""
    return dates.values.dt.tz_localize(None) if dates.clock is None else dates.clock


def _without_zone(dates: Column) -> Column:
    """Zoned times, for a column that had local times in training."""
    note = "has a time zone, and had none in training, so its local times are used"
    return replace(dates, values=_local_times(dates), clock=None, notes=[note])


def _in_zone(dates: Column, column: ColumnSchema) -> Column:
    """Zoned times, converted to the zone of training.

    An offset such as +01:00 is no zone, since it changes with summer time. So where training had offsets,
    `hour` and the like read each time's own clock, unless one offset meets times that are given in UTC.
    """
    zone = column.pandas_dtype.tz
    had_one_offset = isinstance(zone, timezone) and zone != UTC
    is_utc = dates.clock is None and str(dates.values.dt.tz) == "UTC"
    keeps_clock = column.mixed_offsets or (had_one_offset and not is_utc)
    clock = _local_times(dates) if keeps_clock else None
    return replace(dates, values=dates.values.dt.tz_convert(zone), clock=clock)


def _with_zone(dates: Column, raw: Any, column: ColumnSchema) -> Column:
    """Local times, taken as those of the zone of training."""
    zone = column.pandas_dtype.tz
    present = dates.values.notna()
    remedy = "add each time's offset, such as +01:00"
    if column.mixed_offsets:
        message = "with no time zone, but it had several offsets from UTC in training"
        return _flawed(raw, present, message, remedy, once=True)
    values = dates.values.dt.tz_localize(zone, ambiguous="NaT", nonexistent="NaT")
    if (unclear := present & values.isna()).any():
        return _flawed(raw, unclear, f"which the clocks of {zone} skipped or showed twice", remedy)
    return replace(
        dates, values=values, notes=[f"has no time zone, so it is read in that of training, {zone}"]
    )


def _cast_durations(raw: Any, dtype: Any, style: Style) -> Column:
    """Lengths of time, such as `2 days 01:30:00`. A bare number is refused, since it has no unit."""
    if isinstance(raw, pd.Series) and raw.dtype.kind == "m":
        return Column(raw.astype(dtype), "datetime")
    cells = without(tidy(as_cells(raw), style.missing or ()), style.numeric_markers)
    with_unit = only(cells, ~matches(cells, numbers.ANY))
    values = pd.to_timedelta(as_series(with_unit), errors="coerce")
    if (wrong := filled(cells) & values.isna().to_numpy()).any():
        return _flawed(raw, wrong, "which is not a length of time", "write it as in '2 days 01:30:00'")
    return Column(values.astype(dtype), "datetime")


def _as_category(values: pd.Series, raw: Any, column: ColumnSchema) -> pd.Series:
    """The values with the training categories under their training codes, followed by any new ones."""
    known = pd.Index(column.categories, dtype=column.pandas_dtype)
    present = pd.Index(values.dropna().unique())
    unseen = present.difference(known)
    if isinstance(getattr(raw, "dtype", None), pd.CategoricalDtype) and len(unseen):
        in_order = category_values(raw.dtype).intersection(unseen, sort=False)
        unseen = in_order.append(unseen.difference(in_order))
    categories = known.append(unseen) if len(unseen) else known
    codes = categories.get_indexer(values)
    if column.category_dtype:
        known = _parse_categories(known, pd.api.types.pandas_dtype(column.category_dtype))
        categories = known.astype(object).append(unseen) if len(unseen) else known
    return pd.Series(pd.Categorical.from_codes(codes, categories, ordered=column.ordered))


def _as_objects(values: pd.Series, raw: Any, column: ColumnSchema) -> Column:
    """Python's dates or times, or periods, as a training DataFrame had. An encoder knows only those."""
    if values.dtype.kind == "M":
        return Column(values.dt.date, column.kind)
    is_category = column.categories is not None
    objects = {}
    for text in values.cat.categories if is_category else values.dropna().unique():
        try:
            objects[text] = _parse_object(text, column)
        except ValueError:
            return _flawed(raw, values == text, f"which is not a {column.objects}", "correct the cell")
    if is_category:
        return Column(values.cat.rename_categories(objects), column.kind)
    return Column(values.astype(object).map(objects).astype(column.given), column.kind)


def _parse_object(text: str, column: ColumnSchema) -> Any:
    """The date, time or period that the text spells. Raises `ValueError` if it spells none."""
    if column.objects == "period":
        return pd.Period(text, pd.api.types.pandas_dtype(column.given).freq)
    return time.fromisoformat(text) if column.objects == "time" else date.fromisoformat(text)


def _parse_categories(texts: pd.Index, dtype: Any) -> pd.Index:
    """The dates, periods, durations or intervals that pandas spells so."""
    if isinstance(dtype, pd.IntervalDtype):
        bounds = texts.str[1:-1].str.split(", ")
        left, right = (bounds.str[side].astype(dtype.subtype) for side in (0, 1))
        return pd.IntervalIndex.from_arrays(left, right, closed=dtype.closed)
    if isinstance(dtype, pd.DatetimeTZDtype):
        return pd.to_datetime(texts, format="ISO8601", utc=True).astype(dtype)
    return texts.astype(dtype)
