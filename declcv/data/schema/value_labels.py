"""Gives a later table's column the codes or the labels that training had, whichever the table holds."""

from collections.abc import Collection, Mapping
from functools import partial
from typing import Any

import pyarrow as pa

from declcv.data.schema.labels import KnownLabels
from declcv.data.schema.model import ColumnSchema
from declcv.data.types import numbers
from declcv.data.types.cells import Distinct, as_cells
from declcv.data.types.value_labels import distinct_labels


class _Codebook:
    """The value labels of one column of one file, to look up in either direction."""

    def __init__(self, value_labels: Mapping[str, str]) -> None:
        self.declared = {code: label.strip() or code for code, label in value_labels.items()}
        self.distinct = distinct_labels(value_labels)
        """The label of each code as a column holds it, which no other code has."""
        self._code_of = {label: code for code, label in self.distinct.items()}
        self._codes = KnownLabels(self.distinct)
        self._labels = KnownLabels(self._code_of)

    def find_code(self, cell: str) -> str | None:
        """The code that a cell spells, if that has a label."""
        return self._codes.find(cell)

    def code_of(self, label: str) -> str | None:
        """The code that has this value label, or `None` if none has."""
        found = self._labels.find(label)
        return None if found is None else self._code_of[found]


def recode(raw: Any, declared: Mapping[str, str], column: ColumnSchema, missing: Collection[str]) -> Any:
    """The cells of a later table's column, as codes if training had codes and as labels if it had labels.

    `declared` is the later file's own label for each code, if it has any. A value is missing if its code
    or its label is in `missing`. Without value labels on either side, `raw` comes back as it is.
    """
    if not declared and not column.value_labels:
        return raw
    later = _Codebook(declared)
    if column.value_labels:
        translate = partial(_translate_by_codebooks, later, _Codebook(column.value_labels), column)
    else:
        translate = partial(_translate_by_known_labels, later, column, _takes_labels(column, declared))
    missing_values = KnownLabels(missing)

    def recoded(cell: str) -> str | None:
        """A cell as the training table would have held it, or `None` if its code or label means missing."""
        value, other_forms = translate(cell)
        is_missing = any(missing_values.find(form) is not None for form in (cell, value, *other_forms))
        return None if is_missing else value

    distinct = Distinct(as_cells(raw))
    cells = distinct.cells.to_pylist()
    values = [None if cell is None else recoded(cell) for cell in cells]
    return raw if values == cells else pa.array(values, pa.string()).take(distinct.codes)


def _translate_by_codebooks(
    later: _Codebook, training: _Codebook, column: ColumnSchema, cell: str
) -> tuple[str, list[str]]:
    """A later table's cell as training held it, where the training file had value labels.

    The second result lists the value's other forms, its code and label, since `missing` may name either.
    """
    later_code = later.find_code(cell)
    if later_code is not None:
        # The label says what is meant, since another file may number the labels in another way.
        label = later.declared[later_code]
        code = training.find_code(cell)
        if code is None or training.declared[code] != label:
            code = training.code_of(label)
        if code is None:
            return (later.distinct[later_code] if column.holds_labels else cell), [label]
    else:
        # A cell that is both one value's label and another's code is what the training column held.
        codes = [training.code_of(cell), training.find_code(cell)]
        if not column.holds_labels:
            codes.reverse()
        code = next((code for code in codes if code is not None), None)
        if code is None:
            return cell, []
    return (training.distinct[code] if column.holds_labels else code), [code, training.declared[code]]


def _translate_by_known_labels(
    later: _Codebook, column: ColumnSchema, takes_labels: bool, cell: str
) -> tuple[str, list[str]]:
    """A later file's code as training held it, where only the later file has value labels.

    With `takes_labels` that is its label, unless training knew only the code. The second result lists the
    label, since `missing` may name it.
    """
    code = later.find_code(cell)
    if code is None:
        return cell, []
    label = later.declared[code]
    known = column.known_labels
    had_the_code = known.find(label) is None and known.find(cell) is not None
    return (label if takes_labels and not had_the_code else cell), [label]


def _takes_labels(column: ColumnSchema, declared: Mapping[str, str]) -> bool:
    """Whether a column that had no value labels in training is to get a later file's, or its codes."""
    if column.dtype == "str":
        return True
    # A column of numbers or booleans that was saved as a category has its values as labels.
    return all(numbers.is_number(label) or label.lower() in ("true", "false") for label in declared.values())
