"""Partial dependence (Friedman, 2001): the final model's mean prediction with a column set to each value."""

import logging
from collections.abc import Iterator, Sequence
from typing import Annotated, Any

import numpy as np
import pandas as pd
from pydantic import Field

from declcv.analyses.base import Analysis, Cost, without_columns
from declcv.analyses.changed_rows import quantities_for
from declcv.analyses.dependence.record import Dependence, DependenceRecord
from declcv.analyses.dependence.report import DependencePart
from declcv.analyses.dependence.setter import ColumnSetter
from declcv.analyses.labels import as_label
from declcv.core.fit_warnings import one_line, quietly
from declcv.data import Dataset
from declcv.data.spec_expressions import Expressions
from declcv.errors import Problem, suggest
from declcv.phrases import counted
from declcv.spec.models.base import Texts
from declcv.study.experiment import Experiment
from declcv.study.refit import final_model
from declcv.study.search import Search
from declcv.study.setup import Setup
from declcv.study.suitability import features_used

MOST_ROWS = 2000
_MOST_VALUES = 20
_QUANTILES = np.linspace(0.025, 0.975, _MOST_VALUES)


class DependenceAnalysis(Analysis[Sequence[str], DependenceRecord]):
    name = "dependence"
    option = Annotated[
        Texts,
        Field(
            default=(),
            description="Columns that are set to each of their values in all rows, for the final model's "
            "mean prediction. Features that are derived from one follow it.",
        ),
    ]
    part = DependencePart

    def refusals(self, setup: Setup) -> Iterator[Problem]:
        """Each column must be listed once, and reach the model itself or through derived features."""
        if problems := list(without_columns(setup, self.name, "sets")):
            yield from problems
            return
        data = setup.data
        used = set(features_used(setup.candidates, data))
        seen = set()
        for i, typed_name in enumerate(self.options):
            key = ("analyses", self.name, i)
            column = data.column(typed_name)
            if column is None:
                yield Problem(
                    f"the data has no column {typed_name!r}", suggest(typed_name, data.column_names), key
                )
                continue
            setter = ColumnSetter(data, Expressions(setup.spec.data), column)
            if setter.name in seen:
                yield Problem(f"{typed_name!r} is listed twice", "remove one of them", key)
            elif not used & {setter.name, *setter.derived}:
                message = (
                    f"no model gets {typed_name!r}, or a feature that is derived from it in the same row"
                )
                yield Problem(message, "name a feature", key)
            elif data.kinds.get(setter.name) == "text" or not column.count():
                yield Problem(
                    f"{typed_name!r} has no numbers, dates or labels to be set to", "remove it", key
                )
            elif stuck := setter.first_stuck_column():
                message = f"the derived column {stuck!r} can't be computed anew when {typed_name!r} is set"
                yield Problem(
                    message, f"name {stuck!r} instead, or derive any lag as a column of its own", key
                )
            seen.add(setter.name)

    def cost(self, experiment: Experiment) -> Cost:
        """One fit on all rows, or one for each member of a blend."""
        fits = len(experiment.candidates) if experiment.spec.search.select == "blend" else 1
        return Cost(fits, f"{counted(len(self.options), 'column')}, about {_MOST_VALUES} values each")

    @quietly()
    def run(self, search: Search) -> DependenceRecord:
        """Fit the final model, and take each column's curves from it."""
        experiment = search.experiment
        data = experiment.data
        expressions = Expressions(experiment.spec.data)
        curves: list[Dependence] = []
        try:
            with final_model(search) as pipeline:
                for typed_name in self.options:
                    column = data.column(typed_name)
                    assert column is not None
                    setter = ColumnSetter(data, expressions, column)
                    curves += self._curves(pipeline, data, setter, column)
        except Exception as error:  # The user's steps may raise anything.
            logging.getLogger(__name__).debug("the final fit failed", exc_info=True)
            self.notes.append(f"There is no dependence, since a fit of the winner failed: {one_line(error)}")
        return DependenceRecord(dependence=curves)

    def _curves(
        self, pipeline: Any, data: Dataset, setter: ColumnSetter, column: pd.Series
    ) -> list[Dependence]:
        """One column's partial dependence: the fitted pipeline's mean prediction at each of its values.

        There is a curve for each predicted quantity, such as a class's probability. `setter` puts a value
        into all rows. If the model can't predict some value, there is no curve, and a note says why.
        """
        weights = np.ones(data.rows) if data.weights is None else data.weights
        rows = _sampled_rows(np.flatnonzero(weights > 0))
        kind = _axis_kind(column, data.kinds.get(setter.name))
        donors = _donor_rows(column.reset_index(drop=True)[weights > 0], kind)
        try:
            by_value = [quantities_for(setter.features(donor, rows), pipeline, data) for donor in donors]
            means = np.array(
                [[np.average(q.values, weights=weights[rows]) for q in each] for each in by_value]
            )
            if not np.isfinite(means).all():
                raise ValueError("some predictions are missing or infinite")
        except Exception as error:  # The user's steps may raise anything.
            logging.getLogger(__name__).debug("predicting with a changed column failed", exc_info=True)
            self.notes.append(
                f"There is no dependence on {setter.name}, since predicting failed: {one_line(error)}"
            )
            return []
        return [
            Dependence(
                column=setter.name,
                values=[as_label(value) for value in column.take(donors).tolist()],
                mean=curve.tolist(),
                quantity=quantity.name,
                label=quantity.label,
                kind=kind,
                rows=len(rows),
                derived=setter.derived,
            )
            for quantity, curve in zip(by_value[0], means.T, strict=True)
        ]


def _sampled_rows(rows: np.ndarray) -> np.ndarray:
    """All these rows, or a sample of them that is the same in every run."""
    if len(rows) <= MOST_ROWS:
        return rows
    return np.sort(np.random.default_rng(0).choice(rows, MOST_ROWS, replace=False))


def _axis_kind(column: pd.Series, feature_kind: str | None) -> str:
    """Whether a column's values are drawn along an axis, as numbers or dates, or as labels."""
    if feature_kind == "categorical" or column.nunique() <= 2 or column.dtype.kind not in "iufM":
        return "categorical"
    return "datetime" if column.dtype.kind == "M" else "numeric"


def _donor_rows(column: pd.Series, kind: str) -> np.ndarray:
    """For each value at which a curve is drawn, the position of a row that has it, in the values' order.

    The values are all of a few, or else the commonest labels or some quantiles. They are taken from real rows
    so that they have a dtype that the model takes. The column's index has the rows' positions.
    """
    known = column[~column.isin([np.inf, -np.inf])] if column.dtype.kind == "f" else column
    known = known.dropna()
    codes, _ = pd.factorize(known, sort=True)
    chosen, first_rows, counts = np.unique(codes, return_index=True, return_counts=True)
    if len(chosen) > _MOST_VALUES and kind == "categorical":
        chosen = np.sort(np.argsort(-counts, kind="stable")[:_MOST_VALUES])
    elif len(chosen) > _MOST_VALUES:
        # A value that most rows have, such as 0, would be nearly all the quantiles.
        dominant = np.flatnonzero(counts > len(codes) / 2)
        others = codes[~np.isin(codes, dominant)]
        chosen = np.union1d(dominant, np.quantile(others, _QUANTILES, method="inverted_cdf"))
    return known.index.to_numpy()[first_rows[chosen]]
