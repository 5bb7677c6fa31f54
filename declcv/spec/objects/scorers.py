"""The one translator of scikit-learn's scorers, for `validate` and for the search classes."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cache, partial
from typing import Any, Self

from sklearn.metrics import get_scorer, get_scorer_names

from declcv.core.recipe import LIBRARIES, package_of
from declcv.errors import Problem, SpecError
from declcv.spec.objects.names import ObjectNames
from declcv.spec.yaml.plain_values import plain


@dataclass(frozen=True)
class ScorerDefinition:
    """What `make_scorer` was given."""

    function: Callable[..., Any]
    keywords: dict[str, Any]
    higher_is_better: bool
    response_methods: tuple[str, ...]
    """The function gets the output of the first of these methods that a model has."""

    @classmethod
    def of(cls, scorer: Any) -> Self | None:
        """The definition of a scorer, or `None` for any other function of a fitted model.

        scikit-learn has no public way to read one.
        """
        if type(scorer) is not type(get_scorer("accuracy")):
            return None
        methods = scorer._response_method
        if isinstance(methods, str):
            methods = [methods]
        return cls(scorer._score_func, scorer._kwargs, scorer._sign > 0, tuple(methods))

    @property
    def name(self) -> str | None:
        """The name of scikit-learn's scorer with this very definition, if it has one."""
        # Keywords may be arrays, which can't be compared with `==`.
        if not all(isinstance(value, str | int | float | None) for value in self.keywords.values()):
            return None
        return next((name for name, definition in _named_definitions().items() if definition == self), None)


@cache
def _named_definitions() -> dict[str, ScorerDefinition | None]:
    """The definition of each of scikit-learn's named scorers, to recognize one passed as an object."""
    return {name: ScorerDefinition.of(get_scorer(name)) for name in get_scorer_names()}


def metrics_document(scoring: Any, refit: Any, names: ObjectNames) -> list[Any]:
    """A search's `scoring` as the `metrics` of a spec. The one that `refit` names is first, and selects."""
    if callable(refit):
        hint = "set refit to a metric's name; search: {select: one_standard_error} prefers simpler candidates"
        raise SpecError(Problem("a function as refit can't choose the winner here", hint, ("search",)))
    if scoring is None:
        return []
    if isinstance(scoring, set):
        scoring = sorted(scoring)
    if isinstance(scoring, list | tuple):
        scoring = {name: name for name in scoring}
    if not isinstance(scoring, Mapping):
        return [metric_document(scoring, None, names)]
    if isinstance(refit, str) and refit not in scoring:
        hint = f"choose from: {', '.join(scoring)}"
        raise SpecError(Problem(f"refit names {refit!r}, which scoring doesn't have", hint, ("metrics",)))
    order = sorted(scoring, key=lambda name: name != refit)
    metrics = [metric_document(scoring[name], name, names) for name in order]
    return [metric for i, metric in enumerate(metrics) if metric not in metrics[:i]]


def metric_document(scorer: Any, name: str | None, names: ObjectNames) -> str | dict[str, Any]:
    """A scorer as an entry of a spec's `metrics`: scikit-learn's name for it, or else its function."""
    if isinstance(scorer, str):
        return scorer
    definition = ScorerDefinition.of(scorer)
    if definition is None:
        message = "a scorer that is handed the estimator can't be used, since metrics share its predictions"
        hint = "write a function of (y_true, y_predicted), and wrap it in make_scorer"
        raise SpecError(Problem(message, hint, ("metrics",)))
    return definition.name or _function_document(definition, name, names)


def _function_document(definition: ScorerDefinition, name: str | None, names: ObjectNames) -> dict[str, Any]:
    """A metric of a spec that calls the scorer's function on the response that the scorer would give it."""
    function = definition.function
    name = name or getattr(function, "__name__", "score").strip("<>")
    if name in names.metrics:
        name += "_scorer"
    try:
        keywords = plain(definition.keywords)
    except SpecError:
        function = partial(function, **definition.keywords)
        keywords = {}
    document: dict[str, Any] = {"name": name, "ref": names.of(function)}
    if keywords:
        document["with"] = keywords
    # Without `needs`, a spec would infer the response from the names of the function's parameters.
    methods = definition.response_methods
    document["needs"] = methods[0] if len(methods) == 1 else list(methods)
    if package_of(function) not in LIBRARIES:
        document["truth"] = "labels"
    document["higher_is_better"] = definition.higher_is_better
    return document
