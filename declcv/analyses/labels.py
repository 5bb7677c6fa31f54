"""A class, or a value of a column, as the analyses store it and name it."""

import math
from typing import Any

Label = bool | int | float | str
"""A class, or a value of a column, as `report.json` holds it."""


def as_label(value: Any) -> Label:
    """A cell as a value that JSON can hold."""
    if isinstance(value, float) and math.isfinite(value):
        return int(value) if value.is_integer() else value
    return value if isinstance(value, bool | int | str) else str(value).removesuffix(" 00:00:00")


def quantity_words(name: str, label: Any) -> str:
    """A quantity's name with its class or label, as in "probability of yes"."""
    return name if label is None else f"{name} of {label_words(label)}"


def label_words(label: Any) -> str:
    """A class as it can stand in a sentence. A bare number would be taken for an amount."""
    return label if isinstance(label, str) else f"class {label}"
