"""The values of one grid key: a list, a range or a distribution."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import stats

from declcv.errors import Problem, SpecError, suggest
from declcv.spec import limits

_FORMS = {
    "range": "[start, stop] or [start, stop, step]",
    "linspace": "[first, last, count]",
    "logspace": "[first exponent, last exponent, count]",
    "uniform": "[low, high]",
    "loguniform": "[low, high], above 0",
    "randint": "[low, high], whole numbers, without high itself",
    "lograndint": "[low, high], whole numbers from 1, without high itself",
}


@dataclass(frozen=True)
class GridAxis:
    """The `values` of one grid key. If it has a `distribution` to draw from, they are its two ends."""

    values: Sequence[Any]
    distribution: Any = None
    listed: bool = False
    """Whether the values were written out, as opposed to numbers between two ends."""
    log: bool = False


@dataclass(frozen=True)
class LogRandint:
    """Whole numbers from `low` up to but not `high`, spread evenly over their orders of magnitude."""

    low: int
    high: int

    def ppf(self, share: Any) -> Any:
        """The quantile function, under the name that scipy's distributions give it."""
        drawn = np.floor(stats.loguniform.ppf(share, self.low, self.high))
        return np.clip(drawn, self.low, self.high - 1).astype(int)

    def rvs(self, random_state: Any = None) -> int:
        """One random draw, under the name that scikit-learn's `ParameterSampler` calls."""
        return int(self.ppf(stats.uniform.rvs(random_state=random_state)))


def read_axis(value: Any, random: bool) -> GridAxis:
    """The axis for a grid key's value in the spec. `random` tells whether it may be a distribution."""
    if isinstance(value, list):
        if not value:
            raise SpecError(Problem("a grid key needs at least one value"))
        return GridAxis(value, listed=True)
    if not isinstance(value, dict) or len(value) != 1 or "use" in value or "ref" in value:
        raise SpecError(
            Problem("a grid key takes a list of values or a range", "put the values in square brackets")
        )
    ((form, numbers),) = value.items()
    if form not in _FORMS:
        raise SpecError(Problem(f"unknown kind of range {form!r}", suggest(form, _FORMS)))
    if form in ("uniform", "loguniform", "randint", "lograndint") and not random:
        raise SpecError(
            Problem(
                f"{form} is a distribution, which only a random or Bayesian search can use",
                "add search: {method: random, n: 50}",
            )
        )
    are_numbers = isinstance(numbers, list) and all(
        type(n) in (int, float) and abs(n) < 1e300 for n in numbers
    )
    axis = _axis(form, numbers) if are_numbers else None
    if axis is None:
        raise SpecError(Problem(f"{form} takes {_FORMS[form]}"))
    if not axis.values:
        raise SpecError(Problem("this range is empty", "range leaves out its stop"))
    return axis


def _axis(form: str, numbers: list[Any]) -> GridAxis | None:
    """The axis of a range or distribution of this form, or `None` if the numbers don't suit the form."""
    whole = all(type(number) is int for number in numbers)
    match form, numbers:
        case "range", [start, stop, *rest] if len(rest) < 2 and all(rest):
            step = rest[0] if rest else 1
            _check_count((stop - start) / step)
            return GridAxis(range(start, stop, step) if whole else np.arange(start, stop, step).tolist())
        case (("linspace" | "logspace"), [first, last, int(count)]) if count > 0:
            _check_count(count)
            if form == "logspace" and max(abs(first), abs(last)) > 300:
                raise SpecError(Problem("logspace takes exponents", "[-3, 2, 6] runs from 0.001 to 100"))
            return GridAxis(getattr(np, form)(float(first), float(last), count).tolist())
        case "uniform", [low, high] if low < high:
            return GridAxis([float(low), float(high)], stats.uniform(float(low), float(high - low)))
        case "loguniform", [low, high] if 0 < low < high:
            return GridAxis([float(low), float(high)], stats.loguniform(float(low), float(high)), log=True)
        case "randint", [low, high] if whole and -(2**62) < low < high < 2**62:
            return GridAxis([low, high - 1], stats.randint(low, high))
        case "lograndint", [low, high] if whole and 0 < low < high < 2**53:
            return GridAxis([low, high - 1], LogRandint(low, high), log=True)
    return None


def _check_count(count: float) -> None:
    """Refuse a range with more values than one grid key may have."""
    if count > limits.AXIS:
        shown = f"{math.ceil(count):,}" if count < 1e15 else "too many"
        raise SpecError(
            Problem(f"this range gives {shown} candidates; one key may have {limits.AXIS:,} values")
        )
