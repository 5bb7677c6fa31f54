"""A spec's grids as the spaces that a Bayesian search proposes from."""

from collections.abc import Mapping
from functools import partial

from declcv.core.candidate import Candidate
from declcv.core.space import Range, Space
from declcv.errors import SpecError
from declcv.spec.compile.axes import GridAxis
from declcv.spec.compile.compiler import Compiled
from declcv.spec.compile.grid import size_of


def spaces_of(compiled: Compiled) -> list[Space]:
    """The space of each of the spec's models."""
    return [
        Space(
            [{dimension.key: _range(dimension.axis) for dimension in grid} for grid in grids],
            sum(map(size_of, grids)),
            partial(_candidate, compiled, model),
        )
        for model, grids in compiled.grids.items()
    ]


def _range(axis: GridAxis) -> Range:
    """What a Bayesian search sees of a grid key: a distribution's bounds, or positions among its values."""
    if axis.distribution:
        return Range(axis.values[0], axis.values[-1], axis.log)
    values = axis.values if axis.listed else ()
    numbers = all(type(value) in (int, float) for value in values)
    ordered = numbers and list(values) in (sorted(values), sorted(values, reverse=True))
    return Range(0, len(axis.values) - 1, ordered=ordered)


def _candidate(compiled: Compiled, model: str, grid: int, point: Mapping[str, float]) -> Candidate:
    """The candidate at a point that was proposed in one of a model's grids. Raises if it has a problem."""
    choices = {
        dimension.key: dimension.drawn(point[dimension.key]) for dimension in compiled.grids[model][grid]
    }
    candidate = compiled.candidate(model, choices)
    if compiled.problems:
        raise SpecError(*compiled.problems)
    return candidate
