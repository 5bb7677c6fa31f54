"""Finding a column whose repeated values are subjects, as opposed to categories or measurements.

The likeliest columns are tested on pairs of rows with the same value. The more a column's name and
layout already suggest subjects, the less alike those rows need be:

- Named like a subject, or like another id with small or adjacent groups, or numbering 30 or more equal
  blocks of the file: alike in the target, or a little in the features.
- Equally many rows per value, or small groups of adjacent rows: much alike in the features, or somewhat
  in the target.
- 20 or more values, with up to 30 rows each on average: much alike in both.
- Named like a category: equally many rows per value, as in a panel, and much alike in both.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from declcv.checks.base import Context
from declcv.checks.sample import Sample, draw, is_number
from declcv.data.identifiers import name_meaning

_SUSPECTS = 4
"""The most columns that are tested."""
_PROBES = 12
"""The most features on which rows are compared."""
_PAIRS = 300
"""The most pairs of rows that are compared."""


@dataclass(frozen=True)
class Suspect:
    """A column that divides the rows in the way that subjects do."""

    name: str
    column: pd.Series
    values: int
    size: float
    """The mean number of rows per value."""
    named: bool
    balanced: bool
    """Whether all values have about as many rows, more evenly than a random assignment gives."""
    in_runs: bool
    """Whether a value's rows are together in the file."""

    def codes(self) -> np.ndarray:
        """A code for each row, with numbers in their order. A row without a value is on its own."""
        codes = pd.factorize(self.column, sort=self.column.dtype.kind in "iuf")[0]
        return np.where(codes < 0, self.values + np.cumsum(codes < 0) - 1, codes)


def find_subjects(context: Context) -> Iterator[tuple[Suspect, np.ndarray]]:
    """The columns of subjects, most likely first, each with its codes."""
    unused = context.unused
    suspects = list(_suspects(context.features, context.sample))
    if unused:
        suspects += _suspects(unused, context.sample_of(unused, 300))
    suspects.sort(key=lambda s: (not s.named, not s.balanced, not s.in_runs, s.name not in unused))
    for suspect in suspects[:_SUSPECTS]:
        if _rows_are_alike(suspect, codes := suspect.codes(), context):
            yield suspect, codes


def _suspects(columns: dict[str, pd.Series], sample: Sample) -> Iterator[Suspect]:
    """The columns whose names, or whose numbers of rows per value, fit those of subjects."""
    for i in np.flatnonzero((sample.whole | sample.labels) & (sample.distinct >= 5)).tolist():
        name = sample.names[i]
        meaning = name_meaning(name)
        if sample.distinct[i] < (5 if meaning == "subject" else 10) or 2 * sample.present[i] < len(
            sample.rows
        ):
            continue
        each = len(sample.rows) / sample.distinct[i]
        peaked = sample.commonest(i) * len(sample.rows) > 1.3 * each + 4 * np.sqrt(each) + 2
        if (
            peaked
            and meaning not in ("subject", "id")
            and len(columns[name]) > 40 * sample.distinct[i]
            and each > 4
        ):
            continue  # The sample already shows that the values are neither balanced nor small.
        codes = columns[name].array.factorize()[0]
        codes = codes[codes >= 0]
        sizes = np.bincount(codes)
        size = float(sizes.mean())
        uneven = sizes.std() / sizes.mean()
        if sizes[sizes > 1].sum() < 0.2 * len(codes) or sizes.max() > 0.3 * len(codes):
            continue
        balanced = size >= 1.9 and bool(uneven < min(0.25, 0.5 / np.sqrt(size)))
        in_runs = int(np.count_nonzero(np.diff(codes))) < 1.1 * len(sizes)
        small = size <= 30 and len(sizes) >= 20 and uneven < 1
        named = meaning == "subject" or (meaning == "id" and (small or in_runs))
        if named or balanced or (small and meaning != "category"):
            yield Suspect(name, columns[name], len(sizes), size, named, balanced, in_runs)


def _is_panel(suspect: Suspect) -> bool:
    """Whether the file is laid out as many numbered subjects, one after the other, with equally many rows."""
    column = suspect.column
    if (
        not (suspect.balanced and suspect.in_runs and suspect.values >= 30)
        or name_meaning(suspect.name) == "category"
    ):
        return False
    return not is_number(column) or bool(column.min() in (0, 1) and column.max() <= 1.2 * suspect.values)


def _rows_are_alike(suspect: Suspect, codes: np.ndarray, context: Context) -> bool:
    """Whether two rows of one value are more alike than two rows of different values."""
    random = np.random.default_rng(0)
    order = np.argsort(codes * len(codes) + random.permutation(len(codes)))
    ordered = codes[order]
    at = np.flatnonzero(ordered[1:] == ordered[:-1])
    at = at[draw(len(at), _PAIRS)]
    first = order[at]
    second = order[at + 1]
    if (
        context.duplicates.codes[first] == context.duplicates.codes[second]
    ).mean() > 0.9 and context.duplicates.are_copies:
        return False
    # Rows of a count or a year are also like those of the next value. Those of a subject are not.
    beside = order[np.searchsorted(ordered, ordered[at], "right") % len(order)]
    trusted = suspect.named or _is_panel(suspect)
    rows = np.concatenate([first, second, random.choice(order, len(at)) if trusted else beside])

    sample = context.sample
    varied = np.flatnonzero((sample.distinct > 1) & (sample.numeric | sample.labels))
    names = [sample.names[i] for i in varied if sample.names[i] != suspect.name]
    names = names[:: max(1, len(names) // _PROBES)][:_PROBES]
    probes = Sample({name: context.features[name] for name in names}, rows, context.experiment.data.kinds)
    values = np.vstack([context.target.take(rows).comparable(), probes.codes]).reshape(-1, 3, len(at))
    numeric = np.r_[context.target.column_type == "numeric", probes.numeric][:, None]

    def distance(other: np.ndarray) -> np.ndarray:
        return np.where(numeric, np.abs(values[:, 0] - other), values[:, 0] != other)

    within = distance(values[:, 1])
    without = distance(values[:, 2])
    usual = distance(np.roll(values[:, 0], 1, axis=1)).mean(axis=1)
    gain = np.minimum(without.mean(axis=1), usual) - within.mean(axis=1)
    sure = gain > 3 * (without - within).std(axis=1) / np.sqrt(len(at))
    likeness = np.where(sure, gain / np.maximum(usual, 1e-9), 0)
    target = likeness[0]
    features = likeness[1:].mean() if names else 0.0
    if trusted:
        return bool(target > 0 or features >= 0.1)
    if name_meaning(suspect.name) == "category":
        return bool(target >= 0.3 and features >= 0.3)
    if suspect.balanced or suspect.in_runs:
        return bool(features >= 0.4 or (target >= 0.2 and (features >= 0.15 or suspect.values >= 30)))
    return bool(features >= 0.4 and target >= 0.3 and len(names) >= 3)
