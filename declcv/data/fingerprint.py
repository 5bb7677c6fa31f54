"""A hash of what a model sees of the data."""

import hashlib
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import numpy as np
import pandas as pd
import pyarrow.compute as pc

from declcv.data.names import fold
from declcv.data.read.source import map_columns
from declcv.data.types.cells import as_cells, chunks_of, content


def fingerprint(features: Mapping[str, pd.Series], kinds: Mapping[str, str], roles: Mapping[str, Any]) -> str:
    """Covers values, dtypes and kinds, and names as far as they differ by more than their spelling."""
    folded = [fold(name) for name in features]
    names = folded if len(set(folded)) == len(folded) else list(features)
    present = {role: pd.Series(values, copy=False) for role, values in roles.items() if values is not None}
    columns = [*features.values(), *present.values()]
    layout = repr((names, list(kinds.values()), list(present), len(columns[0])))
    return _digest(
        [layout.encode(), *map_columns(lambda v: _digest(_content(v)), columns, len(columns[0]))]
    ).hex()


def _digest(parts: Iterable[Any]) -> bytes:
    digest = hashlib.sha256()
    for part in parts:
        digest.update(part)
    return digest.digest()


def _content(values: pd.Series) -> Iterator[Any]:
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
