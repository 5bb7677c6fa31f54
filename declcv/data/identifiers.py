"""Telling a column of ids by its name and its values. A name only ever adds to evidence from the values."""

import math
import re
from typing import Literal

import numpy as np
import pandas as pd

UNIQUE_SHARE = 0.95
"""The least share of a row id's values that are distinct."""
_WINDOW = 10
"""How close together whole numbers lie is measured over this many neighbouring values."""

_ID = r"id|ids|uuid|guid|uid|identifier|[a-z]id"
_TAIL = re.compile(rf"{_ID}|no|nr|num|number|code|key|name")
_SUBJECT = re.compile(
    "subj(ect)?|patient|person|participant|individual|respondent|customer|client|user|account|member|student"
    "|child|employee|player|speaker|author|writer|donor|animal|household|family|mother|litter|device|session"
)
_CATEGORY = re.compile(
    r"(home|birth|sub|work)?(county|neighbou?rhood|region|district|city|town|state|country|province|zip|post(al)?|borough|area"
    r"|zone|period|wave|quarter|season|year|month|week|day|hour|date|time|count|category|type|class|brand|product|occupation|industry"
    r"|department|location|model|make|dayofweek|weekday)(s|code)?|counties|age|yr|fips|n|num"
)


def words_of(name: str) -> list[str]:
    """The words of a column's name, in lower case, however they are joined."""
    return [word.lower() for word in re.findall(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+", name)]


def name_meaning(name: str) -> Literal["subject", "id", "category"] | None:
    """What a column's name suggests that it holds.

    `patient_id` names a subject, `ticketID` some id, and `county_id` or `patient_age` a category.
    """
    words = words_of(name)
    if not words:
        return None
    is_id = any(re.fullmatch(_ID, word) and word not in ("bid", "aid", "kid", "mid") for word in words)
    stem = words[-2] if len(words) > 1 and _TAIL.fullmatch(words[-1]) else words[-1]
    if words[0] in ("n", "num", "number", "total") or _CATEGORY.fullmatch(stem.removesuffix("id")):
        return "category"
    if _SUBJECT.fullmatch(stem.removesuffix("id")) or words == ["id"]:
        return "subject"
    return "id" if is_id and (words[0] == "id" or _TAIL.fullmatch(words[-1])) else None


def is_named_as_id(name: str) -> bool:
    """Whether a column's name is that of a subject or of some other id. `rownames` is R's row number."""
    return name == "rownames" or name_meaning(name) in ("subject", "id")


def is_row_id(name: str, values: pd.Series, are_numbers: bool, words_of_a_text: float = math.inf) -> bool:
    """Whether a column only tells the rows apart, as a row number or a unique code does.

    `values` are whole numbers or else labels, and none is missing. Labels that have `words_of_a_text` words
    or more on average are text.
    """
    if values.nunique() < UNIQUE_SHARE * len(values):
        return False
    if is_named_as_id(name):
        return True
    if are_numbers:
        return _are_serial(values.to_numpy())
    words = np.mean([len(str(label).split()) for label in values.iloc[:100].tolist()])
    return bool(words < words_of_a_text)


def _are_serial(values: np.ndarray) -> bool:
    """Whether whole numbers that are nearly all distinct were handed out, as opposed to measured."""
    distinct = np.unique(values)
    if not -(2**62) < float(distinct[0]) < float(distinct[-1]) < 2**62:
        return False
    if values[0] in (0, 1) and (np.diff(values) == 1).all():
        return True
    distinct = distinct.astype(np.int64)
    return _are_too_dense(distinct, len(values)) or _are_long_codes(values, distinct)


def _are_too_dense(distinct: np.ndarray, rows: int) -> bool:
    """Whether so many measurements, lying this close together, would coincide far more often than these."""
    if len(distinct) <= _WINDOW:
        return False
    widths = (distinct[_WINDOW:] - distinct[:-_WINDOW]) / np.gcd.reduce(np.diff(distinct))
    expected_repeats = (_WINDOW / 2 / widths).mean() * rows
    return bool(expected_repeats >= 8 + 5 * (rows - len(distinct)))


def _are_long_codes(values: np.ndarray, distinct: np.ndarray) -> bool:
    """Whether the numbers all have the same seven or more digits, and rise or are spread evenly."""
    low = int(distinct[0])
    high = int(distinct[-1])
    if low < 10**6 or len(str(low)) != len(str(high)):
        return False
    if (values[1:] >= values[:-1]).all():
        return True
    unevenness = np.abs((distinct - low) / (high - low) - np.linspace(0, 1, len(distinct))).max()
    return bool(len(distinct) >= 200 and unevenness < 1.6 / np.sqrt(len(distinct)))
