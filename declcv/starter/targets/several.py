"""A first spec's choices for several targets."""

from collections import Counter
from functools import cached_property
from typing import Any, ClassVar

import pandas as pd

from declcv.starter.targets.base import TargetDraft
from declcv.starter.text import Remarked
from declcv.targets.classes.reading import implied_positive
from declcv.targets.several import SeveralLabels, SeveralNumbers
from declcv.targets.several.base import Several


class _SeveralDraft(TargetDraft):
    """Several targets get the models of one, which the spec's compiler wraps where it must."""

    target_class: ClassVar[type[Several]]
    takes_several = True

    @property
    def kind(self) -> str:
        return self.target_class.model_task

    def can_blend(self, model: type) -> bool:
        return False

    @property
    def allows_target_encoding(self) -> bool:
        return False

    @property
    def outputs(self) -> int:
        return len(self.columns)


class SeveralLabelsDraft(_SeveralDraft):
    target_class = SeveralLabels

    @cached_property
    def counts(self) -> list[pd.Series]:
        """For each target, the rows of each value, commonest first."""
        counts = (self.table.frame[name].value_counts() for name in self.columns)
        return [each[each > 0] for each in counts]

    def is_likely(self) -> bool:
        return all(len(counts) <= 2 for counts in self.counts)

    def description(self) -> str:
        return f"Multi-label classification ({len(self.columns):,} labels)"

    def metrics(self, folds: int, blends: bool) -> list[str]:
        """A first spec's metrics for several labels. The AUC needs a few rows of each label in every fold."""
        ranking = ["roc_auc"] if self.scarcest_rows >= 4 * folds else []
        return [*ranking, "f1_macro", "f1_micro", "accuracy"]

    def data_keys(self, metric: str | None) -> dict[str, Any]:
        """The positive value, if the targets whose values don't imply it all have the same two."""
        unsettled = [counts for counts in self.counts if implied_positive(counts.index.tolist()) is None]
        rows = sum((Counter(counts.to_dict()) for counts in unsettled), Counter[Any]())
        if len(rows) != 2:
            return {}
        return {"positive": Remarked(min(rows, key=rows.__getitem__), "the rarer value")}

    @property
    def scarcest_rows(self) -> int:
        return min((int(counts.min()) for counts in self.counts if len(counts)), default=self.rows)


class SeveralNumbersDraft(_SeveralDraft):
    target_class = SeveralNumbers

    def is_likely(self) -> bool:
        return all(self.table.frame[name].dtype.kind in "iuf" for name in self.columns)

    def description(self) -> str:
        return f"Multi-output regression ({len(self.columns):,} targets)"

    def metrics(self, folds: int, blends: bool) -> list[str]:
        """Only R², since an average of errors would mix the targets' units."""
        return ["r2"]
