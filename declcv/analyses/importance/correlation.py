"""Features that can stand in for each other."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from scipy.stats import rankdata

from declcv.data import Dataset

STRONG = 0.7
_MOST_ROWS = 2000
_MOST_FEATURES = 500
_MOST_PARTNERS = 5
_RAREST = 0.05
"""Categories with a smaller share than this can coincide by chance, and say little of the whole column."""


def correlated(data: Dataset, features: Sequence[str]) -> dict[str, list[str]]:
    """For each of the first features, the others that it is strongly correlated with, the strongest first.

    Numbers and dates count by their ranks, and categories by each common value against the rest.
    """
    rows = np.random.default_rng(0).permutation(data.rows)[:_MOST_ROWS]
    names = [name for name in features if name in data.X and data.kinds[name] != "text"][:_MOST_FEATURES]
    blocks = {name: _as_numbers(data.X[name].iloc[rows], data.kinds[name]) for name in names}
    blocks = {name: block for name, block in blocks.items() if len(block)}
    if len(blocks) < 2:
        return {}
    names = list(blocks)
    starts = np.cumsum([0, *map(len, blocks.values())])[:-1]
    strength = np.abs(np.corrcoef(np.vstack(list(blocks.values()))))
    # Two features are as correlated as the closest pair of their variables.
    strength = np.maximum.reduceat(np.maximum.reduceat(strength, starts), starts, axis=1)
    np.fill_diagonal(strength, 0)
    least = max(STRONG, 4 / np.sqrt(len(rows)))  # A few rows correlate strongly by chance.
    strongest = np.argsort(-strength.round(9), kind="stable")[:, :_MOST_PARTNERS]
    return {name: [names[j] for j in strongest[i] if strength[i, j] >= least] for i, name in enumerate(names)}


def _as_numbers(column: pd.Series, kind: str) -> np.ndarray:
    """A column as rows of numbers that vary: its centred ranks, or an indicator of each common category."""
    codes = pd.factorize(column, sort=kind != "categorical")[0]
    if kind == "categorical":
        shares = np.bincount(codes + 1)[1:] / len(codes)
        common = np.flatnonzero((shares >= _RAREST) & (shares <= 1 - _RAREST))
        return (codes == common[:, None]).astype(float)
    known = codes >= 0
    ranks = np.zeros((1, len(codes)))
    ranks[0, known] = rankdata(codes[known]) - (known.sum() + 1) / 2
    return ranks if ranks.any() else ranks[:0]
