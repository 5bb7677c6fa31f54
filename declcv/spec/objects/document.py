"""A search, an estimator, or a dict that holds such objects, as a spec of plain values."""

from collections.abc import Iterator, Mapping
from copy import deepcopy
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
from declcv.spec.yaml.source import plain


def is_estimator(value: Any) -> bool:
    return hasattr(value, "get_params") and not isinstance(value, type)


def plain_document(spec: Mapping[str, Any], names: ObjectNames) -> dict[str, Any]:
    """The spec with each object written out. What a search says gives way to the spec's own keys."""
    spec, writer = dict(spec), StepWriter(names)
    try:
        if hasattr(spec.get("validation"), "split") and not isinstance(spec["validation"], str):
            spec = validation_document(spec.pop("validation"), names) | spec
        if isinstance(spec.get("pipeline"), Pipeline):
            spec["pipeline"] = writer.step(recipe_of(spec["pipeline"]))["steps"]
        if is_estimator(model := spec.get("model")):
            spec = _with_model(spec, model, writer)
    except ConversionError as error:
        raise SpecError(Problem(str(error), key=("model",))) from error
    document: dict[str, Any] = plain_value(spec, names, ())
    return document


def plain_value(value: Any, names: ObjectNames, at: Key) -> Any:
    """A part of a spec, at the given key, with each object written out."""
    writer = StepWriter(names)

    def written(thing: Any, key: Key) -> Any:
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
        is_listed_step = isinstance(key[-1], int) and (is_estimator(thing) or isinstance(thing, tuple))
        if "with" in key[:-2] and key[-2] != "with" and not is_listed_step:
            hint = "pass the whole estimator as an object"
            _refuse(f"a {type(thing).__name__} can't stand inside an argument", hint, key)
        try:
            if isinstance(thing, type) and hasattr(thing, "fit"):
                return {"use": names.of(thing)}
            if isinstance(thing, tuple):
                return {"name": spec_name(thing[0]), **writer.step(recipe_of(thing[1]))}
            return writer.argument(None, str(key[-1]), value_of(thing))
        except ConversionError as error:
            _refuse(str(error), None, key)

    return plain(value, written, at)


def _refuse(message: str, hint: str | None, key: Key) -> NoReturn:
    raise SpecError(Problem(message, hint, key))


def _with_model(spec: dict[str, Any], model: Any, writer: StepWriter) -> dict[str, Any]:
    """The spec with a live model's steps, and with the grid, folds and metrics of a search."""
    inherited: dict[str, Any] = {}
    if isinstance(model, GridSearchCV | RandomizedSearchCV):
        inherited, model = _search_document(model, writer.names), model.estimator
    elif hasattr(model, "param_grid") or hasattr(model, "param_distributions"):
        hint = "use GridSearchCV or RandomizedSearchCV; search: {race: true} drops weak candidates early"
        _refuse(f"a {type(model).__name__} can't be taken as a search", hint, ("model",))
    recipe, grids = recipe_of(model), spec.get("grid", inherited.get("grid")) or {}
    grids = list(grids) if isinstance(grids, list | tuple) else [grids]
    if not recipe.is_pipeline or "pipeline" in spec:
        recipe = Recipe(Pipeline, {"steps": [("model", recipe)]})
        if "grid" not in spec:
            grids = [{f"model__{key}": axis for key, axis in grid.items()} for grid in grids]
    *steps, (name, last) = recipe["steps"]
    if all(isinstance(grid, Mapping) and is_listed(grid.get(name)) and len(grid[name]) for grid in grids):
        last = value_of(grids[0][name][0])  # The pipeline's own last step may be a mere placeholder.
    written: dict[str, Any] = {"pipeline": writer.steps(steps)} if steps else {}
    written["model"] = ({} if name == "model" else {"name": spec_name(name)}) | writer.step(last)
    if any(grids) and all(isinstance(grid, Mapping) for grid in grids):
        documents = [grid_document(grid, recipe, writer) for grid in grids]
        written["grid"] = documents if len(documents) > 1 else documents[0]
    for key in ("validation", "search"):
        if isinstance(spec.get(key), dict) and not spec[key].keys() & {"scheme", "method"}:
            written[key] = inherited.get(key, {}) | spec[key]
    return inherited | spec | written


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
