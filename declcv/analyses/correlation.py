"""Features that can stand in for each other."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from scipy.stats import rankdata

from declcv.data import Dataset

STRONG = 0.7
_MOST_ROWS, _MOST_FEATURES, _MOST_PARTNERS = 2000, 500, 5
_RAREST = 0.05
"""Rarer categories can coincide by chance, and say little of the whole column."""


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
    names, starts = list(blocks), np.cumsum([0, *map(len, blocks.values())])[:-1]
    strength = np.abs(np.corrcoef(np.vstack(list(blocks.values()))))
    strength = np.maximum.reduceat(np.maximum.reduceat(strength, starts), starts, axis=1)
    np.fill_diagonal(strength, 0)
    least = max(STRONG, 4 / np.sqrt(len(rows)))  # A few rows correlate strongly by chance.
    strongest = np.argsort(-strength.round(9), kind="stable")[:, :_MOST_PARTNERS]
    return {name: [names[j] for j in strongest[i] if strength[i, j] >= least] for i, name in enumerate(names)}


def _as_numbers(column: pd.Series, kind: str) -> np.ndarray:
    """Rows of numbers that vary, one for a number and one for each common category."""
    codes = pd.factorize(column, sort=kind != "categorical")[0]
    if kind == "categorical":
        shares = np.bincount(codes + 1)[1:] / len(codes)
        return 1.0 * (codes == np.flatnonzero((shares >= _RAREST) & (shares <= 1 - _RAREST))[:, None])
    known, ranks = codes >= 0, np.zeros((1, len(codes)))
    ranks[0, known] = rankdata(codes[known]) - (known.sum() + 1) / 2
    return ranks[: int(ranks.any())]
