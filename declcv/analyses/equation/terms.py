"""Each column's terms, found from how a linear pipeline's sums move when that column alone changes."""

import math
from collections.abc import Callable, Iterator, Mapping
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import pandas as pd

from declcv.analyses.equation.probes import effects
from declcv.analyses.equation.record import FUNCTIONS, NoEquation, Term
from declcv.analyses.equation.treatments import Treatment
from declcv.analyses.labels import Label, as_label
from declcv.statistics.records import rounded

_MOST_LEVELS = 500
_HIGHEST_POWER = 4
_NOISE = 1e-9
"""An effect below this share of a column's whole effect is taken for rounding."""


class ColumnTerms(NamedTuple):
    """One column's part of the equations."""

    terms: list[Term]
    coefficients: np.ndarray
    """A row for each term, and a column for each class or target."""
    imputed: Label | None
    reference: Label | None = None


def column_terms(
    sums: Callable[[pd.DataFrame], np.ndarray],
    features: pd.DataFrame,
    row: pd.DataFrame,
    treatments: Mapping[str, Treatment],
) -> dict[str, ColumnTerms]:
    """The equation's terms for each column that has an effect.

    `sums` gives the model's linear sums for some rows. Each column is varied in the typical `row`, and its
    terms are solved from how the sums move. `treatments` has what the steps do to each column.
    """
    numbers = [name for name, treatment in treatments.items() if not treatment.has_levels]
    row = row.astype(dict.fromkeys(numbers, float))  # Single precision would hide small effects.
    values = {name: _probe_values(features[name], treatment) for name, treatment in treatments.items()}
    noise = 1e-13 * np.abs(sums(row)).max()
    found = {}
    for name, moves in effects(sums, row, values).items():
        if not np.isfinite(moves).all():
            raise NoEquation(f"some values of {name} give no prediction")
        if len(moves) and np.abs(moves).max() > noise:
            solve = _level_terms if treatments[name].has_levels else _number_terms
            found[name] = solve(name, values[name], moves, treatments[name], noise)
    return found


def _probe_values(column: pd.Series, treatment: Treatment) -> pd.Series:
    """Values that reveal a column's whole effect, in order. The last is missing if some row's is."""
    if treatment.has_levels:
        distinct = column.drop_duplicates()
        codes, _ = pd.factorize(distinct, sort=True, use_na_sentinel=False)
        return distinct.iloc[np.argsort(codes)[: _MOST_LEVELS + 1]]
    if not column.count():
        return pd.Series([], dtype=float)
    low = float(column.min())
    high = float(column.max())
    edges = [low, high if high > low else low + 1]
    count = 3 * _HIGHEST_POWER
    if knots := treatment.knots:  # A spline also says what happens beyond its knots.
        margin = (knots[-1] - knots[0]) / 4
        edges = np.unique([min(low, knots[0] - margin), *knots, max(high, knots[-1] + margin)]).tolist()
        count = treatment.degree + 3
    numbers = np.concatenate([np.linspace(start, end, count) for start, end in pairwise(edges)])
    return pd.Series(np.append(numbers, np.nan) if column.hasnans else numbers)


def _level_terms(
    name: str, values: pd.Series, moves: np.ndarray, treatment: Treatment, noise: float
) -> ColumnTerms:
    """A column of labels as terms: one for each level but the reference, and one for a missing value.

    The last is left out if a missing value just counts as the imputed level. `moves` has how far the model's
    linear sums move from a typical row's when the column takes each of the `values`. A move below `noise` is
    rounding.
    """
    if len(values) > _MOST_LEVELS:
        raise NoEquation(f"{name} has over {_MOST_LEVELS} values, and each would need a term")
    known = values.notna().to_numpy()
    by_level = dict(zip(map(as_label, values[known].tolist()), moves[known], strict=True))
    reference = treatment.dropped if treatment.dropped in by_level else next(iter(by_level))
    # A constant such as "unknown" is no level of the table's, so a gap then has a term of its own.
    imputed = next((level for level in by_level if level == treatment.imputed), None)
    terms = [Term(column=name, level=level) for level in by_level if level != reference]
    coefficients = [move - by_level[reference] for level, move in by_level.items() if level != reference]
    if not known.all():
        extra = moves[~known][0] - by_level[reference if imputed is None else imputed]
        if imputed is None or np.abs(extra).max() > noise:
            terms.append(Term(column=name, missing=True))
            coefficients.append(extra)
    return ColumnTerms(terms, np.array(coefficients), imputed, reference)


def _number_terms(
    name: str, values: pd.Series, moves: np.ndarray, treatment: Treatment, noise: float
) -> ColumnTerms:
    """The simplest terms that give a numeric column's effect exactly, or raises `NoEquation`.

    `moves` has how far the model's linear sums move from a typical row's when the column takes each of the
    `values`. A move below `noise` is rounding.
    """
    tolerance = max(_NOISE * np.abs(moves).max(), 10 * noise)
    gap = [Term(column=name, missing=True)] if values.hasnans else []
    for form in _possible_terms(name, treatment, _centre(values)):
        terms = form + gap
        inputs = np.column_stack([term.values(values, treatment.imputed) for term in terms])
        if not np.isfinite(inputs).all():
            continue
        coefficients, error = _least_squares(inputs, moves)
        if error > tolerance:
            continue
        # Terms that only hold rounding errors are left out, if the others do without them.
        sizes = np.abs(coefficients).max(axis=1) * np.ptp(inputs, axis=0)
        needed = np.flatnonzero(sizes > 1000 * tolerance)
        fewer, error = _least_squares(inputs[:, needed], moves)
        if error <= tolerance:
            return ColumnTerms([terms[i] for i in needed], fewer, treatment.imputed)
        return ColumnTerms(terms, coefficients, treatment.imputed)
    raise NoEquation(f"the steps bend {name} in a way that is no power, logarithm, root or spline")


def _centre(values: pd.Series) -> float:
    """A round number amid some values if they are far from 0 for their range, and else 0.

    It is subtracted before powers are taken, so that those of a year, say, stay small.
    """
    width = values.max() - values.min()
    middle = values.min() + width / 2
    return round(middle, -math.floor(math.log10(width))) if abs(middle) > 2 * width else 0.0


def _possible_terms(name: str, treatment: Treatment, centre: float) -> Iterator[list[Term]]:
    """The sets of terms that a number may have, the simplest first.

    These are a line and then, if the column has knots, its spline, or else functions and polynomials.
    `centre` is subtracted before powers are taken.
    """
    line = Term(column=name)
    yield [line]
    if treatment.knots:
        degree = treatment.degree
        knots = [rounded(knot) for knot in treatment.knots]
        pieces = []
        for knot in dict.fromkeys(knots):
            # A spline is smooth at a knot, but less so at its ends and where knots coincide.
            lowest = 1 if knot in (knots[0], knots[-1]) else max(1, degree + 1 - knots.count(knot))
            pieces += [Term(column=name, knot=knot, power=power) for power in range(lowest, degree + 1)]
        yield [line, *pieces]
        powers = [Term(column=name, centre=centre, power=power) for power in range(1, degree + 1)]
        yield powers + [piece for piece in pieces if piece.knot not in (knots[0], knots[-1])]
        return
    for function in FUNCTIONS:
        yield [Term(column=name, function=function)]
    for function in FUNCTIONS:
        yield [line, Term(column=name, function=function)]
    for highest in range(2, _HIGHEST_POWER + 1):
        yield [Term(column=name, centre=centre, power=power) for power in range(1, highest + 1)]


def _least_squares(inputs: np.ndarray, moves: np.ndarray) -> tuple[np.ndarray, float]:
    """The least-squares coefficients of some inputs beside a constant, and the largest error that is left."""
    centred = inputs - inputs.mean(axis=0)
    scales = np.linalg.norm(centred, axis=0)
    scales[scales == 0] = 1
    wanted = moves - moves.mean(axis=0)
    coefficients = np.linalg.lstsq(centred / scales, wanted)[0] / scales[:, None]
    return coefficients, float(np.abs(centred @ coefficients - wanted).max())
