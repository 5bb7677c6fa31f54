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
    """The pattern of a number with a unit or an accountant's minus. It is slow to compile."""
    after = _AFTER.replace(r"\pL", r"[^\W\d_]")
    sign = "[-+\u2212]?"
    return re.compile(rf"{sign}([{CURRENCIES}])[ \xa0]?{ANY}|\([{CURRENCIES}]?{ANY}\)|{ANY}-|{ANY}({after})")


def are_measurements(sample: list[str], distinct: Cells) -> bool:
    """Whether a column holds amounts with units, given a sample of its rows and its distinct cells.

    Amounts take many values. A few that repeat, as `36 months` and `60 months` do, are labels.
    """
    with_unit = [match for cell in sample if (match := _pattern().fullmatch(cell))]
    bare = sum(bool(is_number(cell)) for cell in sample)
    if not with_unit or len(with_unit) + bare < MOST * len(sample):
        return False
    units = {singular((match[1] or match[2] or "").strip()) for match in with_unit}
    all_have_one_unit = len(units) == 1 and "" not in units and len(with_unit) == len(sample)
    if all_have_one_unit:
        is_amount = len(distinct) > max(2, min(10, len(sample) / 2))
    else:
        is_amount = len(units) <= 4 and len(set(sample)) > max(5, min(20, len(sample) / 2))
    # Periods such as `1960 Jan` and `1960 Feb` are labels too.
    is_period = matches(distinct, r"(1[89]|20)\d\d \pL+").all() and len(set(split(distinct)[1])) > 1
    return is_amount and not is_period


def singular(unit: str) -> str:
    """A unit without its plural s, so that `1 day` and `2 days` have one unit. `ms` keeps its s."""
    return unit.removesuffix("s") if len(unit) > 3 or unit in ("lbs", "hrs", "yrs") else unit


def split(cells: Cells) -> tuple[Cells, list[str | None]]:
    """Each cell's number and unit: `""` for a bare number, and nulls for a cell that is neither."""
    parts = pc.extract_regex(cells, _PARTS)
    sign, before, number, after = (pc.struct_field(parts, i) for i in range(4))
    nothing = pc.cast("", cells.type)
    units = pc.utf8_trim_whitespace(pc.binary_join_element_wise(before, after, nothing))
    return pc.binary_join_element_wise(sign, number, nothing), units.to_pylist()
