"""`id-column`: a feature that is a row number or a unique id."""

import numpy as np
import pandas as pd

from declcv.checks.base import FEWEST_ROWS, TOO_SMALL, Case, Verdict, removal
from declcv.checks.names import meaning
from declcv.phrases import joined

_UNIQUE = 0.95
"""The share of an id's values that are distinct, counting identical rows once."""
_WINDOW = 10
"""How close together whole numbers lie is measured over this many neighbouring values."""


def check(case: Case) -> Verdict:
    if case.experiment.data.rows < FEWEST_ROWS:
        return TOO_SMALL
    sample, found = case.sample, []
    unique = (sample.distinct >= 0.7 * sample.present) & (2 * sample.present > len(sample.rows))
    for i in np.flatnonzero(unique & (sample.whole | sample.labels)):
        name = sample.names[i]
        # A row that was copied whole takes its id along.
        column = case.features[name]
        column = (
            column if case.duplicates.count == len(column) else column.iloc[case.duplicates.firsts]
        ).dropna()
        named = meaning(name) in ("subject", "id")
        if len(column) >= FEWEST_ROWS and (
            _is_serial(column.to_numpy(), named) if sample.whole[i] else _is_key(column, named, case)
        ):
            found.append(repr(name))
    if not found:
        return Verdict("pass", "No feature looks like a row number or an id.")
    what = "looks like a row number or an id" if len(found) == 1 else "look like row numbers or ids"
    return Verdict(
        "warn",
        f"{joined(found, 3)} {what}: nearly every row has a value of its own. "
        f"A model can only memorise that, so {removal(case, len(found))}, or use data.time for a time.",
    )


def _is_serial(values: np.ndarray, named: bool) -> bool:
    """Whether whole numbers were handed out, as opposed to measured."""
    ordered = np.sort(values)
    distinct = ordered[np.r_[True, ordered[1:] != ordered[:-1]]]
    if len(distinct) < _UNIQUE * len(values):
        return False
    if named:
        return True
    if not -(2**62) < float(distinct[0]) < float(distinct[-1]) < 2**62:
        return False
    distinct = distinct.astype(np.int64)
    # Measurements that lie this close together would often coincide.
    widths = (distinct[_WINDOW:] - distinct[:-_WINDOW]) / np.gcd.reduce(np.diff(distinct))
    expected = (_WINDOW / 2 / widths).mean() * len(values)
    if expected >= 8 + 5 * (len(values) - len(distinct)):
        return True
    # Long codes have the same seven or more digits, and are spread evenly or rise down the file.
    low, high = int(distinct[0]), int(distinct[-1])
    if low < 10**6 or len(str(low)) != len(str(high)):
        return False
    uneven = np.abs((distinct - low) / (high - low) - np.linspace(0, 1, len(distinct))).max()
    return bool((len(distinct) >= 200 and uneven < 1.6 / np.sqrt(len(distinct))) or (values == ordered).all())


def _is_key(column: pd.Series, named: bool, case: Case) -> bool:
    """Whether labels are all different, and under three words on average: one, if a step vectorises text."""
    if column.nunique() < _UNIQUE * len(column):
        return False
    words = np.mean([len(str(label).split()) for label in column.iloc[:100].tolist()])
    recipes = {candidate.recipe.chain[0] for candidate in case.experiment.candidates[:100]}
    vectorised = any("Vectorizer" in getattr(part, "__name__", "") for r in recipes for part in r.code)
    return named or float(words) < (1.2 if vectorised else 3)
