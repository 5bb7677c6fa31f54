"""What scikit-learn's signatures and docstrings say of the classes that a spec can name."""

import inspect
import math
import re
from contextlib import suppress
from typing import Any

from sklearn import model_selection
from sklearn.gaussian_process import kernels
from sklearn.utils import all_estimators

from declcv.core.recipe import defaults_of
from declcv.errors import SpecError
from declcv.spec.compile.resolver import Resolver

_PARAMETERS = re.compile(r"^Parameters\n-+\n(.*?)(?=^\w[\w ]*\n-{3,}$|\Z)", re.MULTILINE | re.DOTALL)
_ENTRY = re.compile(r"^(\w+) ?:(.*)\n((?:[ \t].*\n|\n)*)", re.MULTILINE)
_SPHINX_ROLE = re.compile(r":\w+:`~?([^`<]*?)\s*(<[^`]*>)?`")


def estimators() -> dict[str, type]:
    """Each class by its short name: estimators, and the splitters and kernels that they take."""
    names = {"IterativeImputer", *dict(all_estimators()), *model_selection.__all__, *dir(kernels)}
    classes = {}
    for name in sorted(name for name in names - {"Pipeline"} if name[0].isupper()):
        with suppress(SpecError):  # A spec can't name this one.
            classes[name] = Resolver().estimator(name, as_argument=True)
    return classes


def summary_of(cls: type) -> str:
    """The opening of a class's docstring, on one line."""
    return _opening(inspect.getdoc(cls) or cls.__name__)


def arguments_of(cls: type) -> dict[str, dict[str, Any]]:
    """For each constructor argument of a class, its description, default and examples for a JSON Schema."""
    listing = _PARAMETERS.search(inspect.getdoc(cls) or "")
    documented = {name: entry for name, *entry in _ENTRY.findall(f"{listing[1]}\n" if listing else "")}
    arguments = {}
    for name, default in defaults_of(cls).items():
        kind, text = documented.get(name, ("", f"An argument of {cls.__name__}."))
        kind = " ".join(kind.split())
        argument: dict[str, Any] = {"description": f"{_opening(text)}\n\n{kind}".strip()}
        if _is_json(default):
            argument["default"] = list(default) if isinstance(default, tuple) else default
        # Examples complete a value without refusing others, since docstrings don't list them all.
        if choices := re.findall(r"""['"]([\w+-]+)['"]""", kind):
            argument["examples"] = list(dict.fromkeys(choices))
        elif isinstance(default, bool):
            argument["examples"] = [True, False]
        arguments[name] = argument
    return arguments


def _opening(text: str) -> str:
    """The first paragraph, or the first two if the first only announces a list, without Sphinx roles."""
    paragraphs = re.split(r"\n\s*\n", text.strip())
    count = 2 if paragraphs[0].endswith(":") else 1
    words = " ".join(paragraphs[:count]).split()
    return _SPHINX_ROLE.sub(r"`\1`", " ".join(words)).replace("``", "`")


def _is_json(value: Any) -> bool:
    """Whether JSON can hold this default value of an argument."""
    if isinstance(value, tuple):
        return all(map(_is_json, value))
    return (
        value is None or isinstance(value, str | int) or (isinstance(value, float) and math.isfinite(value))
    )
