"""Finds rows whose features are identical."""

import numpy as np
import pandas as pd


def duplicate_codes(X: pd.DataFrame) -> np.ndarray:
    """A code for each row, shared by rows with equal values, from 0 in order of first appearance.

    Missing values equal each other. Each column is compared only on the rows that are still tied.
    """
    tied = np.arange(len(X))
    codes = np.zeros(len(X), np.int64)
    for _, column in X.items():
        if not len(tied):
            break
        values = column.to_numpy() if isinstance(column.dtype, np.dtype) else column.array
        labels, distinct = pd.factorize(values if len(tied) == len(X) else values.take(tied))
        codes = pd.factorize(codes * (len(distinct) + 1) + labels + 1)[0]
        shared = np.bincount(codes)[codes] > 1
        tied = tied[shared]
        codes = codes[shared]
    _, starts, inverse = np.unique(codes, return_index=True, return_inverse=True)
    first_copy = np.arange(len(X))
    first_copy[tied] = tied[starts][inverse]
    is_first_copy = first_copy == np.arange(len(X))
    return (np.cumsum(is_first_copy) - 1)[first_copy]


def join_groups(groups: np.ndarray, duplicates: np.ndarray) -> np.ndarray:
    """Each row's group code, after merging groups that share a code in `duplicates`, directly or not.

    The merged groups keep the order of their lowest codes.
    """
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    count = int(groups.max()) + 1
    of_first_copy = groups[np.unique(duplicates, return_index=True)[1]][duplicates]
    links = coo_array((np.ones(len(groups), bool), (groups, of_first_copy)), shape=(count, count))
    return pd.factorize(connected_components(links, directed=False)[1])[0][groups]
