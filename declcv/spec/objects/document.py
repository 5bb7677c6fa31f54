"""A search, an estimator, or a dict that holds such objects, as a spec of plain values."""

from collections.abc import Iterator, Mapping
from copy import deepcopy
from functools import partial
from typing import Any, NoReturn

import numpy as np
from sklearn.model_selection import GridSearchCV, ParameterSampler, RandomizedSearchCV
from sklearn.pipeline import Pipeline

from declcv.core.conversion import ConversionError, recipe_of, value_of
from declcv.core.recipe import Recipe
from declcv.errors import Key, Problem, SpecError
from declcv.spec.objects.grids import distribution_document, grid_document, is_listed
from declcv.spec.objects.names import ObjectNames
from declcv.spec.objects.scorers import metric_document, metrics_document
from declcv.spec.objects.splitters import is_seed, validation_document
from declcv.spec.objects.steps import StepWriter, spec_name
from declcv.spec.yaml.plain_values import plain


def is_estimator(value: Any) -> bool:
    """Whether a value is an estimator object, as opposed to a class or a plain value of a spec."""
    return hasattr(value, "get_params") and not isinstance(value, type)


def plain_document(spec: Mapping[str, Any], names: ObjectNames) -> dict[str, Any]:
    """The spec with plain values in place of each object. What a search says gives way to the spec's keys."""
    spec = dict(spec)
    writer = StepWriter(names)
    try:
        if hasattr(spec.get("validation"), "split") and not isinstance(spec["validation"], str):
            splitter = spec.pop("validation")
            spec = validation_document(splitter, names) | spec
        if isinstance(spec.get("pipeline"), Pipeline):
            spec["pipeline"] = writer.step(recipe_of(spec["pipeline"]))["steps"]
        if is_estimator(spec.get("model")):
            spec = _with_model_object(spec, writer)
    except ConversionError as error:
        raise SpecError(Problem(str(error), key=("model",))) from error
    document: dict[str, Any] = plain_value(spec, names, ())
    return document


def plain_value(value: Any, names: ObjectNames, at: Key) -> Any:
    """The part of a spec that stands at the given key, with plain values in place of each object."""
    return plain(value, partial(_object_document, names), at)


def _object_document(names: ObjectNames, thing: Any, key: Key) -> Any:
    """The plain value for an object at this key of a spec. Raises `SpecError` if it can't stand there."""
    section = key[0]
    if section == "metrics" and len(key) <= 2 and callable(thing):
        return metric_document(thing, None, names)
    if section == "grid" and hasattr(thing, "rvs"):
        hint = "use uniform, loguniform or randint, or pass a RandomizedSearchCV as the model"
        return distribution_document(thing) or _refuse("a spec has no such distribution", hint, key)
    if key[-1] in ("use", "ref") and callable(thing) and not is_estimator(thing):
        return names.of(thing)
    if section not in ("pipeline", "model", "grid"):
        _refuse(f"this key takes plain values, not a {type(thing).__name__}", None, key)
    is_inside_argument = "with" in key[:-2] and key[-2] != "with"
    is_listed_step = isinstance(key[-1], int) and (is_estimator(thing) or isinstance(thing, tuple))
    if is_inside_argument and not is_listed_step:
        hint = "pass the whole estimator as an object"
        _refuse(f"a {type(thing).__name__} can't stand inside an argument", hint, key)
    try:
        return _step_or_argument(thing, str(key[-1]), names)
    except ConversionError as error:
        _refuse(str(error), None, key)


def _step_or_argument(thing: Any, argument_name: str, names: ObjectNames) -> Any:
    """The plain value for an estimator's class, a `(name, estimator)` pair, or an argument's value."""
    writer = StepWriter(names)
    if isinstance(thing, type) and hasattr(thing, "fit"):
        return {"use": names.of(thing)}
    if isinstance(thing, tuple):
        return {"name": spec_name(thing[0]), **writer.step(recipe_of(thing[1]))}
    return writer.argument(None, argument_name, value_of(thing))


def _refuse(message: str, hint: str | None, key: Key) -> NoReturn:
    """Raise a `SpecError` for the object at this key of the spec."""
    raise SpecError(Problem(message, hint, key))


def _with_model_object(spec: dict[str, Any], writer: StepWriter) -> dict[str, Any]:
    """The spec with plain steps in place of the estimator or search that is its `model`.

    A search also gives its grid, folds and metrics, unless the spec has those keys itself.
    """
    model = spec["model"]
    from_search: dict[str, Any] = {}
    if isinstance(model, GridSearchCV | RandomizedSearchCV):
        from_search = _search_document(model, writer.names)
        model = model.estimator
    elif hasattr(model, "param_grid") or hasattr(model, "param_distributions"):
        hint = "use GridSearchCV or RandomizedSearchCV; search: {race: true} drops weak candidates early"
        _refuse(f"a {type(model).__name__} can't be taken as a search", hint, ("model",))
    recipe = recipe_of(model)
    grids = spec.get("grid", from_search.get("grid")) or {}
    grids = list(grids) if isinstance(grids, list | tuple) else [grids]
    if not recipe.is_pipeline or "pipeline" in spec:
        recipe = Recipe(Pipeline, {"steps": [("model", recipe)]})
        if "grid" not in spec:
            grids = [{f"model__{key}": axis for key, axis in grid.items()} for grid in grids]
    document = from_search | spec | _pipeline_document(recipe, grids, writer)
    for key in ("validation", "search"):
        # Options without a scheme or a method add to the search's, and don't replace them.
        if isinstance(spec.get(key), dict) and not spec[key].keys() & {"scheme", "method"}:
            document[key] = from_search.get(key, {}) | spec[key]
    return document


def _pipeline_document(pipeline: Recipe, grids: list[Any], writer: StepWriter) -> dict[str, Any]:
    """The keys `pipeline`, `model` and `grid` for a pipeline and its grids in scikit-learn's form."""
    *steps, (model_name, model) = pipeline["steps"]
    are_mappings = all(isinstance(grid, Mapping) for grid in grids)
    if are_mappings and all(is_listed(grid.get(model_name)) and len(grid[model_name]) for grid in grids):
        model = value_of(grids[0][model_name][0])  # The pipeline's last step may be a mere placeholder.
    document: dict[str, Any] = {}
    if steps:
        document["pipeline"] = writer.steps(steps)
    document["model"] = writer.step(model)
    if model_name != "model":
        document["model"] = {"name": spec_name(model_name), **document["model"]}
    if are_mappings and any(grids):
        grid_documents = [grid_document(grid, pipeline, writer) for grid in grids]
        document["grid"] = grid_documents if len(grids) > 1 else grid_documents[0]
    return document


def _search_document(search: GridSearchCV | RandomizedSearchCV, names: ObjectNames) -> dict[str, Any]:
    """What a search says besides its estimator. The grid is still in scikit-learn's form."""
    cv = list(search.cv) if isinstance(search.cv, Iterator) else search.cv
    random_state = getattr(search, "random_state", None)
    if isinstance(random_state, np.random.RandomState):
        # The caller's is left alone. A splitter with the same one draws after the candidates are drawn.
        random_state, cv = deepcopy((random_state, cv))
    document = validation_document(cv, names)
    if search.return_train_score:
        document["validation"]["train_scores"] = True
    if metrics := metrics_document(search.scoring, search.refit, names):
        document["metrics"] = metrics
    if isinstance(search, GridSearchCV):
        return document | {"grid": search.param_grid}
    return document | _random_search_document(search, random_state, document.get("seed", 0))


def _random_search_document(search: RandomizedSearchCV, random_state: Any, spec_seed: int) -> dict[str, Any]:
    """The `grid` and the `search` of a spec that has the same candidates as a randomized search."""
    spaces = search.param_distributions
    if random_state is None:
        random_state = spec_seed
    listed_spaces = [spaces] if isinstance(spaces, Mapping) else spaces
    axes = [axis for space in listed_spaces for axis in space.values()]
    if is_seed(random_state) and all(is_listed(axis) or distribution_document(axis) for axis in axes):
        options = {"method": "random", "n": search.n_iter}
        if random_state != spec_seed:
            options["seed"] = int(random_state)
        return {"grid": spaces, "search": options}
    # A spec can't name this distribution or this random state, but it can list what they draw.
    draws = ParameterSampler(spaces, search.n_iter, random_state=random_state)
    return {"grid": [{key: [value] for key, value in draw.items()} for draw in draws]}
