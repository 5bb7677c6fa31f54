"""Describing the training table and any test table, in all and by outcome."""

from collections.abc import Iterator, Sequence
from typing import Annotated, NamedTuple

import numpy as np
import pandas as pd
from pydantic import Field

from declcv.analyses.base import Analysis, Cost, without_columns
from declcv.analyses.describe.record import DescribedRows, DescribeRecord, Description
from declcv.analyses.describe.report import DescribePart
from declcv.analyses.describe.summaries import summaries
from declcv.analyses.subgroups.partition import partition
from declcv.data import Dataset
from declcv.errors import Problem
from declcv.phrases import counted
from declcv.spec.models.base import Flag
from declcv.study.experiment import Experiment
from declcv.study.search import Search
from declcv.study.setup import Setup

_MOST_OUTCOMES = 6
_MOST_COLUMNS = 500


class _Column(NamedTuple):
    """A column of the training table, followed by that of any test table."""

    name: str
    values: pd.Series
    kind: str


class DescribeAnalysis(Analysis[bool, DescribeRecord]):
    name = "describe"
    option = Annotated[
        Flag,
        Field(
            default=False,
            description="`true`: a paper's first table, with each feature by outcome and by table, and its "
            "missing values.",
        ),
    ]
    part = DescribePart

    def refusals(self, setup: Setup) -> Iterator[Problem]:
        """A problem if the features are not a table's columns, as with a sparse matrix."""
        return without_columns(setup, self.name, "summarises")

    def cost(self, experiment: Experiment) -> Cost:
        """No fits, and the number of features, for the table that `declcv check` shows."""
        return Cost(0, counted(len(experiment.data.kinds), "feature"))

    def run(self, search: Search) -> DescribeRecord:
        """The target's columns and the features, divided by the target's first column. No fit is made."""
        data = search.experiment.data
        tables = [data] if data.test is None else [data, data.test]
        columns = _target_columns(tables) + _feature_columns(tables)
        if len(data.kinds) > _MOST_COLUMNS:
            self.notes.append(f"Of {len(data.kinds):,} features, the first {_MOST_COLUMNS} are described.")
        by = columns[0]
        outcomes, codes = partition(by.values)
        if not 1 < len(outcomes) <= _MOST_OUTCOMES:
            outcomes = []
        elif by.kind != "numeric":  # The heads of the groups have its counts.
            columns = columns[1:]

        table_of_row = np.repeat(("training", "test")[: len(tables)], [table.rows for table in tables])
        masks = {}
        for table in dict.fromkeys(table_of_row.tolist()):
            masks[table, None] = table_of_row == table
            for code, outcome in enumerate(outcomes):
                masks[table, outcome] = masks[table, None] & (codes == code)
        by_column = [summaries(*column, list(masks.values())) for column in columns]
        groups = [
            DescribedRows(table=table, outcome=outcome, rows=int(mask.sum()), columns=list(found))
            for ((table, outcome), mask), *found in zip(masks.items(), *by_column, strict=True)
        ]
        return DescribeRecord(describe=Description(by=by.name if outcomes else None, groups=groups))


def _target_columns(tables: Sequence[Dataset]) -> list[_Column]:
    """The target's variables, each with the training table's rows and then any test table's."""
    target = tables[0].target
    variables = target.variables(target.encode(np.concatenate([table.y for table in tables])))
    return [_Column(variable.name, variable.column(), variable.column_type) for variable in variables]


def _feature_columns(tables: Sequence[Dataset]) -> list[_Column]:
    """The features to describe, each with the training table's rows and then any test table's."""
    kinds = list(tables[0].kinds.items())[:_MOST_COLUMNS]
    return [
        _Column(name, pd.concat([table.X[name] for table in tables], ignore_index=True), kind)
        for name, kind in kinds
    ]
