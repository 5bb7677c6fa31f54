"""The `validation` of a first spec: the larger the table, the fewer fits an honest estimate needs."""

from dataclasses import dataclass
from typing import Any

from declcv.starter.series import Series
from declcv.starter.targets import TargetDraft
from declcv.starter.text import Remarked


@dataclass(frozen=True)
class Sizing:
    """A way to validate a search, and what it costs."""

    keys: dict[str, Any]
    """The spec's `validation`."""
    fits: int
    """The fits that a candidate takes if it runs to the end, with the refit on all rows."""
    passes: float
    """The training rows of all those fits, over the table's rows."""
    fewest_rows: int = 0
    """The size from which a table's estimate is precise enough this way."""

    @property
    def folds(self) -> int:
        return int(self.keys.get("n_splits", 1))


def _nested_folds(k: int) -> Sizing:
    """Nested k-fold validation, in which two outer folds share each inner fit."""
    inner_fits = k * (k - 1) // 2
    return Sizing({"n_splits": k}, k + inner_fits + 1, (k - 1) + inner_fits * (k - 2) / k + 1)


_HOLDOUT = {"scheme": "holdout", "test_size": 0.2}
_INNER_REMARK = "picks the winner within the training rows"
_THOROUGH_FIRST = (
    _nested_folds(5),
    _nested_folds(4),
    Sizing({**_HOLDOUT, "nested": Remarked({"n_splits": 3}, _INNER_REMARK)}, 5, 3.4, fewest_rows=4_000),
    Sizing({**_HOLDOUT, "nested": Remarked(dict(_HOLDOUT), _INNER_REMARK)}, 3, 2.4, fewest_rows=15_000),
)
_FEWEST_HELD_OUT = 100
"""A hold-out needs this many rows of the rarest class in the table."""
_LARGE_ROWS = 20_000
_HUGE_ROWS = 100_000


def sizings_for(target: TargetDraft) -> list[Sizing]:
    """The ways of validating that suit a table. The first is the default, and each later one is cheaper."""
    if not target.allows_search:
        return [_nested_folds(2)]
    if target.scarcest_rows < 5:
        return [_nested_folds(4)]
    if target.scarcest_rows < _FEWEST_HELD_OUT:
        return list(_THOROUGH_FIRST[:2])
    suitable = [sizing for sizing in _THOROUGH_FIRST if target.rows >= sizing.fewest_rows]
    if target.rows >= _HUGE_ROWS:
        return suitable[-1:]
    return suitable[-2:] if target.rows >= _LARGE_ROWS else suitable


def validation_section(sizing: Sizing, target: TargetDraft, series: Series | None) -> Remarked:
    """A first spec's `validation` for this way of validating, with comments that say why."""
    keys = dict(sizing.keys)
    if "scheme" in keys:
        return Remarked(keys, "with so many rows, one held-out part is enough")
    if series and series.test_size:
        keys["test_size"] = Remarked(
            series.test_size, "steps in a fold; short series need the rest to train on"
        )
    if target.scarcest_rows < 5:
        keys["n_splits"] = Remarked(sizing.folds, f"the rarest class has only {target.scarcest_rows}")
    return Remarked(keys, "the scheme follows the target, and any groups or time")
