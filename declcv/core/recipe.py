"""Estimators as immutable data, which is cheap to vary, compare, hash and send to a worker."""

import hashlib
import inspect
import sys
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cache, cached_property, partial
from typing import Any

import numpy as np
from sklearn.base import clone

from declcv.core.content import Content

PASSTHROUGH = "passthrough"
LIBRARIES = frozenset({"sklearn", "imblearn", "lightgbm", "xgboost", "catboost", "skrub", "sksurv"})
"""The packages whose estimators declcv knows. Anything else is the user's own code."""
DISTRIBUTIONS = {"sklearn": "scikit-learn", "imblearn": "imbalanced-learn", "sksurv": "scikit-survival"}
"""The name under which a package is installed, where that is another."""

_SCALARS = (type(None), bool, int, float, str)
_PIPELINES = {"sklearn.Pipeline", "imblearn.Pipeline"}


def package_of(thing: Any) -> str:
    """The top-level package that defines a class or function."""
    if isinstance(thing, np.ufunc):
        return "numpy"
    return str(getattr(thing, "__module__", "")).partition(".")[0]


@cache
def defaults_of(cls: type) -> dict[str, Any]:
    """A class's constructor arguments and their defaults, following `**kwargs` to its bases."""
    found: dict[str, Any] = {}
    for base in cls.__mro__[:-1]:
        if "__init__" not in vars(base):
            continue
        parameters = list(inspect.signature(vars(base)["__init__"]).parameters.values())[1:]
        for parameter in parameters:
            if parameter.kind not in (parameter.VAR_KEYWORD, parameter.VAR_POSITIONAL):
                found.setdefault(parameter.name, parameter.default)
        if not any(parameter.kind is parameter.VAR_KEYWORD for parameter in parameters):
            break
    return found


class Deferred(ABC):
    """An argument that is made anew for each fit. Its attributes identify it."""

    @abstractmethod
    def build(self, training: Any) -> Any:
        """The value for a fit on rows with these `TrainingRoles`, which may be `None`."""


@dataclass(frozen=True)
class Function(Deferred):
    """A function given as an argument, with some of its keywords fixed."""

    function: Callable[..., Any]
    keywords: Mapping[str, Any] = field(default_factory=dict)

    def build(self, training: Any = None) -> Callable[..., Any]:
        """The function itself, with its fixed keywords. It is the same for any training rows."""
        return partial(self.function, **self.keywords) if self.keywords else self.function


@dataclass(frozen=True, eq=False)
class Recipe:
    """A class and its constructor arguments, which may hold further recipes."""

    cls: type
    args: Mapping[str, Any]
    pandas_output: bool = False
    early_stopping: Any = None
    """A booster's `EarlyStopping`. It is no argument, since it decides the rows of the whole pipeline."""

    def build(self, training: Any = None) -> Any:
        """A new, unfitted estimator. Steps that split their own rows follow the `TrainingRoles`."""
        estimator = self.cls(**{name: build(value, training) for name, value in self.args.items()})
        return estimator.set_output(transform="pandas") if self.pandas_output else estimator

    def __getitem__(self, name: str) -> Any:
        """An argument's value, or its default."""
        return self.args[name] if name in self.args else defaults_of(self.cls)[name]

    def with_args(self, **args: Any) -> "Recipe":
        """A copy with these arguments added or replaced."""
        return replace(self, args={**self.args, **args})

    def key_without(self, *names: str) -> str:
        """A fingerprint that recipes share if they differ only in the named arguments."""
        args = {name: self.args[name] for name in sorted(self.args) if name not in names}
        stopping = vars(self.early_stopping) if self.early_stopping else None
        return digest((self.cls, args, self.pandas_output, stopping))

    @cached_property
    def key(self) -> str:
        """A fingerprint of the class and its arguments, types included: `1` is not `1.0`."""
        return self.key_without()

    @cached_property
    def label(self) -> str:
        """The package and class, such as `sklearn.Ridge`. A subclass has a label of its own."""
        return f"{package_of(self.cls)}.{self.cls.__name__}"

    @property
    def is_pipeline(self) -> bool:
        return self.label in _PIPELINES

    @property
    def is_sampler(self) -> bool:
        """Whether this is a step that changes the training rows, as imbalanced-learn's samplers do."""
        return not self.is_pipeline and hasattr(self.cls, "fit_resample")

    @cached_property
    def chain(self) -> tuple["Recipe", ...]:
        """The steps that run, in order, with sub-pipelines opened and `passthrough` left out."""
        if not self.is_pipeline:
            return (self,)
        return tuple(
            leaf for _, step in self.args["steps"] if isinstance(step, Recipe) for leaf in step.chain
        )

    @cached_property
    def code(self) -> frozenset[Any]:
        """Every class and function that this recipe runs, at any depth."""
        return code_in(self.args) | {self.cls}

    @cached_property
    def stopping(self) -> Any:
        """The `EarlyStopping` of this recipe, or of the booster inside it."""
        inside = (part.stopping for part in _parts(self.args) if isinstance(part, Recipe))
        return self.early_stopping or next(filter(None, inside), None)

    @cached_property
    def is_simple(self) -> bool:
        """Whether this is scikit-learn's class with only scalar arguments, none naming a label or a column.

        Such a model behaves alike if its labels are coded and its columns lose their names.
        """
        return (
            package_of(self.cls) == "sklearn"
            and not self.early_stopping
            and all(
                name not in ("constant", "pos_label", "scoring", "categorical_features")
                and (value is None or isinstance(value, str | int | float))
                for name, value in self.args.items()
            )
        )


def digest(value: Any) -> str:
    """A fingerprint of any value. Values that could behave differently never share one."""
    return hashlib.sha256(_describe(value).encode("utf-8", "backslashreplace")).hexdigest()[:32]


def _describe(value: Any) -> str:
    """A text that identifies a value by its content and types, for `digest` to hash."""
    if type(value) in _SCALARS:
        return repr(value)
    if isinstance(value, Recipe):
        return value.key
    if type(value) is dict:
        return "{" + ",".join(f"{_describe(key)}:{_describe(item)}" for key, item in value.items()) + "}"
    if type(value) in (list, tuple):
        return f"{type(value).__name__}({','.join(map(_describe, value))})"
    if isinstance(value, Deferred):
        return type(value).__name__ + _describe(vars(value))
    return import_path(value) or Content(value).key


def import_path(thing: Any) -> str | None:
    """`module:name` if that leads to this very object, as it doesn't for a lambda, a closure or a method."""
    module = getattr(thing, "__module__", None)
    name = getattr(thing, "__qualname__", None)
    if not (isinstance(module, str) and isinstance(name, str)):
        return None
    found: Any = sys.modules.get(module)
    for part in name.split("."):
        found = getattr(found, part, None)
    return f"{module}:{name}" if found is thing else None


def code_in(value: Any) -> frozenset[Any]:
    """The classes and functions in an argument's value, at any depth."""
    found: set[Any] = set()
    for part in _parts(value):
        if isinstance(part, Recipe):
            found |= part.code
        elif import_path(part) or isinstance(part, np.ufunc):
            found.add(part)
        else:
            found.update(Content(part).code)
    return frozenset(found)


def _parts(value: Any) -> Iterator[Any]:
    """The recipes and other objects in an argument's value, without scalars and containers."""
    if isinstance(value, Deferred):
        value = vars(value)
    if type(value) in (dict, list, tuple):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _parts(item)
    elif type(value) not in _SCALARS:
        yield value


def build(value: Any, training: Any = None) -> Any:
    """Any argument value, as scikit-learn takes it. Objects are copied, so that fits share no state."""
    if type(value) in _SCALARS:
        return value
    if isinstance(value, Recipe | Deferred):
        return value.build(training)
    if type(value) in (list, tuple):
        return type(value)(build(item, training) for item in value)
    if type(value) is dict:
        return {key: build(item, training) for key, item in value.items()}
    return clone(value, safe=False)
