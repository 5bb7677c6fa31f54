"""Finding the column on which a step failed, since scikit-learn's errors give at most its position."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import chain, islice
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import OneToOneFeatureMixin

from declcv.core.columns import ColumnBranch, column_branches
from declcv.core.fit_warnings import one_line, quietly
from declcv.core.recipe import Recipe, package_of
from declcv.core.roles.training import fit_transform
from declcv.core.rows import Split
from declcv.core.table import Table
from declcv.errors import Problem
from declcv.splits.folds import Folds

_BY_COLUMN = (
    "FunctionTransformer",
    "KBinsDiscretizer",
    "OneHotEncoder",
    "SimpleImputer",
    "SplineTransformer",
)
_MOST_CAUSES = 5
_MOST_SPLITS = 30


@quietly()
def column_problems(failures: Mapping[str, Recipe], table: Table, folds: Folds) -> list[Problem]:
    """For each cause of failure, given with a pipeline that had it, the first column that is to blame."""
    splits = list(islice(chain(folds.outer, *folds.inner), _MOST_SPLITS))
    causes = islice(failures.items(), _MOST_CAUSES) if isinstance(table.X, pd.DataFrame) else ()
    found = (next(_blame_columns(cause, recipe, table, splits), None) for cause, recipe in causes)
    return [Problem(message) for message in dict.fromkeys(found) if message]


def _blame_columns(cause: str, recipe: Recipe, table: Table, splits: list[Split]) -> Iterator[str]:
    """A message for each split and branch in which one column alone makes a step fail with this cause.

    `cause` is the error's text. The column is found by halving the branch's columns.
    """
    columns = list(table.X.columns)
    branches = column_branches(recipe.chain[0], columns) or [ColumnBranch(recipe.chain[:-1], columns, False)]
    for split in splits:
        for branch in branches:
            names = branch.columns
            if not (branch.steps and names):
                continue
            probe = _ColumnProbe(branch.steps, table, split, cause)
            if not probe.fault(names):
                continue
            while len(names) > 1:
                half = names[: len(names) // 2]
                names = half if probe.fault(half) else names[len(half) :]
            if fault := probe.fault(names):
                yield f"{fault} the column {names[0]!r}"


class _ColumnProbe:
    """Runs the leading steps that treat each column alone, on some of the columns."""

    def __init__(self, steps: Sequence[Recipe], table: Table, split: Split, cause: str) -> None:
        self._steps = steps
        self._cause = cause
        self._training = table.roles(split.train.index)
        self._sides = [table.features(rows.index) for rows in (split.train, split.test)]

    def fault(self, names: list[str]) -> str | None:
        """Run the steps on just these columns. If one fails as the search did, or makes NaN, say so.

        The words, such as "StandardScaler fails on", go before the column's name.
        """
        train, test = (side[names] for side in self._sides)
        for step in self._steps:
            if not _works_by_column(step):
                return None
            finite = _is_finite(train) and _is_finite(test)
            name = step.cls.__name__
            try:
                made = step.build(self._training)
                train = fit_transform(made, train, self._training.y)
                test = made.transform(test)
            except Exception as error:
                same = one_line(error).partition(":")[0] == self._cause.partition(":")[0]
                return f"{name} fails on" if same else None
            if (
                finite
                and step.label == "sklearn.FunctionTransformer"
                and not (_is_finite(train) and _is_finite(test))
            ):
                return f"{name} gives missing or infinite values for"
        return None


def _works_by_column(step: Recipe) -> bool:
    """Whether the step treats each column alone, and is safe to run outside a worker.

    Only scikit-learn's and NumPy's code is, since other code might crash or never end.
    """
    by_column = issubclass(step.cls, OneToOneFeatureMixin) or step.cls.__name__ in _BY_COLUMN
    return by_column and all(package_of(code) in ("sklearn", "numpy") for code in step.code)


def _is_finite(X: Any) -> bool:
    """Whether a table holds no NaN or infinity. One that is not all floats passes."""
    values = np.asarray(X)
    return values.dtype.kind != "f" or bool(np.isfinite(values).all())
