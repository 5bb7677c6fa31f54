"""Checking an estimator's arguments without fitting it."""

import re
from collections.abc import Iterator

from declcv.core.recipe import Recipe, defaults_of
from declcv.errors import suggest


def invalid_arguments(recipe: Recipe) -> Iterator[tuple[str | None, str, str | None]]:
    """The name, complaint and hint for each argument value that the estimator would refuse in `fit`."""
    try:
        estimator = recipe.build()
    except Exception as error:
        yield None, f"{recipe.cls.__name__} can't be built: {error}", None
        return
    # scikit-learn has no public way to check arguments short of fitting. This is declcv's one use of its
    # private API, and should the names go away, bad values are only found later, as failed candidates.
    if not (hasattr(estimator, "_parameter_constraints") and hasattr(estimator, "_validate_params")):
        return
    seen: set[str | None] = set()
    while True:
        try:
            estimator._validate_params()
            return
        except (ValueError, TypeError) as error:
            found = re.match(
                r"The '(\w+)' parameter of \w+ must be (.*)\. Got (.*) instead", str(error), re.DOTALL
            )
            name = found[1] if found else None
            if name in seen:
                return
            seen.add(name)
            if not found or name is None:
                yield None, str(error), None
                return
        allowed = re.sub(
            r"\{(.*?)\}", lambda options: f"{{{', '.join(sorted(options[1].split(', ')))}}}", found[2]
        )
        value = recipe.args.get(name)
        hint = suggest(value, re.findall(r"'([\w+-]+)'", allowed)) if isinstance(value, str) else None
        if isinstance(value, float) and "an int" in allowed:
            hint = "leave out the decimal point; {range: [start, stop, step]} gives whole numbers"
        elif isinstance(value, str) and "an object implementing" in allowed:
            hint = f"an estimator is given as {{use: {value}}}"
        elif isinstance(value, str) and allowed.startswith("a callable"):
            hint = "a function is given as {ref: its.dotted.path}"
        yield name, f"{recipe.cls.__name__}'s {name} must be {allowed}, not {found[3][:60]}", hint
        setattr(estimator, name, defaults_of(recipe.cls).get(name))
