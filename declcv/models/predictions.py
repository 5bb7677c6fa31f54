"""Applying a saved model to a file."""

import sys
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import sklearn
from threadpoolctl import ThreadpoolController

from declcv.core.fit_warnings import caught_warnings
from declcv.data import read_features
from declcv.engine.cache.provenance import versions
from declcv.engine.work import fitting
from declcv.errors import Problem, SpecError
from declcv.files import check_output, file_error, in_terms_of_options, reading_keys
from declcv.models.archive import Card, is_saved_model, load_model


def check_predictions_path(path: Path, *inputs: Path) -> None:
    if check_output(path, *inputs) and is_saved_model(path):
        raise file_error(
            path, "the predictions would replace this saved model", "choose another file with -o"
        )


def predictions(pipeline: Any, features: pd.DataFrame, threads: int) -> pd.DataFrame:
    """A row per row of features, with the column names of a report's `predictions.csv`."""
    with fitting(threads, sklearn.get_config(), ThreadpoolController()):
        columns = {"predicted": np.ravel(pipeline.predict(features))}
        if hasattr(pipeline, "predict_proba"):
            labels, shares = np.asarray(pipeline.classes_).tolist(), pipeline.predict_proba(features)
            columns |= {f"probability_{label}": shares[:, i] for i, label in enumerate(labels)}
    return pd.DataFrame(columns)


def predict_file(
    model: Path, data: Path, reading: Mapping[str, Any], keep: Sequence[str] = (), allow: Sequence[str] = ()
) -> tuple[pd.DataFrame, list[str]]:
    """The predictions, after the columns of the data that `keep` names, and notes for the user."""
    pipeline, card = load_model(model, allow)
    with in_terms_of_options():
        options = reading_keys(reading)
        features = read_features(card.features.model_dump(), data, **options)
        as_written = [{"name": name, "kind": "categorical", "dtype": "str"} for name in keep]
        kept = read_features({"columns": as_written, "reading": {}}, data, **options) if keep else None
    with caught_warnings() as notes:
        try:
            table = predictions(pipeline, features, card.threads)
        except Exception as error:
            raise _unusable(error, features, data) from error
    if kept is not None:
        if clash := [name for name in keep if name in table]:
            raise SpecError(Problem(f"--keep {clash[0]}: the predictions have a column of this name"))
        table = pd.concat([kept, table], axis=1)
    return table, [*_other_libraries(card), *notes]


def _unusable(error: Exception, features: pd.DataFrame, data: Path) -> SpecError:
    reason, hint = str(error).partition("\n")[0][:300], None
    gaps = features.columns[features.isna().any()].tolist()
    if gaps and "nan" in reason.lower():
        names = ", ".join(map(repr, gaps[:8]))
        hint = f"values are missing in {names}: fill them in, or fit a spec that has a SimpleImputer"
    elif "unknown categor" in reason:
        hint = "correct the cells, or fit a spec that sets the encoder's handle_unknown"
    return file_error(data, f"the model can't take this data: {reason}", hint)


def _other_libraries(card: Card) -> list[str]:
    installed = versions(name for name in ("imblearn", "lightgbm", "xgboost") if name in sys.modules)
    return [
        f"the model was saved with {name} {card.versions[name]}, and this is {version}"
        for name, version in installed.items()
        if name != "python" and card.versions.get(name, version) != version
    ]
