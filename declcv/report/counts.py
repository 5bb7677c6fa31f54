"""The counts that a paper gives of a table: its events or classes, and its missing values."""

from collections.abc import Iterator
from typing import Any, Self

import numpy as np

from declcv.core.variable import Labels
from declcv.data import Dataset
from declcv.phrases import counted, joined
from declcv.statistics.records import Record

_MOST_NAMED = 20


def _label_counts(variable: Labels) -> dict[Any, int]:
    """The number of rows that have each label, including any that no row has."""
    counts = np.bincount(variable.values, minlength=len(variable.labels))
    return dict(zip(variable.labels.tolist(), counts.tolist(), strict=True))


class LabelCount(Record):
    """The number of rows in which one column of the target has one label."""

    column: str
    label: str
    rows: int


class Counts(Record):
    """The events or classes of a table, and its missing values."""

    labels: list[LabelCount]
    """For each column of labels in the target: the positive label or, if it has none, every label."""
    missing: dict[str, int]
    """The number of missing values of each feature that has any."""
    incomplete_rows: int
    """The rows that lack any feature."""

    @classmethod
    def of(cls, data: Dataset) -> Self:
        """Count the labels of a table's target, and the missing values of its features."""
        labels = [
            LabelCount(column=variable.name, label=str(label), rows=rows)
            for variable in data.target.variables(data.target.encode(data.y))
            if isinstance(variable, Labels)
            for label, rows in _label_counts(variable).items()
            if variable.positive is None or label == variable.positive
        ]
        is_missing = data.X.isna()
        missing = {str(name): int(count) for name, count in is_missing.sum().items() if count}
        return cls(labels=labels, missing=missing, incomplete_rows=int(is_missing.any(axis=1).sum()))

    def sentences(self, rows: int, where: str) -> Iterator[str]:
        """For the methods, given the table's number of rows. `where` names them, as "the 600 rows" does."""
        by_column: dict[str, list[str]] = {}
        for count in self.labels:
            share = f"{count.label} in {count.rows:,} ({count.rows / rows:.1%})"
            by_column.setdefault(count.column, []).append(share)
        facts = [f"{column} was {joined(shares, _MOST_NAMED)}" for column, shares in by_column.items()]
        if facts:
            yield f"Of {where}, {joined(facts, _MOST_NAMED)}."
        if not self.missing:
            yield f"None of {where} lacked a feature's value."
            return
        commonest = sorted(self.missing, key=lambda name: -self.missing[name])
        each = joined((f"{name} in {self.missing[name]:,}" for name in commonest), _MOST_NAMED)
        values = counted(sum(self.missing.values()), "value was", "values were")
        yield f"In {self.incomplete_rows:,} of {where}, {values} missing: {each}."
