"""`inconsistent-labels`: labels that differ only in case, spacing or punctuation."""

import re
import unicodedata
from collections import Counter, defaultdict

import numpy as np
import pandas as pd

from declcv.checks.base import Check, Context, Verdict
from declcv.phrases import counted, joined

_MOST_LABELS = 20_000
"""A column with more labels than this is left out."""
_MARKS = r"""[\s.,;:!?'’"`_/()-]"""  # noqa: RUF001
_NOISE = re.compile(rf"(?P<kept>(?<=\d){_MARKS}+(?=\d)|(?<![^\W_])[-.]+(?=\d)|-\s*$)|{_MARKS}")
"""Punctuation, except where it has a meaning, as in `1.5`, `-1` and `A-`."""
_SHORT_WORDS = {"m", "f", "y", "n", "no"}
_USUAL = 0.9
"""Any other code of one or two letters counts only if one spelling has this share of its rows."""


def check(context: Context) -> Verdict:
    """Warn of the first column, the target included, that spells one label in several ways."""
    sample = context.sample
    # In a column of ids, case may well be all that tells two values apart.
    repeats = sample.distinct <= np.maximum(50, 0.9 * sample.present)
    columns = {
        sample.names[i]: context.features[sample.names[i]] for i in np.flatnonzero(sample.labels & repeats)
    }
    labels = {name: column.array for name, column in columns.items() if column.dtype.kind == "O"}
    targets = {variable.name: variable.column().array for variable in context.experiment.table.variables}
    labels = {name: column for name, column in targets.items() if column.dtype.kind == "O"} | labels
    found = {name: variants for name, column in labels.items() if (variants := _rival_spellings(column))}
    if not found:
        return Verdict("pass", "No labels differ only in case or punctuation.")
    (name, variants), *others = found.items()
    spellings = joined([f"{label!r} ({counted(rows, 'row')})" for label, rows in variants.most_common()], 3)
    also = f" There are such labels in {joined([repr(name) for name, _ in others], 3)} too." if others else ""
    return Verdict(
        "warn",
        f"{name!r} has {spellings}, which count as different labels.{also} "
        "Spell them alike in the data, or add inconsistent-labels to checks.mute if they do differ.",
    )


def _rival_spellings(column: pd.api.extensions.ExtensionArray) -> Counter[str] | None:
    """The spellings of the first label that has several, such as "Yes" and "yes", with their row counts."""
    if len(distinct := column.unique()) > _MOST_LABELS:
        return None
    spellings = defaultdict(list)
    for label in distinct.tolist():
        if isinstance(label, str):
            spellings[_without_noise(label)].append(label)
    row_counts = None
    for normal, labels in spellings.items():
        if len(labels) > 1 and any(map(str.isalnum, normal)):
            row_counts = pd.Series(column).value_counts() if row_counts is None else row_counts
            counts = Counter({label: int(row_counts[label]) for label in labels})
            # Short codes, such as the genotypes AA, Aa and aa, differ by case on purpose. Slips are rare.
            may_differ_on_purpose = (
                len(normal) <= 2 and all(map(str.isalnum, labels)) and normal not in _SHORT_WORDS
            )
            if not may_differ_on_purpose or max(counts.values()) >= _USUAL * counts.total():
                return counts
    return None


def _without_noise(label: str) -> str:
    """A label in lower case, without the spaces and punctuation that carry no meaning."""
    text = unicodedata.normalize("NFC", label).casefold()
    return text if text.isalnum() else _NOISE.sub(r"\g<kept>", text)


CHECK = Check(check)
