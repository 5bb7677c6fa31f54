"""Checking an estimator's arguments without fitting it."""

import re
from collections.abc import Iterator
from numbers import Integral
from typing import Any

from declcv.core.recipe import Recipe
from declcv.errors import suggest


def invalid_arguments(recipe: Recipe) -> Iterator[tuple[str | None, str, str | None]]:
    """The name, complaint and hint for each argument value that the estimator would refuse in `fit`."""
    try:
        estimator = recipe.build()
    except Exception as error:
        yield None, f"{recipe.cls.__name__} can't be built: {error}", None
        return
    # scikit-learn has no public way to check arguments short of fitting. Should these private names go away,
    # bad values are only found later, as failed candidates.
    constraints = getattr(estimator, "_parameter_constraints", {})
    if not hasattr(estimator, "_validate_params"):
        return
    for name in recipe.args:
        if name not in constraints:
            continue
        estimator._parameter_constraints = {name: constraints[name]}
        try:
            estimator._validate_params()
        except (ValueError, TypeError) as error:
            yield name, _reworded(str(error)), _hint(recipe.args[name], constraints[name])


def _reworded(message: str) -> str:
    """scikit-learn's complaint, shorter and with its sets of options in a fixed order."""
    message = re.sub(
        r"\{(.*?)\}", lambda options: f"{{{', '.join(sorted(options[1].split(', ')))}}}", message
    )
    pattern = r"(?s)The '(\w+)' parameter of (\w+) must be (.*)\. Got (.{0,60}).* instead\."
    return re.sub(pattern, r"\2's \1 must be \3, not \4", message)


def _hint(value: Any, allowed: list[Any]) -> str | None:
    """A remedy for an argument's invalid value, given scikit-learn's constraints on that argument."""
    if isinstance(value, float) and any(getattr(kind, "type", kind) is Integral for kind in allowed):
        return "leave out the decimal point; {range: [start, stop, step]} gives whole numbers"
    if not isinstance(value, str):
        return None
    if any(hasattr(kind, "methods") for kind in allowed):
        return f"an estimator is given as {{use: {value}}}"
    options = sorted(word for kind in allowed for word in getattr(kind, "options", ()) if type(word) is str)
    if callable in allowed and not options:
        return "a function is given as {ref: its.dotted.path}"
    return suggest(value, options)
