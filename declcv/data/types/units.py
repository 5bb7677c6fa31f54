"""Numbers that are written with a unit, such as `$1,200.50`, `12%` and `70 kg`."""

import re
from functools import cache

import pyarrow.compute as pc

from declcv.data.types.cells import MOST, Cells, matches
from declcv.data.types.numbers import ANY, is_number

CURRENCIES = "$€£¥₹"
_AFTER = rf"[ \xa0]?(?:[{CURRENCIES}%]|[kmc]?[gml]|lbs?|°[CF]?)|[ \xa0]\pL[^\s\d]{{0,7}}"
_PARTS = (
    rf"^(?P<sign>[-+\x{{2212}}]?)(?P<before>[{CURRENCIES}]?)[ \xa0]?(?P<number>{ANY})(?P<after>{_AFTER})?$"
)


@cache
def _pattern() -> re.Pattern[str]:
    """A number with a unit or an accountant's minus. It is slow to compile, and seldom needed."""
    after = _AFTER.replace(r"\pL", r"[^\W\d_]")
    sign = "[-+\u2212]?"
    return re.compile(rf"{sign}([{CURRENCIES}])[ \xa0]?{ANY}|\([{CURRENCIES}]?{ANY}\)|{ANY}-|{ANY}({after})")


def are_measurements(sample: list[str], distinct: Cells) -> bool:
    """Whether cells are amounts with units, where a few values such as `36 months` would be labels."""
    found = [match for cell in sample if (match := _pattern().fullmatch(cell))]
    if not found or len(found) + sum(bool(is_number(cell)) for cell in sample) < MOST * len(sample):
        return False
    units = {singular((match[1] or match[2] or "").strip()) for match in found}
    if len(units) == 1 and "" not in units and len(found) == len(sample):
        is_amount = len(distinct) > max(2, min(10, len(sample) / 2))
    else:
        is_amount = len(units) <= 4 and len(set(sample)) > max(5, min(20, len(sample) / 2))
    # Periods such as `1960 Jan` and `1960 Feb` are labels too.
    is_period = matches(distinct, r"(1[89]|20)\d\d \pL+").all() and len(set(split(distinct)[1])) > 1
    return is_amount and not is_period


def singular(unit: str) -> str:
    return unit.removesuffix("s") if len(unit) > 3 or unit in ("lbs", "hrs", "yrs") else unit


def split(cells: Cells) -> tuple[Cells, list[str | None]]:
    """Each cell's number and unit: `""` for a bare number, and nulls for a cell that is neither."""
    parts = pc.extract_regex(cells, _PARTS)
    sign, before, number, after = (pc.struct_field(parts, i) for i in range(4))
    nothing = pc.cast("", cells.type)
    units = pc.utf8_trim_whitespace(pc.binary_join_element_wise(before, after, nothing))
    return pc.binary_join_element_wise(sign, number, nothing), units.to_pylist()
