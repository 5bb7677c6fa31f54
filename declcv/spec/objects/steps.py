"""Recipes as the steps of a spec, and their arguments as its values."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
import sklearn

from declcv.core.recipe import LIBRARIES, PASSTHROUGH, Function, Recipe, defaults_of, package_of
from declcv.spec.compile.builder import VECTORIZERS
from declcv.spec.models.steps import Step, names_of
from declcv.spec.objects.names import ObjectNames

_LONGEST_ARRAY = 1000
# In a spec, a mapping with one of these keys is a step or a function.
_RESERVED_KEYS = {"use", "steps", "columns", "ref"}


class StepWriter:
    def __init__(self, names: ObjectNames) -> None:
        self.names = names

    def step(self, step: Recipe | str | None) -> dict[str, Any]:
        if not isinstance(step, Recipe):
            return {"use": step or PASSTHROUGH}
        if step.is_pipeline:
            return {"steps": self.steps(step["steps"])}
        document: dict[str, Any]
        arguments, pandas_output = dict(step.args), step.pandas_output
        if step.label == "sklearn.ColumnTransformer":
            document = {"columns": [self._branch(*branch) for branch in arguments.pop("transformers")]}
            rest = step["remainder"]
            document["remainder"] = arguments.pop("remainder", rest) if isinstance(rest, str) else "drop"
            pandas_output |= sklearn.get_config()["transform_output"] == "pandas"
        else:
            document = {"use": self.names.of(step.cls)}
        if arguments:
            document["with"] = {name: self.argument(step.cls, name, v) for name, v in arguments.items()}
        return document | ({"output": "pandas"} if pandas_output else {})

    def steps(self, named: Sequence[tuple[str, Any]]) -> list[dict[str, Any]]:
        """The steps under their own names, which are left out if they are the ones that a spec would give."""
        documents = [self.step(step) for _, step in named]
        names = [spec_name(name) for name, _ in named]
        usual = names_of([Step.model_construct(**document) for document in documents])
        if names == usual:
            return documents
        defaults = [Step.model_construct(**document).default_name for document in documents]
        return [
            document if name == default and defaults.count(name) == 1 else {"name": name, **document}
            for name, default, document in zip(names, defaults, documents, strict=True)
        ]

    def argument(self, owner: type | None, name: str, value: Any) -> Any:
        """A value as the spec writes it. What plain values can't express is referred to by name."""
        if isinstance(value, Recipe):
            return self.step(value)
        if isinstance(value, Function):
            keywords = {"with": dict(value.keywords)} if value.keywords else {}
            return {"ref": self.names.of(value.function), **keywords}
        if _are_named_steps(value):
            return self.steps(value)
        if name == "dtype" and value in (int, float, bool):
            value = np.dtype(value).type
        # Libraries take a list for any sequence, and a list becomes a tuple where the default is one.
        lenient = owner is None or (package_of(owner) in LIBRARIES and owner.__name__ != "SparseCoder")
        if isinstance(value, tuple) and owner and isinstance(defaults_of(owner).get(name), tuple):
            value = list(value)
        try:
            return _literal(value, lenient and name != "kw_args")
        except TypeError:
            return {"ref": self.names.of(value)}

    def _branch(self, name: str, step: Any, columns: Any) -> dict[str, Any]:
        steps = step["steps"] if isinstance(step, Recipe) and step.is_pipeline else [(lone_name(step), step)]
        branch = {"name": spec_name(name), "select": self._selection(columns, steps[0][1])}
        return branch if step == PASSTHROUGH else branch | {"steps": self.steps(steps)}

    def _selection(self, columns: Any, first: Any) -> Any:
        if isinstance(columns, Recipe):
            return {
                name: value if name == "pattern" else _dtype_names(value)
                for name, value in columns.args.items()
            }
        if isinstance(columns, str) and isinstance(first, Recipe) and first.label in VECTORIZERS:
            return [columns]
        if isinstance(columns, list | tuple | range | np.ndarray | pd.Index):
            items = pd.Series(columns, dtype=object).tolist()
            if all(isinstance(item, str) for item in items):
                return items
            if all(type(item) is int for item in items):
                return {"positions": items}
        return {"ref": self.names.of(columns.build() if isinstance(columns, Function) else columns)}


def spec_name(name: str) -> str:
    """In a spec, dots separate the names in a grid key."""
    return name.replace(".", "_")


def lone_name(step: Any) -> str:
    """The name of a branch's only step, which in scikit-learn needs no pipeline around it."""
    return step.cls.__name__.lower() if isinstance(step, Recipe) else str(step)


def _are_named_steps(value: Any) -> bool:
    pairs = isinstance(value, list | tuple) and all(type(p) is tuple and len(p) == 2 for p in value)
    return pairs and any(isinstance(step, Recipe) for _, step in value)


def _dtype_names(dtypes: Any) -> list[str]:
    listed = dtypes if isinstance(dtypes, list | tuple) else [dtypes]
    return [getattr(dtype, "__name__", str(dtype)).removesuffix("_") for dtype in listed]


def _literal(value: Any, lenient: bool) -> Any:
    """The value as YAML can hold it. `lenient` lets lists stand for tuples and arrays. Raises `TypeError`."""
    if value is None or isinstance(value, str | int | float):
        return value
    if type(value) is list or (lenient and type(value) in (tuple, range)):
        return [_literal(item, lenient) for item in value]
    if type(value) is dict and not _RESERVED_KEYS & value.keys():
        return {_literal(np.asarray(key).tolist(), False): _literal(v, lenient) for key, v in value.items()}
    is_short = lenient and isinstance(value, np.ndarray) and value.size <= _LONGEST_ARRAY
    if is_short and (value.dtype == np.float64 or value.dtype.kind in "iubUO"):
        return _literal(value.tolist(), lenient)
    raise TypeError(type(value))
