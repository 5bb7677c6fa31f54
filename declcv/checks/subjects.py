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
    value_count: int
    mean_rows: float
    """The mean number of rows per value."""
    named: bool
    """Whether its name suggests subjects, as `patient_id` does."""
    balanced: bool
    """Whether all values have about as many rows, more evenly than a random assignment gives."""
    in_runs: bool
    """Whether a value's rows are together in the file."""

    def codes(self) -> np.ndarray:
        """A code for each row, with numbers in their order. A row without a value is on its own."""
        codes = pd.factorize(self.column, sort=self.column.dtype.kind in "iuf")[0]
        return np.where(codes < 0, self.value_count + np.cumsum(codes < 0) - 1, codes)


def find_subjects(context: Context) -> Iterator[tuple[Suspect, np.ndarray]]:
    """The columns whose values seem to stand for subjects, such as patients, the likeliest first.

    Each comes with a code for every row's subject.
    """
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
        fewest_values = 5 if meaning == "subject" else 10
        is_mostly_missing = 2 * sample.present[i] < len(sample.rows)
        if sample.distinct[i] < fewest_values or is_mostly_missing:
            continue
        rows_per_value = len(sample.rows) / sample.distinct[i]
        has_common_value = (
            sample.commonest(i) * len(sample.rows) > 1.3 * rows_per_value + 4 * np.sqrt(rows_per_value) + 2
        )
        if (
            has_common_value
            and meaning not in ("subject", "id")
            and len(columns[name]) > 40 * sample.distinct[i]
            and rows_per_value > 4
        ):
            continue  # The sample already shows that the values are neither balanced nor small.
        codes = columns[name].array.factorize()[0]
        codes = codes[codes >= 0]
        sizes = np.bincount(codes)
        mean_rows = float(sizes.mean())
        unevenness = sizes.std() / sizes.mean()
        if sizes[sizes > 1].sum() < 0.2 * len(codes) or sizes.max() > 0.3 * len(codes):
            continue
        balanced = mean_rows >= 1.9 and bool(unevenness < min(0.25, 0.5 / np.sqrt(mean_rows)))
        in_runs = int(np.count_nonzero(np.diff(codes))) < 1.1 * len(sizes)
        small = mean_rows <= 30 and len(sizes) >= 20 and unevenness < 1
        named = meaning == "subject" or (meaning == "id" and (small or in_runs))
        if named or balanced or (small and meaning != "category"):
            yield Suspect(name, columns[name], len(sizes), mean_rows, named, balanced, in_runs)


def _is_panel(suspect: Suspect) -> bool:
    """Whether the file is laid out as many numbered subjects, one after the other, with equally many rows."""
    column = suspect.column
    if (
        not (suspect.balanced and suspect.in_runs and suspect.value_count >= 30)
        or name_meaning(suspect.name) == "category"
    ):
        return False
    return not is_number(column) or bool(column.min() in (0, 1) and column.max() <= 1.2 * suspect.value_count)


def _rows_are_alike(suspect: Suspect, codes: np.ndarray, context: Context) -> bool:
    """Whether two rows of one value are more alike than two rows of different values.

    `codes` has each row's value in the suspected column. Likeness is the share by which such a pair is closer
    than usual, in the target or in some features. The module's docstring says how much is needed.
    """
    random = np.random.default_rng(0)
    order = np.argsort(codes * len(codes) + random.permutation(len(codes)))
    ordered = codes[order]
    pair_starts = np.flatnonzero(ordered[1:] == ordered[:-1])
    pair_starts = pair_starts[draw(len(pair_starts), _PAIRS)]
    first = order[pair_starts]
    second = order[pair_starts + 1]
    are_identical = context.duplicates.codes[first] == context.duplicates.codes[second]
    if are_identical.mean() > 0.9 and context.duplicates.are_copies:
        return False  # `duplicate-rows` reports those.
    # Rows of a count or a year are also like those of the next value. Those of a subject are not.
    of_next_value = order[np.searchsorted(ordered, ordered[pair_starts], "right") % len(order)]
    trusted = suspect.named or _is_panel(suspect)
    rows = np.concatenate(
        [first, second, random.choice(order, len(pair_starts)) if trusted else of_next_value]
    )

    sample = context.sample
    varied = np.flatnonzero((sample.distinct > 1) & (sample.numeric | sample.labels))
    names = [sample.names[i] for i in varied if sample.names[i] != suspect.name]
    names = names[:: max(1, len(names) // _PROBES)][:_PROBES]
    probes = Sample({name: context.features[name] for name in names}, rows, context.experiment.data.kinds)
    values = np.vstack([context.target.take(rows).comparable(), probes.codes]).reshape(
        -1, 3, len(pair_starts)
    )
    numeric = np.r_[context.target.column_type == "numeric", probes.numeric][:, None]

    def distance(other: np.ndarray) -> np.ndarray:
        """How far each pair's first row is from another row, in the target and in each probed feature."""
        return np.where(numeric, np.abs(values[:, 0] - other), values[:, 0] != other)

    within = distance(values[:, 1])
    between = distance(values[:, 2])
    usual = distance(np.roll(values[:, 0], 1, axis=1)).mean(axis=1)
    gain = np.minimum(between.mean(axis=1), usual) - within.mean(axis=1)
    is_beyond_chance = gain > 3 * (between - within).std(axis=1) / np.sqrt(len(pair_starts))
    likeness = np.where(is_beyond_chance, gain / np.maximum(usual, 1e-9), 0)
    target_likeness = likeness[0]
    feature_likeness = likeness[1:].mean() if names else 0.0
    if trusted:
        return bool(target_likeness > 0 or feature_likeness >= 0.1)
    if name_meaning(suspect.name) == "category":
        return bool(target_likeness >= 0.3 and feature_likeness >= 0.3)
    if suspect.balanced or suspect.in_runs:
        return bool(
            feature_likeness >= 0.4
            or (target_likeness >= 0.2 and (feature_likeness >= 0.15 or suspect.value_count >= 30))
        )
    return bool(feature_likeness >= 0.4 and target_likeness >= 0.3 and len(names) >= 3)
