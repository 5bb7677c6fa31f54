"""The table of good settings and ranges in ranges.yaml, and a model of it as a spec writes it."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from declcv.spec.yaml.source import Source
from declcv.starter.text import Remarked


@dataclass(frozen=True)
class Ranges:
    """One model for one kind of target, with the values of its arguments that are worth trying."""

    name: str
    use: str
    arguments: Mapping[str, Any] = field(default_factory=dict)
    """The entry's `with`."""
    grid: Mapping[str, Any] = field(default_factory=dict)
    """The values of some arguments, as a spec's grid gives them."""
    on_many_rows: Mapping[str, Any] = field(default_factory=dict)
    """Values that replace those of `grid` on a large table."""
    early_stopping: int | dict[str, Any] | None = None
    rounds: str | None = None
    """The argument that caps the boosting rounds. A small budget lowers it and raises `learning_rate`."""
    before: list[Any] = field(default_factory=list)
    """Steps that come between the shared pipeline and the model."""
    grid_before: Mapping[str, Any] = field(default_factory=dict)
    """The grid of those steps."""
    per_feature: list[str] = field(default_factory=list)
    """The keys of either grid whose values are to be divided by the number of features."""
    scales_target: bool = False
    """Whether the ranges are for a target with a standard deviation of 1."""
    seconds: tuple[float, float] = (0.1, 5)
    """A typical fit's processor time for each output: on any table, and more for each million cells."""
    remark: str | None = None
    logarithm: tuple[str, str] | None = None
    """numpy's names for the function of the target that the model is fitted to, and for its inverse."""

    @property
    def is_installed(self) -> bool:
        package, dot, _ = self.use.partition(".")
        return not dot or find_spec(package) is not None

    def on_log_scale(self, logarithm: tuple[str, str]) -> "Ranges":
        """A second model like this one, fitted to the target's logarithm.

        numpy names that and its inverse.
        """
        remark = "the target is skewed; scores stay in its own units"
        return replace(self, name=f"log_{self.name}", logarithm=logarithm, remark=remark)

    def step(self) -> dict[str, Any]:
        """The model as an item of the spec's `model`."""
        step: dict[str, Any] = {"use": self.use}
        if self.arguments:
            step["with"] = dict(self.arguments)
        if self.early_stopping:
            step["early_stopping"] = self.early_stopping
        if transform := self._target_transform():
            step = {"use": "TransformedTargetRegressor", "with": {"regressor": step, **transform}}
        if self.before:
            step = {"steps": [*self.before, {"name": "fit", **step}]}
        return {"name": Remarked(self.name, self.remark) if self.remark else self.name, **step}

    def grid_keys(self, features: int) -> dict[str, Any]:
        """The model's part of the spec's `grid`, for a table with this many features."""
        path = [self.name]
        if self.before:
            path.append("fit")
        if self._target_transform():
            path.append("regressor")
        keys = {}
        for prefix, grid in ((self.name, self.grid_before), (".".join(path), self.grid)):
            for key, values in grid.items():
                keys[f"{prefix}.{key}"] = _divided(values, features) if key in self.per_feature else values
        return keys

    def _target_transform(self) -> dict[str, Any]:
        """The arguments of the `TransformedTargetRegressor` around the model, if it needs one."""
        if self.logarithm:
            function, inverse = self.logarithm
            return {"func": {"ref": f"numpy.{function}"}, "inverse_func": {"ref": f"numpy.{inverse}"}}
        return {"transformer": {"use": "StandardScaler"}} if self.scales_target else {}


@cache
def ranges_for(kind: str) -> dict[str, Ranges]:
    """The table's models for a kind of target, by name."""
    table = Source.read(Path(__file__).with_suffix(".yaml")).value
    found = {}
    for name, entry in table.items():
        if kind in entry:
            shared = {key: value for key, value in entry.items() if not _is_for_one_kind(value)}
            keys = shared | entry[kind]
            found[name] = Ranges(name, arguments=keys.pop("with", {}), **keys)
    return found


def _is_for_one_kind(value: Any) -> bool:
    """Whether a value in a model's entry of ranges.yaml is its part for one kind of target."""
    return isinstance(value, dict) and "use" in value


def _divided(values: Any, divisor: int) -> Any:
    """A grid key's list or distribution, with each number divided and rounded to two digits."""
    if isinstance(values, dict):
        return {form: _divided(bounds, divisor) for form, bounds in values.items()}
    return [float(f"{value / divisor:.2g}") for value in values]
