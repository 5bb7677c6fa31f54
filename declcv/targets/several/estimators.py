"""Which estimators take several targets, and the wrapper that fits any other model once for each."""

from contextlib import suppress

from sklearn.base import is_classifier
from sklearn.feature_selection import chi2
from sklearn.multioutput import MultiOutputClassifier, MultiOutputRegressor
from sklearn.utils import get_tags

from declcv.core.recipe import LIBRARIES, Recipe, defaults_of, package_of
from declcv.errors import Key, Problem
from declcv.spec.compile.placement import task_of

_WRAPPERS = {"classification": MultiOutputClassifier, "regression": MultiOutputRegressor}
_UNTAGGED = ("sklearn.MLPRegressor", "sklearn.BaggingRegressor")
"""These take several targets, although their tags deny it."""
_AS_INNER_MODEL = (
    "sklearn.BaggingRegressor",
    "sklearn.RANSACRegressor",
    "sklearn.RFE",
    "sklearn.RFECV",
    "sklearn.SelectFromModel",
    "sklearn.SequentialFeatureSelector",
)
"""These take several targets just if their `estimator` does."""


def for_several(model: Recipe) -> Recipe:
    """The model itself if it takes several targets, or else a wrapper that fits it to each."""
    wrapper = _WRAPPERS.get(task_of(model) or "")
    return model if wrapper is None or takes_several(model) else Recipe(wrapper, {"estimator": model})


def takes_several(model: Recipe) -> bool:
    """Whether one fit of the model takes a column for each target. One that doesn't say is taken not to."""
    model = model.chain[-1]
    if model.label in _AS_INNER_MODEL and isinstance(model["estimator"], Recipe):
        return takes_several(model["estimator"])
    if model.label in _UNTAGGED:
        return True
    with suppress(Exception):  # Broken arguments are reported where they stand.
        estimator = model.build()
        tags = get_tags(estimator)
        return tags.target_tags.multi_output or (
            is_classifier(estimator) and tags.classifier_tags.multi_label
        )
    return False


def step_problem(step: Recipe, key: Key, model_task: str) -> Problem | None:
    """The problem of a library's preprocessing step that reads the target, and can read only one."""
    if package_of(step.cls) not in LIBRARIES or not _reads_one_target(step, model_task):
        return None
    wrapped = f"{{use: {_WRAPPERS[model_task].__name__}, with: {{estimator: {{steps: [STEP, MODEL]}}}}}}"
    hint = f"remove it, or fit it for each target, with the model {wrapped}"
    return Problem(f"{step.cls.__name__} reads one target, and there are several", hint, key)


def _reads_one_target(step: Recipe, model_task: str) -> bool:
    """Whether a step's `fit` reads `y`, and would refuse one with several columns."""
    if step.is_sampler:
        return step.label != "imblearn.FunctionSampler"
    if step.label in _AS_INNER_MODEL:
        return isinstance(step["estimator"], Recipe) and not takes_several(step["estimator"])
    if "score_func" in defaults_of(step.cls):
        function = getattr(step["score_func"], "function", step["score_func"])
        return package_of(function) == "sklearn" and not (function is chi2 and model_task == "classification")
    with suppress(Exception):  # Broken arguments are reported where they stand.
        target_tags = get_tags(step.build()).target_tags
        return target_tags.required and not target_tags.multi_output
    return False
