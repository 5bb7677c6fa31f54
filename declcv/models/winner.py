"""Saving the winner of a run, refitted on all rows."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import skops.io
from sklearn.cluster import Birch
from sklearn.metrics.pairwise import euclidean_distances
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import FunctionTransformer

from declcv.core.fit_warnings import caught_warnings
from declcv.errors import Problem, RunError
from declcv.files import check_output, file_error, write_files
from declcv.models import trust
from declcv.models.archive import Card, is_saved_model, packed
from declcv.models.predictions import predictions, responding
from declcv.report.folder import data_files
from declcv.report.model import Report
from declcv.study.experiment import Experiment


def check_model_path(path: Path, experiment: Experiment) -> None:
    """Raise `SpecError` if saving a model at this path would replace the data, or a file that is no model."""
    if check_output(path, *data_files(experiment).values()) and not is_saved_model(path):
        message = "the model would replace this file, which is not a saved model"
        raise file_error(path, message, "choose another file with -o")


def save_model(refit: Callable[[], Any], experiment: Experiment, report: Report, path: Path) -> list[str]:
    """Refit, see that the model survives saving, and write it. Returns notes for the user."""
    target = experiment.data.target
    card = Card(
        name=report.name,
        target=report.data.target,
        features=experiment.data.schema,
        threads=experiment.spec.threads,
        versions=report.versions | {"skops": skops.__version__},
        data_hash=report.data.hash,
        metrics=[m.name for m in experiment.metrics if not m.function and not m.needs_training],
        classes=target.stored().classes,
        positive=target.positive,
        task=target.kind,
    )
    sample = experiment.data.X.iloc[:50]
    with caught_warnings() as notes:
        try:
            pipeline = refit()
            expected = predictions(responding(pipeline, sample, card.threads), target)
        except Exception as error:
            raise RunError(Problem(f"the winner can't be fitted on all rows: {error}")) from error
    try:
        content = packed(_without_birch(pipeline), card)
        types = skops.io.get_untrusted_types(data=content)
        with caught_warnings():
            loaded = skops.io.loads(content, trusted=types)
            _check_predictions(predictions(responding(loaded, sample, card.threads), target), expected)
    except Exception as error:
        hint = "in Python, declcv.validate(spec).refit() gives the pipeline, to save in another way"
        raise RunError(Problem(f"skops can't save this model: {error}", hint)) from error
    write_files({path: content})
    if unknown := trust.refused(types):
        notes.append(f"`declcv predict` will need {trust.allow_options(unknown)}")
    return notes


def _check_predictions(found: pd.DataFrame, expected: pd.DataFrame) -> None:
    """Raise `ValueError` unless a pipeline that was saved and loaded predicts as it did before."""
    for name, column in expected.items():
        same = np.allclose if column.dtype.kind == "f" else np.array_equal
        if not same(column, found[name]):
            raise ValueError("it predicts differently once it is loaded again")


def _without_birch(step: Any) -> Any:
    """The step, with each `Birch` in it replaced by a function that gives the distances to its centres.

    That is all that `Birch` does as a step, and skops refuses it for the cycles in its tree.
    """
    if isinstance(step, Pipeline):
        step.steps = [(name, _without_birch(inner)) for name, inner in step.steps]
    if type(step) is Birch:
        return FunctionTransformer(euclidean_distances, kw_args={"Y": step.subcluster_centers_})
    return step
