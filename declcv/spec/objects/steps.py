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
    """Turns recipes into the plain values of a spec. `names` keeps the objects that those refer to."""

    def __init__(self, names: ObjectNames) -> None:
        self.names = names

    def step(self, step: Recipe | str | None) -> dict[str, Any]:
        """An estimator, a pipeline, `"drop"` or `"passthrough"` as a step of a spec, without its name."""
        if not isinstance(step, Recipe):
            return {"use": step or PASSTHROUGH}
        if step.is_pipeline:
            return {"steps": self.steps(step["steps"])}
        document: dict[str, Any]
        arguments = dict(step.args)
        pandas_output = step.pandas_output
        if step.label == "sklearn.ColumnTransformer":
            document = {"columns": [self._branch(*branch) for branch in arguments.pop("transformers")]}
            if isinstance(step["remainder"], str):
                document["remainder"] = step["remainder"]
                arguments.pop("remainder", None)
            else:
                # The estimator stays among the arguments, which override this.
                document["remainder"] = "drop"
            pandas_output |= sklearn.get_config()["transform_output"] == "pandas"
        else:
            document = {"use": self.names.of(step.cls)}
        if arguments:
            document["with"] = {
                name: self.argument(step.cls, name, value) for name, value in arguments.items()
            }
        if pandas_output:
            document["output"] = "pandas"
        return document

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
        """The argument `name` of the class `owner` as a plain value, or else as a reference to the object."""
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
        """One of a `ColumnTransformer`'s transformers as an entry of a spec's `columns`."""
        is_pipeline = isinstance(step, Recipe) and step.is_pipeline
        steps = step["steps"] if is_pipeline else [(sole_step_name(step), step)]
        _, first_step = steps[0]
        branch = {"name": spec_name(name), "select": self._selection(columns, first_step)}
        if step != PASSTHROUGH:
            branch["steps"] = self.steps(steps)
        return branch

    def _selection(self, columns: Any, first_step: Any) -> Any:
        """The columns of a `ColumnTransformer`'s transformer as the `select` of a branch."""
        if isinstance(columns, Recipe):
            return {
                name: value if name == "pattern" else _dtype_names(value)
                for name, value in columns.args.items()
            }
        if isinstance(columns, str) and isinstance(first_step, Recipe) and first_step.label in VECTORIZERS:
            return [columns]
        if isinstance(columns, list | tuple | range | np.ndarray | pd.Index):
            items = pd.Series(columns, dtype=object).tolist()
            if all(isinstance(item, str) for item in items):
                return items
            if all(type(item) is int for item in items):
                return {"positions": items}
        return {"ref": self.names.of(columns.build() if isinstance(columns, Function) else columns)}


def spec_name(name: str) -> str:
    """A step's name without dots, which in a spec separate the names in a grid key."""
    return name.replace(".", "_")


def sole_step_name(step: Any) -> str:
    """The name of a branch's only step, which in scikit-learn needs no pipeline around it."""
    return step.cls.__name__.lower() if isinstance(step, Recipe) else str(step)


def _are_named_steps(value: Any) -> bool:
    """Whether an argument is a list of `(name, estimator)` pairs, as an ensemble or a union takes."""
    are_pairs = isinstance(value, list | tuple) and all(
        type(item) is tuple and len(item) == 2 for item in value
    )
    return are_pairs and any(isinstance(step, Recipe) for _, step in value)


def _dtype_names(dtypes: Any) -> list[str]:
    """The names by which a spec selects the dtype, or the dtypes, that `make_column_selector` was given."""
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
