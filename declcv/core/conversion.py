"""From a live estimator to a recipe that builds an equal one, unfitted, as `clone` would."""

import inspect
from functools import partial
from typing import Any

import numpy as np
import sklearn
from sklearn.base import BaseEstimator, clone
from sklearn.compose import make_column_selector
from sklearn.frozen import FrozenEstimator

from declcv.core.recipe import PASSTHROUGH, Function, Recipe, defaults_of, package_of


class ConversionError(ValueError):
    """No recipe would build an equal estimator. The message says why."""


def recipe_of(estimator: Any) -> Recipe:
    """A recipe with the arguments that differ from their defaults. Metadata requests are left out."""
    cls = type(estimator)
    name = cls.__name__
    if cls is FrozenEstimator:  # Arguments are cloned, and only a frozen one stays fitted through that.
        return Recipe(cls, {"estimator": estimator})
    if getattr(cls, "__sklearn_clone__", None) not in (None, BaseEstimator.__sklearn_clone__):
        raise ConversionError(f"{name} clones itself in its own way, so its arguments may not describe it")
    try:
        state = getattr(clone(estimator), "__dict__", {})
    except (TypeError, RuntimeError, AttributeError) as error:
        raise ConversionError(f"{name} can't be cloned: {error}") from error
    # scikit-learn has no public way to read what `set_output` and `set_callbacks` were given.
    output = state.get("_sklearn_output_config", {}).get("transform")
    if output not in (None, "pandas", sklearn.get_config()["transform_output"]):
        raise ConversionError(f"{name} has set_output(transform={output!r}), and only 'pandas' is supported")
    if state.get("_skl_callbacks"):
        raise ConversionError(f"{name} has callbacks, which a shared fit wouldn't call")
    recipe = Recipe(cls, _non_default(cls, estimator.get_params(deep=False)), output == "pandas")
    if not recipe.is_pipeline:
        return recipe
    steps = [(label, PASSTHROUGH if step is None else step) for label, step in recipe["steps"]]
    for label, step in steps:
        if not isinstance(step, Recipe) and step != PASSTHROUGH:
            raise ConversionError(f"the step {label!r} is not an estimator with get_params")
    return recipe.with_args(steps=steps)


def value_of(value: Any) -> Any:
    """An argument or a grid value as a recipe holds it: an estimator in it becomes a recipe, and so on.

    `recipe.build` turns it back.
    """
    if isinstance(value, np.integer | np.bool_ | np.str_):
        return value.item()
    if value is None or isinstance(value, str | int | float | type):
        return value
    if type(value) in (list, tuple):
        return type(value)(map(value_of, value))
    if type(value) is dict:
        return {key: value_of(item) for key, item in value.items()}
    if hasattr(value, "get_params"):
        return recipe_of(value)
    return _recipe_from_attributes(value) or _function_of(value) or value


def _recipe_from_attributes(value: Any) -> Recipe | None:
    """The recipe of a splitter or a column selector, which have no `get_params`. `None` for anything else."""
    cls: type = type(value)
    is_splitter = package_of(cls) == "sklearn" and hasattr(cls, "split")
    if not (is_splitter or cls is make_column_selector):
        return None
    attributes = vars(value).get("cvargs", {}) | vars(value)  # Repeated splitters keep some in `cvargs`.
    names = defaults_of(cls).keys()
    if not attributes.keys() >= names:
        return None
    return Recipe(cls, _non_default(cls, {name: attributes[name] for name in names}))


def _function_of(value: Any) -> Function | None:
    """A function, or a `partial` of one with only scalar keywords, as a `Function`. Otherwise `None`."""
    if inspect.isfunction(value) or isinstance(value, np.ufunc):
        return Function(value)
    if type(value) is not partial or value.args or not inspect.isfunction(value.func):
        return None
    has_only_scalars = all(isinstance(item, str | int | float | None) for item in value.keywords.values())
    return Function(value.func, value.keywords) if has_only_scalars else None


def _non_default(cls: type, arguments: dict[str, Any]) -> dict[str, Any]:
    """The arguments that differ from the class's defaults, as a recipe holds them."""

    def is_default(name: str, value: Any) -> bool:
        default = defaults_of(cls).get(name, inspect.Parameter.empty)
        if type(value) is type(default) and hasattr(value, "get_params"):
            return recipe_of(value).key == recipe_of(default).key
        return value is default or (
            isinstance(value, str | float | int | tuple) and repr(value) == repr(default)
        )

    return {name: value_of(value) for name, value in arguments.items() if not is_default(name, value)}
