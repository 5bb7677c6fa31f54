"""A first spec's choices for the time to an event."""

from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from declcv.starter.targets.base import TargetDraft
from declcv.starter.targets.classes import ClassesDraft
from declcv.starter.text import Remarked
from declcv.targets.classes.reading import implied_positive
from declcv.targets.event import TimeToEvent

_FEWEST_PER_FOLD = 5
"""A horizon is set only if each fold can expect this many events by then, and as many rows beyond it."""


class EventDraft(TargetDraft):
    """Its columns are the duration and the event."""

    target_class = TimeToEvent
    has_duration = True

    @cached_property
    def outcome(self) -> ClassesDraft:
        """The event column by itself."""
        return ClassesDraft(self.table, self.columns[1:])

    @cached_property
    def event(self) -> Any:
        """The value that means the event: the one that the labels imply, or else a guess.

        The guess is the greater of two numbers, or the label whose rows have the shorter durations.
        """
        labels = self.outcome.counts.index.tolist()
        implied = implied_positive(labels)
        if implied is not None or not labels:
            return implied
        if self.outcome.values.dtype.kind in "iuf":  # R codes the event as 2, and censoring as 1.
            return max(labels)
        return self._durations.groupby(self.outcome.values, observed=True).mean().idxmin()

    @property
    def _durations(self) -> pd.Series:
        return pd.to_numeric(self.values, errors="coerce")

    @cached_property
    def horizon(self) -> float | None:
        """A first spec's horizon: the median duration to two digits, unless few rows lie on either side."""
        durations = self._durations
        horizon = float(f"{durations.median():.2g}")
        events = ((self.outcome.values == self.event) & (durations <= horizon)).sum()
        is_known = horizon > 0 and min(events, (durations > horizon).sum()) >= 5 * _FEWEST_PER_FOLD
        return horizon if is_known and np.isfinite(horizon) else None

    def is_likely(self) -> bool:
        return True

    def description(self) -> str:
        return "Time to an event"

    def metrics(self, folds: int, blends: bool) -> list[str]:
        """A first spec's survival metrics. All but the C-index need a horizon."""
        if self.horizon is None:
            return ["c_index"]
        return ["c_index", "roc_auc", "integrated_brier", "observed_to_expected"]

    def data_keys(self, metric: str | None) -> dict[str, Any]:
        """The target with a horizon, and the value of the event if the labels don't imply it."""
        duration, event = self.columns
        target: dict[str, Any] = {"duration": duration, "event": event}
        if self.horizon is not None:
            horizon = int(self.horizon) if self.horizon.is_integer() else self.horizon
            target["horizon"] = Remarked(horizon, "risks are stated at this time; it is the median duration")
        labels = self.outcome.counts.index.tolist()
        if len(labels) != 2 or implied_positive(labels) is not None:
            return {"target": target}
        positive = labels[labels.index(self.event)]
        return {"target": target, "positive": Remarked(positive, "a guess: check that this means the event")}

    def leaks(self) -> dict[str, str]:
        """A further column that looks like a follow-up time of the event, with the reason to drop it."""
        name = self.outcome.follow_up(other_than=self.columns[0])
        return {name: "looks like another follow-up time"} if name else {}

    def can_blend(self, model: type) -> bool:
        return self.horizon is not None and hasattr(model, "predict_survival_function")

    @property
    def scarcest_rows(self) -> int:
        return self.outcome.scarcest_rows

    @property
    def allows_search(self) -> bool:
        return bool((self.outcome.values == self.event).sum() >= 10)

    @property
    def allows_target_encoding(self) -> bool:
        return False
