"""What every check is given, what it answers, and the wording that checks share."""

from dataclasses import dataclass
from functools import cached_property
from typing import Literal, NamedTuple

import numpy as np
import pandas as pd

from declcv.checks.copies import Duplicates
from declcv.checks.sample import Sample, draw
from declcv.core.metrics import Metric
from declcv.data.types.precision import unmasked
from declcv.study.experiment import Experiment

FEWEST_ROWS = 20
"""In a smaller table, any pattern in a column may be chance."""
_SCREENED = 500
"""Features are screened on this many rows, with extra rows of rare classes."""


class Verdict(NamedTuple):
    status: Literal["pass", "warn", "skip"]
    message: str


TOO_SMALL = Verdict("skip", f"There are fewer than {FEWEST_ROWS} rows.")


@dataclass(frozen=True, eq=False)
class Case:
    """An experiment, with the summaries of its data that several checks need."""

    experiment: Experiment

    @cached_property
    def features(self) -> dict[str, pd.Series]:
        data = self.experiment.data
        dropped = data.kinds.keys() - set(self.experiment.features_used)
        return {name: unmasked(column) for name, column in data.X.items() if name not in dropped}

    @cached_property
    def unused(self) -> dict[str, pd.Series]:
        """The columns that are neither features nor have a role."""
        return {name: unmasked(column) for name, column in self.experiment.data.unused.items()}

    @cached_property
    def sample(self) -> Sample:
        return self.sample_of(self.features, _SCREENED)

    @cached_property
    def duplicates(self) -> Duplicates:
        return Duplicates(self.features, self.sample, self.experiment.table.truth)

    def sample_of(self, columns: dict[str, pd.Series], size: int) -> Sample:
        table = self.experiment.table
        rows = draw(len(table.y), size, None if table.classes is None else table.truth)
        return Sample(columns, rows, self.experiment.data.kinds)

    def crossing(self, codes: np.ndarray) -> np.ndarray:
        """For each test row, fold after fold, whether one of its training rows has the same code."""
        found, count = [], codes.max() + 1
        for split in self.experiment.folds.outer:
            trained = np.zeros(count, bool)
            trained[codes[split.train.index]] = True
            found.append(trained[codes[split.test.index]])
        return np.concatenate(found)


def is_unit(metric: Metric) -> bool:
    """Whether a perfect score is 1, so that differences mean the same on any data."""
    return metric.higher_is_better and metric.bounds[1] == 1


def scale_of(metric: Metric, score: float) -> float:
    """What a difference from a score is measured against."""
    return 1.0 if is_unit(metric) else abs(score)


def signed(metric: Metric, score: float) -> float:
    """The score, such that greater is better."""
    return score if metric.higher_is_better else -score


def removal(case: Case, count: int) -> str:
    """The spec change that takes some features out."""
    them = "it" if count == 1 else "them"
    if case.experiment.spec.data.features is None:
        return f"add {them} to data.drop"
    return f"remove {them} from data.features"
