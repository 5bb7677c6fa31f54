"""Writing a fitted linear pipeline as equations, which must give its predictions for every training row."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from declcv.analyses.changed_rows import as_inputs, quantities_for
from declcv.analyses.equation.links import LINKS, rescaling
from declcv.analyses.equation.pipeline import is_cox, linear_sums
from declcv.analyses.equation.probes import typical_row
from declcv.analyses.equation.record import Equation, Link, NoEquation, Term
from declcv.analyses.equation.terms import ColumnTerms, column_terms
from declcv.analyses.equation.treatments import treatments
from declcv.core.quantity import Quantity, Scale
from declcv.data import Dataset

_TOLERANCE = 1e-6
"""The largest error of a prediction, as a share of the largest prediction."""
_SINGLE_TOLERANCE = 1e-4
"""The same for features in single precision, which the model's own arithmetic then has too."""
_ROWS_AT_ONCE = 20_000
_LARGEST_EXPONENT = 700


def equations_of(pipeline: Any, data: Dataset, features: list[str]) -> list[Equation]:
    """An equation in these features for each quantity that the pipeline predicts, or raises `NoEquation`.

    The terms are found by probing: each column is varied in one typical row, to see how the model's linear
    sum moves. The result is then checked against the predictions for every training row.
    """

    def sums_for(rows: pd.DataFrame) -> np.ndarray:
        return linear_sums(pipeline, as_inputs(rows, data))

    row = typical_row(data.X)
    treated = treatments(pipeline, data, row, features)
    columns = column_terms(sums_for, data.X, row, treated)
    knots = {name: sorted(set(treated[name].knots)) for name in columns if treated[name].knots}
    constants = sums_for(row)[0] - _terms_total(columns, row)

    quantities, predicted, sums = _on_training_rows(pipeline, data)
    tolerance = _SINGLE_TOLERANCE if (data.X.dtypes == np.float32).any() else _TOLERANCE
    tolerances = tolerance * np.abs(predicted).max(axis=0)
    link, factors, shifts = _link_between(sums, predicted, quantities[0].scale, tolerances)
    coefficients = factors * np.vstack([constants, *(column.coefficients for column in columns.values())])
    coefficients[0] += shifts
    if link == "softmax":  # Against the first class, the coefficients are log odds ratios.
        coefficients -= coefficients[:, [0]]
    ratio = "hazard ratio" if is_cox(pipeline) else LINKS[link].ratio
    equations = [
        _equation(quantity, link, ratio, columns, of_quantity.tolist(), knots)
        for quantity, of_quantity in zip(quantities, coefficients.T, strict=True)
    ]
    if link == "cloglog":
        equations = [_with_baseline_survival(equation, data) for equation in equations]
    if not (np.abs(predictions(equations, data.X) - predicted) <= tolerances).all():
        raise NoEquation(
            "no sum of each column's terms gives the predictions, as when columns are multiplied"
        )
    return equations


def _terms_total(columns: Mapping[str, ColumnTerms], row: pd.DataFrame) -> np.ndarray | int:
    """What all the terms add for one row, to the sum of each class or target."""
    return sum(
        coefficients * term.values(row[term.column], column.imputed)[0]
        for column in columns.values()
        for term, coefficients in zip(column.terms, column.coefficients, strict=True)
    )


def _link_between(
    sums: np.ndarray, predicted: np.ndarray, scale: Scale, tolerances: np.ndarray
) -> tuple[Link, np.ndarray, np.ndarray]:
    """The first link function that turns a linear model's sums into its predictions, within `tolerances`.

    It comes with the factor and the shift that each column of sums needs first. `scale` says whether the
    predictions are probabilities, risks, amounts or scores. Raises `NoEquation` if no link fits.
    """
    if sums.shape != predicted.shape:
        raise NoEquation("the model has no sum of its own for each class or target")
    for link, function in LINKS.items():
        if scale in function.scales:
            factors, shifts = rescaling(function, sums, predicted)
            if (np.abs(function.predict(factors * sums + shifts) - predicted) <= tolerances).all():
                return link, factors, shifts
    raise NoEquation("the predictions are not the model's sum, or its exponential, square or logistic curve")


def predictions(equations: Sequence[Equation], rows: pd.DataFrame) -> np.ndarray:
    """What a model's equations predict for some rows, with a column for each equation."""
    sums = np.column_stack([equation.total(rows) for equation in equations])
    if (baseline := equations[0].baseline_survival) is not None:
        return 1 - baseline ** np.exp(sums)
    return LINKS[equations[0].link].predict(sums)


def _on_training_rows(pipeline: Any, data: Dataset) -> tuple[list[Quantity], np.ndarray, np.ndarray]:
    """What the pipeline predicts, and for every row those predictions and its linear model's sums."""
    predicted = []
    sums = []
    for start in range(0, data.rows, _ROWS_AT_ONCE):
        rows = data.X.iloc[start : start + _ROWS_AT_ONCE].reset_index(drop=True)
        quantities = quantities_for(rows, pipeline, data)
        predicted.append(np.column_stack([quantity.values for quantity in quantities]).astype(float))
        sums.append(linear_sums(pipeline, as_inputs(rows, data)))
    return quantities, np.vstack(predicted), np.vstack(sums)


def _equation(
    quantity: Quantity,
    link: Link,
    ratio: str | None,
    columns: Mapping[str, ColumnTerms],
    coefficients: list[float],
    knots: dict[str, list[float]],
) -> Equation:
    """The record of one quantity's equation. `coefficients` has the intercept, and then one for each term.

    `ratio` is what e to a coefficient is called, such as "odds ratio". A column with a curved effect has
    none.
    """
    intercept, *slopes = coefficients
    blank_terms = [term for column in columns.values() for term in column.terms]
    curved = {term.column for term in blank_terms if term.knot is not None or term.function or term.power > 1}
    terms = []
    for term, coefficient in zip(blank_terms, slopes, strict=True):
        # A gap that isn't imputed has no value of the number to be compared with.
        is_bare_gap = term.missing and columns[term.column].imputed is columns[term.column].reference is None
        has_ratio = ratio and term.column not in curved and not is_bare_gap
        is_finite = abs(coefficient) < _LARGEST_EXPONENT
        numbers = {
            "coefficient": coefficient,
            "ratio": math.exp(coefficient) if has_ratio and is_finite else None,
        }
        terms.append(Term(**(dict(term) | numbers)))
    return Equation(
        intercept=intercept,
        terms=terms,
        quantity=quantity.name,
        label=quantity.label,
        link=link,
        ratio=ratio,
        imputed={name: column.imputed for name, column in columns.items() if column.imputed is not None},
        references={
            name: column.reference for name, column in columns.items() if column.reference is not None
        },
        knots=knots,
    )


def _with_baseline_survival(equation: Equation, data: Dataset) -> Equation:
    """A Cox model's equation with a mean sum of 0 over the training rows, and the survival at that sum."""
    log_hazard = float(equation.total(data.X).mean())
    baseline = math.exp(-math.exp(log_hazard))
    return Equation(
        **(dict(equation) | {"intercept": equation.intercept - log_hazard, "baseline_survival": baseline})
    )
