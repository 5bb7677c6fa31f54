"""A search's candidates as recipes, where the engine would fit them just as scikit-learn does."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin, TransformerMixin, clone
from sklearn.neighbors import KNeighborsClassifier

from declcv.core.conversion import recipe_of, value_of
from declcv.core.fit_warnings import one_line, quietly
from declcv.core.locks import one_at_a_time
from declcv.core.recipe import LIBRARIES, PASSTHROUGH, Recipe, package_of
from declcv.core.roles.training import fit_transform
from declcv.searchcv.call import Call, Unshared
from declcv.searchcv.generators import numpy_is_seeded
from declcv.spec.compile.placement import with_model

_USUAL_SCORES = {ClassifierMixin.score, KNeighborsClassifier.score, RegressorMixin.score}


@dataclass(frozen=True)
class EngineCandidate:
    """A candidate as the engine fits it."""

    recipe: Recipe
    skipped_seeds: int = 0
    """The seeds that each of scikit-learn's fits would draw from NumPy's global generator, to no effect."""


class Converter:
    """Turns candidates into recipes. Each distinct setting of a step is cloned and checked once."""

    def __init__(self, call: Call) -> None:
        self._call = call
        self._estimator = call.estimator
        self._steps: dict[Any, Any] = {}
        self._checked_steps: dict[str, Recipe] = {}
        self._base: Recipe | None = None
        self._follows_seed = numpy_is_seeded() and call.workers == 1  # A seed doesn't reach joblib's workers.

    @one_at_a_time()
    @quietly()
    def candidate(self, params: dict[str, Any]) -> EngineCandidate:
        """The estimator with these parameters, for the engine. Raises `Unshared`."""
        try:
            recipe = self._checked(self._recipe(params))
        except (ValueError, TypeError, AttributeError) as error:  # The plain fit will raise it again.
            raise Unshared(one_line(error)) from error
        self._check_model(recipe)
        if self._follows_seed and _draws_unused_seed(recipe.chain[-1]):
            seeded = with_model(recipe, lambda model: model.with_args(random_state=0))
            return EngineCandidate(seeded, skipped_seeds=1)
        return EngineCandidate(recipe)

    def _recipe(self, params: dict[str, Any]) -> Recipe:
        """The recipe of the search's estimator with a candidate's `params` set.

        A pipeline's steps are converted one by one, so that candidates share those that they don't change.
        """
        if self._base is None:
            self._base = recipe_of(self._estimator)
        steps = dict(self._estimator.steps) if self._base.is_pipeline else {}
        params_by_step: dict[str, dict[str, Any]] = defaultdict(dict)
        for key, value in params.items():
            name, _, argument = key.partition("__")
            params_by_step[name][argument] = value
        if not steps or params_by_step.keys() - steps.keys():
            return recipe_of(clone(self._estimator).set_params(**clone(params, safe=False)))
        changed = {name: self._step(name, steps[name], given) for name, given in params_by_step.items()}
        return self._base.with_args(
            steps=[(name, changed.get(name, step)) for name, step in self._base["steps"]]
        )

    def _step(self, name: str, step: Any, arguments: dict[str, Any]) -> Any:
        """The recipe of a pipeline's step with these arguments. The key "" holds a step to replace it."""
        key = name, *((argument, id(value)) for argument, value in arguments.items())
        if key not in self._steps:
            step = arguments.pop("", step)
            if arguments:
                step = clone(step).set_params(**clone(arguments, safe=False))
            self._steps[key] = PASSTHROUGH if step is None else value_of(step)
        return self._steps[key]

    def _checked(self, recipe: Any) -> Any:
        """The pipeline or step, once it is sure that the engine would fit it as scikit-learn does.

        A step of the user's own is wrapped so that it gets `y` in the caller's type. Raises `Unshared`.
        """
        if not isinstance(recipe, Recipe):
            if recipe != PASSTHROUGH:
                raise Unshared("a step is not an estimator")
            return recipe
        if recipe.is_pipeline:
            if recipe["verbose"] or recipe["memory"]:
                raise Unshared("the pipeline has verbose or memory")
            return recipe.with_args(steps=[(name, self._checked(step)) for name, step in recipe["steps"]])
        if recipe.key not in self._checked_steps:
            for part in _recipes_in(recipe):
                self._check_estimator(part)
            self._checked_steps[recipe.key] = _with_callers_target(recipe, self._call.y)
        return self._checked_steps[recipe.key]

    def _check_estimator(self, recipe: Recipe) -> None:
        """Raises scikit-learn's error for a bad argument, or `Unshared` if the class can't be shared."""
        # The engine takes arguments to have been checked, as those of a spec are.
        if hasattr(recipe.cls, "_parameter_constraints") and hasattr(recipe.cls, "_validate_params"):
            recipe.build()._validate_params()
        if package_of(recipe.cls) == "declcv":  # Its threads would wait for this search to end.
            raise Unshared("the estimator holds another search")
        # A user's class may draw from a generator that is seeded too but can't be watched, such as PyTorch's.
        is_unseeded = package_of(recipe.cls) not in LIBRARIES and recipe.args.get("random_state") is None
        if self._follows_seed and is_unseeded:
            raise Unshared(f"{recipe.cls.__name__} may draw from the generator of np.random.seed")

    def _check_model(self, recipe: Recipe) -> None:
        """Raises `Unshared` unless the engine would score and weight the last step as scikit-learn does."""
        prefix = ""
        model = recipe
        while isinstance(model, Recipe) and model.is_pipeline:
            name, model = model["steps"][-1]
            prefix += f"{name}__"
        if not isinstance(model, Recipe) or not issubclass(model.cls, ClassifierMixin | RegressorMixin):
            raise Unshared("the last step is neither a classifier nor a regressor")
        if self._call.search.scoring is None and getattr(model.cls, "score", None) not in _USUAL_SCORES:
            raise Unshared(f"{model.cls.__name__} has a score method of its own; set scoring")
        if not self._call.fit_params:
            return
        wraps_others = len(list(_recipes_in(model))) > 1
        if wraps_others or f"{prefix}sample_weight" not in self._call.fit_params:
            raise Unshared("the weights are for another step than a plain model at the end")


def _with_callers_target(step: Recipe, y: Any) -> Recipe:
    """The step, wrapped if need be, so that a user's class gets `y` in its given type. Raises `Unshared`."""
    user_classes = [part.cls for part in _recipes_in(step) if package_of(part.cls) not in LIBRARIES]
    if not user_classes or isinstance(y, np.ndarray):
        return step
    is_transformer = hasattr(step.cls, "transform") and not hasattr(step.cls, "predict")
    if isinstance(y, list) or not is_transformer:
        raise Unshared(
            f"{user_classes[0].__name__} would be given y as an array, not as a {type(y).__name__}"
        )
    return Recipe(_TargetAsSeries, {"step": step, "empty_target": value_of(y.iloc[:0])})


def _recipes_in(value: Any) -> Iterator[Recipe]:
    """The recipes in a value, at any depth."""
    if isinstance(value, Recipe):
        yield value
        value = value.args
    if isinstance(value, dict):
        value = list(value.values())
    if isinstance(value, list | tuple):
        for item in value:
            yield from _recipes_in(item)


def _draws_unused_seed(model: Recipe) -> bool:
    """Whether a model draws a seed from NumPy's global generator in each fit, and makes no use of it."""
    if model.label not in ("sklearn.SVC", "sklearn.NuSVC"):
        return False
    return model["random_state"] is None and model.args.get("probability") in (None, False)


class _TargetAsSeries(TransformerMixin, BaseEstimator):
    """Wraps a transformer of the user's, so that it gets `y` as a `Series`, as under scikit-learn.

    The engine holds `y` as an array. `empty_target` is the caller's `Series` without rows, for its dtype and
    name.
    """

    def __init__(self, step: Any, empty_target: pd.Series) -> None:
        self.step = step
        self.empty_target = empty_target

    def fit(self, X: Any, y: np.ndarray) -> "_TargetAsSeries":
        self.fit_transform(X, y)
        return self

    def fit_transform(self, X: Any, y: np.ndarray) -> Any:
        """Fit the user's step with `y` turned back into the caller's `Series`, on which its code may rely."""
        index = X.index if isinstance(X, pd.DataFrame | pd.Series) else None
        series = pd.Series(y, index, self.empty_target.dtype, self.empty_target.name)
        return fit_transform(self.step, X, series)

    def transform(self, X: Any) -> Any:
        return self.step.transform(X)
