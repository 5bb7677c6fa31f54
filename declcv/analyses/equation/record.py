"""What `report.json` holds of a linear winner's equation, and how it is evaluated."""

from typing import Literal

import numpy as np
import pandas as pd

from declcv.analyses.labels import Label, as_label
from declcv.statistics.records import Real, Record

FUNCTIONS = {"log": np.log, "log1p": np.log1p, "sqrt": np.sqrt}
"""What a term may apply to a number."""

Link = Literal["identity", "log", "log1p", "sqrt", "logit", "softmax", "rest", "cloglog"]
"""How the sum of an equation's terms becomes a prediction. `links.py` defines each."""


class Term(Record):
    """A coefficient times a number, or times 1 where a column has some level or is missing."""

    column: str
    level: Label | None = None
    """`None` for a number, and for the term of a missing value."""
    coefficient: Real = 0.0
    ratio: Real | None = None
    """e to the coefficient, where that is a ratio for one unit more, or against the reference level."""
    missing: bool = False
    """Whether the term is added where the column is missing, besides those of any imputed value."""
    knot: Real | None = None
    """If there is one, the number counts by how far it is above this, and as 0 below."""
    centre: Real = 0.0
    """What is subtracted from a number that is far from 0, such as a year, so that its powers stay small."""
    power: int = 1
    function: Literal["log", "log1p", "sqrt"] | None = None

    def values(self, column: pd.Series, imputed: Label | None) -> np.ndarray:
        """What the coefficient is multiplied by in each row. It is 0 for a gap that is not imputed."""
        gaps = column.isna().to_numpy()
        if self.missing:
            return gaps.astype(float)
        if self.level is not None:
            codes, levels = pd.factorize(column)
            # A gap has the code -1, which takes the last of these.
            matches = [label == self.level for label in (*map(as_label, levels.tolist()), imputed)]
            return np.array(matches, float)[codes]
        numbers = column.to_numpy(float, na_value=np.nan)
        if imputed is not None:
            numbers = np.where(gaps, float(imputed), numbers)
        if self.function:
            numbers = FUNCTIONS[self.function](numbers)
        if self.knot is not None:
            numbers = np.maximum(numbers - self.knot, 0)
        return np.where(gaps & (imputed is None), 0, (numbers - self.centre) ** self.power)


class Equation(Record):
    """The sum of `intercept` and `terms` gives the final model's prediction through `link`."""

    intercept: Real
    terms: list[Term]
    quantity: str
    """What it predicts, such as "probability"."""
    label: Label | None = None
    """The class or the label that the quantity is for."""
    link: Link
    ratio: str | None = None
    """What the terms' ratios are, such as "odds ratio"."""
    baseline_survival: Real | None = None
    """With the link `cloglog`, the probability of no event by the horizon where the sum is 0."""
    imputed: dict[str, Label] = {}
    """The value that takes the place of a missing one, by column."""
    references: dict[str, Label] = {}
    """The level that has no term, by column."""
    knots: dict[str, list[Real]] = {}

    def total(self, rows: pd.DataFrame) -> np.ndarray:
        """The sum of the intercept and the terms for each row."""
        total = np.full(len(rows), self.intercept)
        for term in self.terms:
            total += term.coefficient * term.values(rows[term.column], self.imputed.get(term.column))
        return total


class EquationRecord(Record):
    equation: Equation | None = None
    equations: list[Equation] = []
    """In place of `equation`: one for each of more than two classes, or of several targets."""


class NoEquation(Exception):
    """Its message says why the winner can't be written as an equation, to follow "since"."""
