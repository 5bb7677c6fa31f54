"""A first spec's choices for a target of classes."""

from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from declcv.data.follow_up_times import find_follow_up
from declcv.errors import DataError, Problem
from declcv.starter.survey import is_discrete
from declcv.starter.targets.base import TargetDraft
from declcv.starter.text import Remarked, Suggestion
from declcv.targets.classes import Classes
from declcv.targets.classes.reading import implied_positive


class ClassesDraft(TargetDraft):
    target_class = Classes

    @cached_property
    def counts(self) -> pd.Series:
        """The rows of each class, commonest first."""
        counts = self.values.value_counts()
        return counts[counts > 0]

    def is_likely(self) -> bool:
        """Whether the target is labels, or a few whole numbers that each fill several rows."""
        counts = self.counts
        if self.values.dtype.kind not in "iuf" or len(counts) <= 2:
            return True
        are_common = counts.min() >= 5 or (len(counts) <= 5 and counts.mean() >= 5)
        return is_discrete(self.values.dropna()) and len(counts) <= 10 and are_common

    def description(self) -> str:
        return f"Classification ({len(self.counts):,} classes)"

    def metrics(self, folds: int, blends: bool) -> list[str]:
        """A first spec's metrics for classes.

        It has the AUC only if each of the `folds` can have both classes. A spec that `blends` selects on the
        log loss, which is smooth.
        """
        names = ["log_loss"] if blends else []
        if self.scarcest_rows < folds:
            return [*names, "accuracy", "balanced_accuracy"]
        if len(self.counts) == 2:
            names.append("roc_auc")
        return [*names, "balanced_accuracy", "accuracy"]

    def check(self) -> None:
        """Refuse a column whose values hardly repeat."""
        classes = len(self.counts)
        if classes < 2 or (self.counts.iloc[1] >= 2 and classes <= max(20, self.rows / 2)):
            return
        name = self.columns[0]
        message = f"the target {name!r} has too few rows per class: {classes:,} classes in {self.rows:,} rows"
        if self.table.kinds[name] == "numeric":
            raise DataError(Problem(message, "pass --task regression"))
        raise DataError(Problem(message, "name a column whose values repeat, or a numeric one"))

    def data_keys(self, metric: str | None) -> dict[str, Any]:
        """The keys of `data` that these classes need: a type if they have fractions, or else `positive`.

        Two labels that don't imply the positive one get the rarer: set if `metric` needs it, and else as a
        comment.
        """
        if not is_discrete(self.counts.index):
            return {"types": {self.columns[0]: "categorical"}}
        labels = self.counts.index.tolist()
        if len(labels) != 2 or implied_positive(labels) is not None:
            return {}
        unsettled = Classes(classes=np.array(labels))
        if metric and self.has_metric(metric) and unsettled.metric(metric).problems:
            return {"positive": Remarked(labels[1], f"the rarer class; {metric} depends on it")}
        return {"positive": Suggestion([labels[1]], "For f1, precision and recall:")}

    def follow_up(self, other_than: str | None = None) -> str | None:
        """The column that looks like the time for which a yes-or-no outcome was awaited, if any does."""
        labels = self.counts.index.tolist()
        if len(labels) != 2:
            return None
        (outcome,) = self.columns
        columns = {
            name: column for name, column in self.table.frame.items() if name not in (outcome, other_than)
        }
        event = implied_positive(labels)
        is_event = self.values == (labels[1] if event is None else event)
        return find_follow_up(columns, outcome, is_event.to_numpy(bool), event is not None)

    def leaks(self) -> dict[str, str]:
        """A column that looks like the outcome's follow-up time, and so gives it away, with the reason."""
        name = self.follow_up()
        if name is None:
            return {}
        target = f"target: {{duration: {name}, event: {self.columns[0]}}}"
        return {name: f"looks like a follow-up time. To predict that, --duration {name} writes {target}"}

    def can_blend(self, model: type) -> bool:
        return hasattr(model(), "predict_proba")

    @property
    def scarcest_rows(self) -> int:
        return int(self.counts.min()) if len(self.counts) else self.rows

    @property
    def allows_search(self) -> bool:
        """Whether the two commonest classes have enough rows for every inner training set to hold both."""
        if len(self.counts) < 2:
            return super().allows_search
        return bool(self.counts.iloc[0] >= 5 and self.counts.iloc[1] >= 3)

    @property
    def allows_target_encoding(self) -> bool:
        # It makes a column for each class.
        return super().allows_target_encoding and self.scarcest_rows >= 10 and len(self.counts) <= 10

    @property
    def outputs(self) -> int:
        return len(self.counts) if len(self.counts) > 2 else 1
