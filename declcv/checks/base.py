"""What a check is, what it is given and what it answers, and the wording that checks share."""

from collections.abc import Callable
from copy import copy
from dataclasses import dataclass
from functools import cached_property
from typing import Literal, NamedTuple

import numpy as np
import pandas as pd

from declcv.checks.duplicate_sets import Duplicates
from declcv.checks.sample import Sample, draw
from declcv.core.metric import Metric
from declcv.core.variable import Variable
from declcv.data.types.precision import unmasked
from declcv.statistics.estimates import Estimates
from declcv.study.experiment import Experiment
from declcv.study.search import Search

FEWEST_ROWS = 20
"""In a smaller table, any pattern in a column may be chance."""
_SAMPLE_ROWS = 500
"""The first look at the features takes this many rows, with extra rows of rare classes."""
_MOST_TARGETS = 10
"""A check of one variable looks at no more targets than this, since each adds to its false alarms."""


class Verdict(NamedTuple):
    """A check's answer. A warning's message has the evidence, and then the remedy."""

    status: Literal["pass", "warn", "skip"]
    message: str


TOO_SMALL = Verdict("skip", f"There are fewer than {FEWEST_ROWS} rows.")


@dataclass(frozen=True, eq=False)
class Context:
    """What a check is given: an experiment, any results, and summaries of the data that checks share."""

    experiment: Experiment
    _search: Search | None = None
    _estimates: Estimates | None = None
    _variable: int = 0

    @property
    def has_results(self) -> bool:
        """Whether there are a `search` and its `estimates`. `declcv check` has neither."""
        return self._search is not None and self._estimates is not None

    @property
    def search(self) -> Search:
        """The finished search. Only a check that needs results may read it."""
        assert self._search is not None
        return self._search

    @property
    def estimates(self) -> Estimates:
        """The scores with their intervals and baselines. Only a check that needs results may read them."""
        assert self._estimates is not None
        return self._estimates

    @cached_property
    def features(self) -> dict[str, pd.Series]:
        """The features that some candidate uses."""
        data = self.experiment.data
        dropped = data.kinds.keys() - set(self.experiment.features_used)
        return {name: unmasked(column) for name, column in data.X.items() if name not in dropped}

    @cached_property
    def unused(self) -> dict[str, pd.Series]:
        """The columns that are neither features nor have a role."""
        return {name: unmasked(column) for name, column in self.experiment.data.unused.items()}

    @cached_property
    def sample(self) -> Sample:
        """A few hundred rows of the features, for a first look at all of them."""
        return self.sample_of(self.features, _SAMPLE_ROWS)

    @cached_property
    def duplicates(self) -> Duplicates:
        """The sets of rows with identical features, found once for all the checks."""
        return Duplicates(self.features, self.sample, self.experiment.table.truth)

    @property
    def target(self) -> Variable:
        """The variable that a check looks at, if it takes one at a time. By default it is the first."""
        return self.experiment.table.variables[self._variable]

    def for_variable(self, position: int) -> "Context":
        """A copy whose `target` is the variable at `position`. It keeps the summaries made so far."""
        context = copy(self)
        vars(context)["_variable"] = position  # The class is frozen, and `replace` would lose them.
        return context

    def sample_of(self, columns: dict[str, pd.Series], size: int) -> Sample:
        """About `size` rows of these columns, with extra rows of rare classes."""
        table = self.experiment.table
        rows = draw(len(table.y), size, table.strata)
        return Sample(columns, rows, self.experiment.data.kinds)

    def seen_in_training(self, codes: np.ndarray) -> np.ndarray:
        """For each test row, fold after fold, whether one of its training rows has the same code.

        `codes` has a whole number for each row of the table, such as that of its subject or its period.
        """
        found = []
        count = codes.max() + 1
        for split in self.experiment.folds.outer:
            trained = np.zeros(count, bool)
            trained[codes[split.train.index]] = True
            found.append(trained[codes[split.test.index]])
        return np.concatenate(found)


@dataclass(frozen=True)
class Check:
    """A check's file defines one of these as `CHECK`. Without what it `needs`, the report leaves it out."""

    verdict: Callable[[Context], Verdict]
    needs: Literal["data", "test table", "results"] = "data"

    def can_run(self, context: Context) -> bool:
        """Whether the context has what this check `needs`."""
        if self.needs == "results":
            return context.has_results
        if self.needs == "test table":
            return context.experiment.data.test is not None
        return True


def for_each_target(check: Callable[[Context], Verdict]) -> Callable[[Context], Verdict]:
    """A check of one variable, run on each of several targets until it warns."""

    def verdict(context: Context) -> Verdict:
        """The first warning, with the name of its target, or else the verdict on the first target."""
        y = context.experiment.table.y
        first = check(context)
        if y.ndim == 1 or first.status == "skip":
            return first
        for position in range(min(y.shape[1], _MOST_TARGETS)):
            of_target = context.for_variable(position)
            found = check(of_target) if position else first
            if found.status == "warn":
                return Verdict("warn", f"For the target {of_target.target.name!r}: {found.message}")
        return first

    return verdict


def is_best_at_one(metric: Metric) -> bool:
    """Whether a perfect score is 1, so that differences mean the same on any data."""
    return metric.higher_is_better and metric.bounds[1] == 1


def scale_of(metric: Metric, score: float) -> float:
    """What a difference from a score is measured against: 1 if a perfect score is 1, or else the score."""
    return 1.0 if is_best_at_one(metric) else abs(score)


def removal_advice(context: Context, count: int) -> str:
    """How to take `count` features out of this spec, as in "add them to data.drop"."""
    them = "it" if count == 1 else "them"
    if context.experiment.spec.data.features is None:
        return f"add {them} to data.drop"
    return f"remove {them} from data.features"


def role_advice(context: Context, column: str) -> str:
    """The clause that ends the advice to give a column a role, if the spec lists it as a feature."""
    is_listed = column in (context.experiment.spec.data.features or ())
    return " and remove it from data.features" if is_listed else ""
