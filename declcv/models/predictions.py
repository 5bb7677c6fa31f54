"""Applying a fitted pipeline to new data."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import sklearn
from threadpoolctl import ThreadpoolController

from declcv.data import read_features
from declcv.engine.work import fitting
from declcv.errors import Place, Problem, SpecError
from declcv.files import reading_keys


def predictions(pipeline: Any, features: pd.DataFrame, threads: int) -> pd.DataFrame:
    """A row per row of features, with the column names of a report's `predictions.csv`."""
    with fitting(threads, sklearn.get_config(), ThreadpoolController()):
        columns = {"predicted": np.ravel(pipeline.predict(features))}
        if hasattr(pipeline, "predict_proba"):
            labels, shares = np.asarray(pipeline.classes_).tolist(), pipeline.predict_proba(features)
            columns |= {f"probability_{label}": shares[:, i] for i, label in enumerate(labels)}
    return pd.DataFrame(columns)


def predict_data(
    pipeline: Any,
    description: Mapping[str, Any],
    threads: int,
    data: Any,
    reading: Mapping[str, Any],
    keep: Sequence[str] = (),
) -> pd.DataFrame:
    """The predictions for a file or a frame, after the columns of it that `keep` names.

    `description` is what `describe_features` gave, and `reading` holds keys of a spec's `data`.
    """
    data = Path(data) if isinstance(data, str | os.PathLike) else data
    options = reading_keys(reading)
    features = read_features(description, data, **options)
    as_written = [{"name": name, "kind": "categorical", "dtype": "str"} for name in keep]
    kept = read_features({"columns": as_written, "reading": {}}, data, **options) if keep else None
    try:
        table = predictions(pipeline, features, threads)
    except Exception as error:
        raise _unusable(error, features, data) from error
    if clash := [name for name in keep if name in table]:
        raise SpecError(Problem(f"{clash[0]!r} can't be kept: the predictions have a column of this name"))
    return table if kept is None else pd.concat([kept, table], axis=1)


def _unusable(error: Exception, features: pd.DataFrame, data: Any) -> SpecError:
    reason, hint = str(error).partition("\n")[0][:300], None
    incomplete = features.columns[features.isna().any()].tolist()
    if incomplete and "nan" in reason.lower():
        names = ", ".join(map(repr, incomplete[:8]))
        hint = f"values are missing in {names}: fill them in, or fit a spec that has a SimpleImputer"
    elif "unknown categor" in reason:
        hint = "correct the cells, or fit a spec that sets the encoder's handle_unknown"
    place = Place(str(data)) if isinstance(data, Path) else None
    return SpecError(Problem(f"the model can't take this data: {reason}", hint, place=place))
