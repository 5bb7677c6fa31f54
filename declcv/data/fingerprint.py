"""A hash of what a model sees of the data."""

import hashlib
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from declcv.data.cells import as_cells
from declcv.data.names import fold


def fingerprint(
    features: Mapping[str, pd.Series], kinds: Mapping[str, str], roles: Mapping[str, np.ndarray | None]
) -> str:
    """Covers values, dtypes and kinds, and names as far as they differ by more than their spelling."""
    digest = hashlib.sha256()
    folded = [fold(name) for name in features]
    names = folded if len(set(folded)) == len(folded) else list(features)
    labelled = [((name, kinds[key]), features[key]) for name, key in zip(names, features, strict=True)]
    labelled += [((role, ""), pd.Series(v, copy=False)) for role, v in roles.items() if v is not None]
    for label, values in labelled:
        digest.update(repr((*label, len(values))).encode())
        for part in _content(values):
            digest.update(part)
    return digest.hexdigest()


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
        if dtype.kind == "f" and (gaps := np.isnan(array)).any():
            array = np.where(gaps, dtype.type(np.nan), array)  # NaN has many bit patterns
        yield dtype.name.encode()
        yield array
    else:
        cells = as_cells(values).cast(pa.large_string())
        yield dtype.name.encode()
        yield np.ascontiguousarray(pc.binary_length(cells).fill_null(-1))
        for chunk in getattr(cells, "chunks", [cells]):
            chunk = chunk.drop_null()
            if len(chunk):
                _, offsets, text = chunk.buffers()
                ends = np.frombuffer(offsets, np.int64)
                yield text[int(ends[chunk.offset]) : int(ends[chunk.offset + len(chunk)])]
