"""What a first spec needs to know of its target."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any, ClassVar

import pandas as pd

from declcv.core.target import Target
from declcv.data import TypedTable


@dataclass(frozen=True)
class TargetDraft(ABC):
    """A kind of target, as far as `init` has to tell it from the table, before there is a spec to ask."""

    table: TypedTable
    columns: tuple[str, ...]
    """The columns that make up the target."""

    target_class: ClassVar[type[Target]]
    takes_several: ClassVar[bool] = False
    """Whether it is for a list of columns as `data.target`."""
    has_duration: ClassVar[bool] = False
    """Whether its first column is the one that `--duration` names."""

    @property
    def kind(self) -> str:
        """The value of `--task` that asks for it, and the key under which ranges.yaml gives its models."""
        return self.target_class.kind

    def has_metric(self, name: str) -> bool:
        return any(metric.name == name for metric in self.target_class().named_metrics())

    @property
    def values(self) -> pd.Series:
        """The target's first, and mostly only, column."""
        return self.table.frame[self.columns[0]]

    @property
    def rows(self) -> int:
        return len(self.table.frame)

    @abstractmethod
    def is_likely(self) -> bool:
        """Whether the columns look like this kind of target."""

    @abstractmethod
    def description(self) -> str:
        """The words that open the spec, such as "Regression"."""

    @abstractmethod
    def metrics(self, folds: int, blends: bool) -> list[str]:
        """The metrics to report, of which the first selects. A blend is best chosen on a smooth one."""

    def check(self) -> None:
        """Raise a `DataError` if the columns can't be this kind of target."""
        return

    def data_keys(self, metric: str | None) -> dict[str, Any]:
        """The keys of `data` that it needs, given the metric that the user asked for, if any."""
        return {}

    def leaks(self) -> dict[str, str]:
        """The columns that seem to give the target away, each with its reason, such as "looks like ..."."""
        return {}

    def can_blend(self, model: type) -> bool:
        """Whether a blend can take the mean of this model's responses."""
        return True

    @property
    def scarcest_rows(self) -> int:
        """The number of rows of the scarcest sort that every test set needs, such as the rarest class."""
        return self.rows

    @property
    def allows_search(self) -> bool:
        """Whether every inner training set of a nested search will have something to learn from."""
        return self.rows >= 10

    @property
    def allows_target_encoding(self) -> bool:
        """Whether `TargetEncoder` suits it, which splits the training rows once more."""
        return self.rows >= 100

    @property
    def allows_lags(self) -> bool:
        """Whether a first spec may forecast it from rolling means and lags of its values."""
        return False

    @property
    def outputs(self) -> int:
        """The number of trees that a booster grows in each boosting round."""
        return 1

    @property
    def logarithm(self) -> tuple[str, str] | None:
        """numpy's names for a logarithm and its inverse, if models should also be tried on that scale."""
        return None
