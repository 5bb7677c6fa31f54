"""A search's candidates as recipes, where the engine would fit them just as scikit-learn does."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin, TransformerMixin, clone
from sklearn.neighbors import KNeighborsClassifier

from declcv.core.conversion import recipe_of, value_of
from declcv.core.fit_warnings import one_at_a_time, one_line, quietly
from declcv.core.recipe import LIBRARIES, PASSTHROUGH, Recipe, defaults_of, package_of
from declcv.searchcv.call import Call, Unshared

_USUAL_SCORES = {ClassifierMixin.score, KNeighborsClassifier.score, RegressorMixin.score}
# These have a `random_state`, but it only matters where the named argument has one of these values.
_RANDOM_ONLY_WITH = {
    f"sklearn.{name}": condition
    for names, condition in {
        "LogisticRegression Ridge RidgeClassifier": ("solver", ("sag", "saga", "liblinear")),
        "Lasso ElasticNet": ("selection", ("random",)),
        "SVC NuSVC": ("probability", (True,)),
    }.items()
    for name in names.split()
}


class Converter:
    """Turns candidates into recipes. Each distinct setting of a step is cloned and checked once."""

    def __init__(self, call: Call) -> None:
        self._call, self._estimator = call, call.search.estimator
        self._steps: dict[Any, Any] = {}
        self._checked: dict[str, Recipe] = {}
        self._base: Recipe | None = None
        # Seeding NumPy's global generator drops the seed sequence that it started with.
        self._seeded = np.random.get_bit_generator().seed_seq is None  # type: ignore[attr-defined]

    @one_at_a_time()
    @quietly()
    def recipe(self, params: dict[str, Any]) -> Recipe:
        try:
            recipe = self._checked_steps(self._converted(params))
        except (ValueError, TypeError, AttributeError) as error:  # The plain fit will raise it again.
            raise Unshared(one_line(error)) from error
        self._check_model(recipe)
        return recipe

    def _converted(self, params: dict[str, Any]) -> Recipe:
        base = self._base = self._base or recipe_of(self._estimator)
        steps = dict(self._estimator.steps) if base.is_pipeline else {}
        by_step: dict[str, dict[str, Any]] = defaultdict(dict)
        for key, value in params.items():
            name, _, rest = key.partition("__")
            by_step[name][rest] = value
        if not steps or by_step.keys() - steps.keys():
            return recipe_of(clone(self._estimator).set_params(**clone(params, safe=False)))
        changed = {name: self._step(name, steps[name], given) for name, given in by_step.items()}
        return base.with_args(steps=[(name, changed.get(name, step)) for name, step in base["steps"]])

    def _step(self, name: str, step: Any, given: dict[str, Any]) -> Any:
        """A pipeline's step with these arguments. The key "" holds a step that takes its place."""
        key = name, *((argument, id(value)) for argument, value in given.items())
        if key not in self._steps:
            step = given.pop("", step)
            step = clone(step).set_params(**clone(given, safe=False)) if given else step
            self._steps[key] = PASSTHROUGH if step is None else value_of(step)
        return self._steps[key]

    def _checked_steps(self, recipe: Any) -> Any:
        if not isinstance(recipe, Recipe):
            if recipe != PASSTHROUGH:
                raise Unshared("a step is not an estimator")
            return recipe
        if recipe.is_pipeline:
            if recipe["verbose"] or recipe["memory"]:
                raise Unshared("the pipeline has verbose or memory")
            return recipe.with_args(steps=[(n, self._checked_steps(step)) for n, step in recipe["steps"]])
        if recipe.key not in self._checked:
            self._checked[recipe.key] = self._checked_step(recipe)
        return self._checked[recipe.key]

    def _checked_step(self, step: Recipe) -> Recipe:
        parts = list(_within(step))
        for part in parts:
            # The engine takes arguments to have been checked, as those of a spec are.
            if hasattr(part.cls, "_parameter_constraints") and hasattr(part.cls, "_validate_params"):
                part.build()._validate_params()
            if package_of(part.cls) == "declcv":  # Its threads would wait for this search to end.
                raise Unshared("the estimator holds another search")
            if self._seeded and _may_draw(part):
                raise Unshared(f"{part.cls.__name__} may draw from the generator of np.random.seed")
        own = [part.cls.__name__ for part in parts if package_of(part.cls) not in LIBRARIES]
        if not own or isinstance(y := self._call.y, np.ndarray):
            return step
        if isinstance(y, list) or hasattr(step.cls, "predict") or not hasattr(step.cls, "transform"):
            raise Unshared(f"{own[0]} would be given y as an array, not as a {type(y).__name__}")
        return Recipe(_WithSeries, {"step": step, "like": value_of(y.iloc[:0])})

    def _check_model(self, recipe: Recipe) -> None:
        path, model = "", recipe
        while isinstance(model, Recipe) and model.is_pipeline:
            name, model = model["steps"][-1]
            path += f"{name}__"
        if not isinstance(model, Recipe) or not issubclass(model.cls, ClassifierMixin | RegressorMixin):
            raise Unshared("the last step is neither a classifier nor a regressor")
        if self._call.search.scoring is None and getattr(model.cls, "score", None) not in _USUAL_SCORES:
            raise Unshared(f"{model.cls.__name__} has a score method of its own; set scoring")
        weighted = list(self._call.fit_params)
        if weighted and (weighted != [f"{path}sample_weight"] or len(list(_within(model))) > 1):
            raise Unshared("the weights are for another step than a plain model at the end")


def _within(value: Any) -> Iterator[Recipe]:
    """The recipes in a value, at any depth."""
    if isinstance(value, Recipe):
        yield value
        value = value.args
    if isinstance(value, dict | list | tuple):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _within(item)


def _may_draw(step: Recipe) -> bool:
    """Whether the result may depend on NumPy's global generator, and so on the order of the fits."""
    if package_of(step.cls) not in LIBRARIES:
        return step.args.get("random_state") is None
    if "random_state" not in defaults_of(step.cls) or step["random_state"] is not None:
        return False
    if step.label in _RANDOM_ONLY_WITH:
        name, values = _RANDOM_ONLY_WITH[step.label]
        return step[name] in values
    return True


class _WithSeries(TransformerMixin, BaseEstimator):
    """Gives the user's own transformer `y` as the `Series` that it was. The engine holds an array."""

    def __init__(self, step: Any, like: pd.Series) -> None:
        self.step, self.like = step, like

    def fit(self, X: Any, y: np.ndarray) -> "_WithSeries":
        self.fit_transform(X, y)
        return self

    def fit_transform(self, X: Any, y: np.ndarray) -> Any:
        index = X.index if isinstance(X, pd.DataFrame | pd.Series) else None
        series = pd.Series(y, index, self.like.dtype, self.like.name)
        if hasattr(self.step, "fit_transform"):
            return self.step.fit_transform(X, series)
        return self.step.fit(X, series).transform(X)

    def transform(self, X: Any) -> Any:
        return self.step.transform(X)
