"""How much of a column's variation lies between some parts of the rows, such as folds or periods."""

import numpy as np
from scipy import special

from declcv.core.variable import Variable

_TARGET_SHARE = 0.05
"""The parts must explain this much of the target."""
_CHANCE = 0.001
"""The p-value that a share must stay under, after correcting for the number of tests."""


def target_share(target: Variable, parts: np.ndarray) -> float:
    """The share of the target's variance that lies between parts, or 0 if it is small or may be chance.

    A number counts by its ranks, and classes by whichever of the commonest gives the largest share.
    """
    indicators = target.indicators()
    return max(share_between(values, parts, len(indicators), _TARGET_SHARE) for values in indicators)


def share_between(values: np.ndarray, parts: np.ndarray, tests: int, least: float) -> float:
    """The share of the values' variance that lies between parts, or 0 if it is below `least` or chance.

    `parts` has a code for each row, such as its fold, and rows with -1 are left out. The test for chance is
    corrected for the number of `tests` that the caller makes.
    """
    values = values[parts >= 0].astype(float)
    parts = parts[parts >= 0]
    counts = np.bincount(parts)
    values = values - values.mean()
    share = (np.bincount(parts, values) ** 2 / np.maximum(counts, 1)).sum() / max((values**2).sum(), 1e-300)
    chance = special.chdtrc(np.count_nonzero(counts) - 1, share * (len(parts) - 1))
    return float(share) if share >= least and chance * tests < _CHANCE else 0.0
