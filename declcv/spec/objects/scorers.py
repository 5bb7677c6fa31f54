"""scikit-learn's `scoring` as the `metrics` of a spec."""

from collections.abc import Mapping
from functools import partial
from typing import Any

from sklearn.metrics import get_scorer, get_scorer_names

from declcv.core.metrics import metric_names
from declcv.core.recipe import LIBRARIES, package_of
from declcv.errors import Problem, SpecError
from declcv.spec.objects.names import ObjectNames
from declcv.spec.yaml.source import plain


def metrics_document(scoring: Any, refit: Any, estimator: Any, names: ObjectNames) -> list[Any]:
    """The metrics, with the one that `refit` names first, since that one selects."""
    if callable(refit):
        hint = "set refit to a metric's name; search: {select: one_standard_error} prefers simpler candidates"
        raise SpecError(Problem("a function as refit can't choose the winner here", hint, ("search",)))
    if isinstance(scoring, list | tuple | set):
        scoring = {name: name for name in (sorted(scoring) if isinstance(scoring, set) else scoring)}
    if not isinstance(scoring, Mapping):
        return [] if scoring is None else [metric_document(scoring, None, estimator, names)]
    if isinstance(refit, str) and refit not in scoring:
        hint = f"choose from: {', '.join(scoring)}"
        raise SpecError(Problem(f"refit names {refit!r}, which scoring doesn't have", hint, ("metrics",)))
    order = sorted(scoring, key=lambda name: name != refit)
    metrics = [metric_document(scoring[name], name, estimator, names) for name in order]
    return [metric for i, metric in enumerate(metrics) if metric not in metrics[:i]]


def metric_document(scorer: Any, name: str | None, estimator: Any, names: ObjectNames) -> Any:
    """A scorer's name if it has one, and otherwise its function."""
    if isinstance(scorer, str):
        return scorer
    if (parts := _parts(scorer)) is None:
        message = "a scorer that is handed the estimator can't be used, since metrics share its predictions"
        hint = "write a function of (y_true, y_predicted), and wrap it in make_scorer"
        raise SpecError(Problem(message, hint, ("metrics",)))
    function, sign, keywords, methods = parts
    for known in get_scorer_names():
        if getattr(get_scorer(known), "_score_func", None) is function and repr(get_scorer(known)) == repr(
            scorer
        ):
            return known
    name = name or getattr(function, "__name__", "score").strip("<>")
    try:
        keywords = plain(keywords)
    except SpecError:
        function, keywords = partial(function, **keywords), {}
    document = {"name": f"{name}_scorer" if name in metric_names() else name, "ref": names.of(function)}
    if keywords:
        document["with"] = keywords
    methods = [methods] if isinstance(methods, str) else list(methods)
    if methods != ["predict"]:
        document["needs"] = next((method for method in methods if hasattr(estimator, method)), methods[0])
    if package_of(function) not in LIBRARIES:
        document["truth"] = "labels"
    return document | {"higher_is_better": sign > 0}


def _parts(scorer: Any) -> tuple[Any, ...] | None:
    """What `make_scorer` was given. scikit-learn has no public way to read it."""
    fields = ("_score_func", "_sign", "_kwargs", "_response_method")
    return (
        tuple(getattr(scorer, name) for name in fields) if all(hasattr(scorer, n) for n in fields) else None
    )
