"""Sets of rows, and the splits made of them."""

import hashlib
from dataclasses import dataclass
from functools import cached_property

import numpy as np


class Rows:
    """Row positions in a fixed order.

    A dense ascending set is kept as a bit mask, or the training sets of leave-one-out would
    take 8 n² bytes.
    """

    def __init__(self, index: np.ndarray) -> None:
        self._size = len(index)
        self._packed = bool(self._size and index[-1] < 32 * self._size and (np.diff(index) > 0).all())
        if self._packed:
            mask = np.zeros(index[-1] + 1, dtype=bool)
            mask[index] = True
            self._stored = np.packbits(mask)
        else:
            self._stored = np.asarray(index, dtype="<i8")

    def __len__(self) -> int:
        return self._size

    @property
    def index(self) -> np.ndarray:
        """The rows' positions in their table."""
        return np.flatnonzero(np.unpackbits(self._stored).view(bool)) if self._packed else self._stored

    @cached_property
    def key(self) -> str:
        """A fingerprint of the positions and their order."""
        return hashlib.sha256(bytes([self._packed]) + self._stored.tobytes()).hexdigest()[:32]


@dataclass(frozen=True)
class Split:
    """The training rows and the test rows of one fit."""

    train: Rows
    test: Rows

    @property
    def key(self) -> str:
        """A fingerprint of both sides."""
        return hashlib.sha256(f"{self.train.key} {self.test.key}".encode()).hexdigest()[:16]

    @property
    def unordered_key(self) -> str:
        """A fingerprint of which rows each side has, whatever their order."""
        return Split(Rows(np.sort(self.train.index)), Rows(np.sort(self.test.index))).key


def rows_of(role: np.ndarray | None, chosen: np.ndarray | slice) -> np.ndarray | None:
    """The chosen rows of a role such as the weights, or `None` if the data lacks that role."""
    return None if role is None else role[chosen]


def columns_of(values: np.ndarray) -> list[np.ndarray]:
    """An array's fields or columns, each with one number for each row."""
    if values.dtype.names:
        return [values[name] for name in values.dtype.names]
    return list(values.reshape(len(values), -1).T)
