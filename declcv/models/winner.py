"""Saving the winner of a run, refitted on all rows."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import skops.io
from sklearn.cluster import Birch
from sklearn.metrics.pairwise import euclidean_distances
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import FunctionTransformer

from declcv.core.fit_warnings import caught_warnings, quietly
from declcv.errors import Problem, RunError
from declcv.files import check_output, file_error, write_files
from declcv.models import trust
from declcv.models.archive import is_saved_model, packed
from declcv.models.card import Card
from declcv.models.model import Model
from declcv.models.output import refuse_other_formats
from declcv.models.probes import difference, make_probes, outputs_of
from declcv.report.folder import data_files
from declcv.report.model import Report
from declcv.study.experiment import Experiment


def check_model_path(path: Path, experiment: Experiment) -> None:
    """Raise `SpecError` if saving a model here would replace anything but a model, or misname its format."""
    if check_output(path, *data_files(experiment).values()) and not is_saved_model(path):
        message = "the model would replace this file, which is not a saved model"
        raise file_error(path, message, "choose another file with -o")
    refuse_other_formats(path, (".skops", ".zip"), "end the name with .skops")


def save_model(refit: Callable[[], Any], experiment: Experiment, report: Report, path: Path) -> list[str]:
    """Refit, see that the model survives saving, and write it with its probes. Returns notes for the user."""
    card = Card.of(experiment, report)
    card = card.model_copy(update={"versions": card.versions | {"skops": skops.__version__}})
    sample = experiment.data.X.iloc[:50]
    with caught_warnings() as notes:
        try:
            model = Model(refit(), card, experiment.data.target)
            expected = outputs_of(model, sample)
        except Exception as error:
            raise RunError(Problem(f"the winner can't be fitted on all rows: {error}")) from error
    try:
        probes = make_probes(model, experiment.data.X)
    except Exception as error:
        probes = None
        notes.append(
            f"the model won't outlive a minor release of scikit-learn, for want of probe rows: {error}"
        )
    try:
        content = packed(_without_birch(model.pipeline), card, probes)
        types = skops.io.get_untrusted_types(data=content)
        with quietly():
            loaded = Model(skops.io.loads(content, trusted=types), card, model.target)
        if difference(outputs_of(loaded, sample), expected):
            raise ValueError("it predicts differently once it is loaded again")
    except Exception as error:
        hint = "in Python, declcv.validate(spec).refit() gives the pipeline, to save in another way"
        raise RunError(Problem(f"skops can't save this model: {error}", hint)) from error
    write_files({path: content})
    if unknown := trust.refused(types):
        notes.append(f"`declcv predict` will need {trust.allow_options(unknown)}")
    return notes


def _without_birch(step: Any) -> Any:
    """The step, with each `Birch` in it replaced by a function that gives the distances to its centres.

    That is all that `Birch` does as a step, and skops refuses it for the cycles in its tree. Pipelines are
    changed in place, so those of a blend's members and inside a post-processor's wrapper need only a visit.
    """
    if isinstance(step, Pipeline):
        step.steps = [(name, _without_birch(inner)) for name, inner in step.steps]
    for inner in [getattr(step, "estimator_", None), *getattr(step, "named_estimators_", {}).values()]:
        if inner is not None:
            _without_birch(inner)
    if type(step) is Birch and hasattr(step, "subcluster_centers_"):
        return FunctionTransformer(euclidean_distances, kw_args={"Y": step.subcluster_centers_})
    return step
