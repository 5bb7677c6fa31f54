"""Whether each estimator can do the job that its place in a pipeline gives it."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress

from sklearn.utils import Tags, get_tags

from declcv.core.columns import DROP
from declcv.core.recipe import Recipe, package_of
from declcv.core.responses import SURVIVAL
from declcv.core.target import Target
from declcv.errors import Key, Problem
from declcv.spec.compile.builder import BROKEN, VECTORIZERS, Built

_TASKS = {"classifier": "classification", "regressor": "regression"}
TASKS = (*_TASKS.values(), "survival")
"""What a model can be for."""
_CROSS_DECOMPOSITIONS = {f"sklearn.{name}" for name in ("CCA", "PLSCanonical", "PLSRegression", "PLSSVD")}


def task_of(pipeline: Built) -> str | None:
    """What a pipeline's model is for: "classification", "regression" or "survival". `None` if no model."""
    model = _leaves(pipeline)[-1]
    if not isinstance(model, Recipe):
        return None
    bases = {base.__name__.lower() for base in model.cls.__mro__}
    # Survival models have no tag of their own, and some inherit a regressor's or a classifier's.
    if "survivalanalysismixin" in bases or (
        package_of(model.cls) != "sklearn" and hasattr(model.cls, SURVIVAL)
    ):
        return "survival"
    if tags := _tags(model):
        return _TASKS.get(tags.estimator_type or "")
    return next((task for kind, task in _TASKS.items() if f"{kind}mixin" in bases), None)


def model_problem(pipeline: Recipe, task: str | None, key: Key, several_targets: bool) -> Problem | None:
    """What keeps the pipeline's last step from being a model for the spec's task."""
    model = _leaves(pipeline)[-1]
    model_task = task_of(pipeline)
    name = model.cls.__name__ if isinstance(model, Recipe) else model
    if model_task is None and model != BROKEN:
        return Problem(
            f"{name} is neither a classifier nor a regressor", "preprocessing goes under 'pipeline'", key
        )
    if model_task is not None and model_task != task:
        return Problem(f"{name} is for {model_task}, but another model is for {task}", None, key)
    tags = _tags(model) if isinstance(model, Recipe) else None
    if tags and not (tags.target_tags.single_output or several_targets):
        hint = "choose another model, or list several columns in data.target"
        return Problem(f"{name} is for several targets at once, and the spec has one", hint, key)
    return None


def with_model(pipeline: Recipe, change: Callable[[Recipe], Recipe]) -> Recipe:
    """The pipeline with `change` applied to its model, which is the last step of any sub-pipeline."""
    if not pipeline.is_pipeline:
        return change(pipeline)
    *steps, (name, model) = pipeline["steps"]
    changed = with_model(model, change) if isinstance(model, Recipe) else model
    return pipeline if changed is model else pipeline.with_args(steps=[*steps, (name, changed)])


def step_problems(
    pipeline: Recipe, target: Target, class_keys: Mapping[str, Key], is_given: Callable[[type], bool]
) -> Iterator[Problem]:
    """What keeps the steps before the model from being preprocessing.

    A class that the caller gave as an object (`is_given`) isn't judged, since its data needn't be a table.
    """
    for step in _with_branches(_leaves(pipeline)[:-1]):
        if not is_given(step.cls) and (reason := _why_no_step(step)):
            hint = "a classifier or regressor goes under 'model'" if hasattr(step.cls, "predict") else None
            yield Problem(
                f"{step.cls.__name__} {reason}, so it can't be a pipeline step", hint, class_keys[step.label]
            )
        elif problem := target.step_problem(step, class_keys.get(step.label, ("pipeline",))):
            yield problem
    if DROP in _leaves(pipeline)[:-1]:
        yield Problem(
            "drop leaves out a branch or a member, not a step", "use passthrough", ("pipeline",), True
        )
    nested = any(isinstance(step, Recipe) and step.is_pipeline for _, step in pipeline["steps"][:-1])
    if nested and pipeline.label == "imblearn.Pipeline":
        message = "imbalanced-learn can't put a sub-pipeline before the model"
        yield Problem(message, "list its steps directly under 'pipeline'", ("pipeline",), on_key=True)


def _why_no_step(step: Recipe) -> str | None:
    """Why an estimator can't preprocess a table, as words that follow its name, or `None` if it can."""
    if not (hasattr(step.cls, "transform") or step.is_sampler):
        return "can't transform new rows"
    if step.label in _CROSS_DECOMPOSITIONS:
        return "returns the target along with the features"
    if step.label == "sklearn.SparseCoder":
        return "needs its dictionary as a numpy array, which a spec can't write"
    tags = _tags(step) if step.label.startswith("sklearn.") and step.label not in VECTORIZERS else None
    if tags is None:
        return None
    if tags.target_tags.one_d_labels or tags.target_tags.two_d_labels:
        return "encodes a target, not features (OneHotEncoder and OrdinalEncoder do that)"
    return None if tags.input_tags.two_d_array else "takes dictionaries, images or a vector, not a table"


def _tags(recipe: Recipe) -> Tags | None:
    """scikit-learn's tags of the recipe's estimator, or `None` if it can't be built or has none."""
    with suppress(Exception):  # Broken arguments are reported where they stand.
        return get_tags(recipe.build())
    return None


def _leaves(step: Built) -> list[Built]:
    """Like `Recipe.chain`, but with passthrough and broken steps kept."""
    if isinstance(step, Recipe) and step.is_pipeline:
        return [leaf for _, inner in step["steps"] for leaf in _leaves(inner)]
    return [step]


def _with_branches(steps: list[Built]) -> Iterator[Recipe]:
    """The steps that are estimators, each followed by those in its column branches, at any depth."""
    for step in steps:
        if not isinstance(step, Recipe):
            continue
        yield step
        if step.label == "sklearn.ColumnTransformer":
            for _, inner, _ in step["transformers"]:
                yield from _with_branches(_leaves(inner))
