"""Several targets at once: numbers, as multi-output regression, or yes/no labels, as multi-label."""

from declcv.targets.several.labels import SeveralLabels
from declcv.targets.several.numbers import SeveralNumbers

__all__ = ["SeveralLabels", "SeveralNumbers"]
