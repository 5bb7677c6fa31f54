"""Matches labels, ids and groups by value, since each file format spells them in its own way."""

import re
from collections.abc import Hashable, Iterable
from contextlib import suppress
from datetime import datetime
from decimal import Decimal
from functools import cached_property

import numpy as np
import pandas as pd
import pyarrow as pa

from declcv.data.types.cells import Cells, as_cells, tidy_text

_NUMBER = re.compile(r"[-+]?([0-9]+[.,]?[0-9]*|\.[0-9]+)([eE][-+][0-9]{1,3})?")
"""An exponent needs its sign, as programs write it, so that a code such as `12E3` is no number."""

_ISO_DATE = re.compile(r"[0-9]{4}-[0-9]{2}-[0-9]{2}")
_BOOLEANS = {"false": Decimal(0), "true": Decimal(1)}


class KnownLabels:
    """The labels that a column had in training, to find the one that a later table's cell means.

    A cell means the label that it spells exactly, or else the one that it spells but for spaces around it
    and the form of its accents, or else the one of equal value: `7.0` means `7`. The last two rules are
    off for a column that needs such a difference to tell two labels apart, as with `1.1` and `1.10`.
    """

    def __init__(self, labels: Iterable[str]) -> None:
        self._labels = frozenset(labels)

    def __bool__(self) -> bool:
        return bool(self._labels)

    @cached_property
    def _by_text(self) -> dict[Hashable, str]:
        """Each training label by its tidied text, or nothing if that would merge two."""
        return self._unless_ambiguous({tidy_text(label): label for label in self._labels})

    @cached_property
    def _by_value(self) -> dict[Hashable, str]:
        """Each training label by the number, boolean or date that it spells. Empty if two are equal."""
        return self._unless_ambiguous({_value(label): label for label in self._labels})

    def _unless_ambiguous(self, index: dict[Hashable, str]) -> dict[Hashable, str]:
        """The lookup table, or an empty one if two labels fell on one key and so could be confused."""
        return index if len(index) == len(self._labels) else {}

    def find(self, cell: str) -> str | None:
        """The known label that the cell means, or `None` if it is a new one."""
        if cell in self._labels:
            return cell
        return self._by_text.get(tidy_text(cell), self._by_value.get(_value(cell)))

    def respell(self, cells: Cells) -> Cells:
        """The known label that each cell means, and null for a new label or an empty cell."""
        return pa.array([None if cell is None else self.find(cell) for cell in cells.to_pylist()], cells.type)

    def has_all(self, cells: Cells) -> bool:
        """Whether each filled cell is a known label, exactly as it was spelled."""
        return self._labels.issuperset(cells.unique().drop_null().to_pylist())


def shared_codes(first: pd.Series, second: pd.Series) -> tuple[np.ndarray, np.ndarray]:
    """Number the distinct ids of `first`, and give each row of both columns the number of its id.

    A row of `second` gets -1 if its id is missing or not in `first`, and so does a missing id of `first`.
    """
    first_codes, first_ids = pd.factorize(first)
    second_codes, second_ids = pd.factorize(second)
    first_texts = as_cells(pd.Series(first_ids)).to_pylist()
    known = KnownLabels(first_texts)
    code_of = {text: code for code, text in enumerate(first_texts)}
    found = [code_of.get(known.find(text), -1) for text in as_cells(pd.Series(second_ids)).to_pylist()]
    return first_codes, np.array([*found, -1])[second_codes]


def _value(label: str) -> Hashable:
    """The number, truth value or date that a label spells, or else its tidied text."""
    text = tidy_text(label)
    if _NUMBER.fullmatch(text):
        return Decimal(text.replace(",", "."))
    if _ISO_DATE.match(text):
        with suppress(ValueError):
            return datetime.fromisoformat(text)
    return _BOOLEANS.get(text.lower(), text)
