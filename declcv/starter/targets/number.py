"""A first spec's choices for a number as the target."""

import numpy as np

from declcv.starter.targets.base import TargetDraft
from declcv.targets.number import Number


class NumberDraft(TargetDraft):
    target_class = Number

    def is_likely(self) -> bool:
        return self.values.dtype.kind in "iuf"

    def description(self) -> str:
        return "Regression"

    def metrics(self, folds: int, blends: bool) -> list[str]:
        return ["rmse", "mae", "r2"]

    @property
    def allows_lags(self) -> bool:
        return self.is_likely()

    @property
    def logarithm(self) -> tuple[str, str] | None:
        """The logarithm that makes a skewed amount far more symmetric, if there is one."""
        values = self.values
        if not self.is_likely() or not np.isfinite(values).all() or values.min() < 0:
            return None
        function, inverse = ("log", "exp") if values.min() > 0 else ("log1p", "expm1")
        skew = values.skew()
        skew_after = getattr(np, function)(values).skew()
        return (function, inverse) if skew > 1 and abs(skew_after) < skew / 2 else None
