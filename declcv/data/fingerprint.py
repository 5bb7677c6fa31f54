"""Hashes of the data: one for the report, and a stricter one for the cache."""

import hashlib
import pickle
import uuid
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import numpy as np
import pandas as pd
import pyarrow.compute as pc

from declcv.data.names import normal_form
from declcv.data.read.raw_table import map_columns
from declcv.data.types.cells import as_cells, chunks_of, content
from declcv.data.types.precision import unmasked


def fingerprint(features: Mapping[str, pd.Series], kinds: Mapping[str, str], roles: Mapping[str, Any]) -> str:
    """A hash of the features and roles for the report, which is the same for any format of one table.

    It covers values, dtypes and kinds, and names as far as they differ by more than their spelling.
    """
    folded = [normal_form(name) for name in features]
    names = folded if len(set(folded)) == len(folded) else list(features)
    present = {role: pd.Series(values, copy=False) for role, values in roles.items() if values is not None}
    columns = [*features.values(), *present.values()]
    rows = len(columns[0])
    layout = repr((names, list(kinds.values()), list(present), rows))
    digests = map_columns(lambda values: _digest(_content(values)), columns, rows)
    return _digest([layout.encode(), *digests]).hex()


def exact_key(fingerprint: str, X: pd.DataFrame) -> str:
    """A hash for the cache, of the fingerprint and all else in `X` that a step can see.

    That is the names as they are spelled, the exact dtypes, and any Python objects.
    """
    dtypes = X.dtypes.tolist()
    parts = [fingerprint.encode(), repr((X.columns.tolist(), dtypes)).encode()]
    for at, dtype in enumerate(dtypes):
        if dtype.kind in "OMm" and not isinstance(dtype, pd.StringDtype):
            values = dtype.categories if isinstance(dtype, pd.CategoricalDtype) else X.iloc[:, at]
            try:
                parts.append(pickle.dumps(np.asarray(values.values)))
            except (pickle.PicklingError, AttributeError, TypeError):
                parts.append(uuid.uuid4().bytes)  # Cells that can't be compared match no earlier run.
    return _digest(parts).hex()


def _digest(parts: Iterable[Any]) -> bytes:
    """The SHA-256 of some buffers, one after the other."""
    digest = hashlib.sha256()
    for part in parts:
        digest.update(part)
    return digest.digest()


def _content(values: pd.Series) -> Iterator[Any]:
    """A column's type and values as buffers to hash, which don't depend on how pandas holds them."""
    if isinstance(values.dtype, pd.SparseDtype) and values.dtype.kind in "iuf":
        yield f"sparse {values.dtype} {values.array.npoints}".encode()
        yield from map(
            np.ascontiguousarray, (values.array.sp_index.to_int_index().indices, values.array.sp_values)
        )
        return
    values = unmasked(values)
    dtype = values.dtype
    if isinstance(dtype, pd.CategoricalDtype):
        yield f"category {dtype.ordered} {len(dtype.categories)}".encode()
        yield from _content(pd.Series(dtype.categories))
        yield from _content(values.cat.codes)
    elif dtype.kind in "Mm":
        yield f"{dtype.kind} {getattr(dtype, 'tz', None)}".encode()
        yield np.ascontiguousarray(values.array.as_unit("us").asi8)
    elif dtype.kind in "biuf":
        array = np.ascontiguousarray(values.to_numpy())
        if dtype.kind == "f" and (missing := np.isnan(array)).any():
            array = np.where(missing, dtype.type(np.nan), array)  # NaN has many bit patterns
        yield dtype.str.encode()
        yield array
    else:
        chunks = chunks_of(as_cells(values))
        yield b"text"
        for chunk in chunks:
            lengths = pc.binary_length(chunk)
            yield (lengths.fill_null(-1) if chunk.null_count else lengths).to_numpy().astype(np.int32)
        yield from map(content, chunks)
