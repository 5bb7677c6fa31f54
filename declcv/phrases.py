"""Numbers, values and lists as people read them. All of it is plain text, which each form escapes."""

import json
import math
import textwrap
from collections.abc import Collection, Iterable, Mapping
from itertools import islice
from typing import Any

from declcv.errors import printable


def number(value: float, like: float | None = None) -> str:
    """A score to three or four digits, or to as many decimals as a score of the size of `like` gets."""
    size = abs(like or value) or 1
    if not 1e-4 <= size < 1e9 or abs(value) >= 1e9:
        return f"{value:.3g}"
    significant_digits = 4 if size >= 1 else 3
    decimals = max(0, significant_digits - 1 - math.floor(math.log10(size)))
    return f"{value:z,.{decimals}f}"


def span(interval: tuple[float, float], like: float) -> str:
    """An interval as "0.712 to 0.804", with the decimals that a score of the size of `like` gets."""
    return f"{number(interval[0], like)} to {number(interval[1], like)}"


def extent(values: Collection[int]) -> str:
    """The range of some counts, as in "68 to 70", or one number if they are all equal."""
    low = min(values)
    high = max(values)
    return f"{low:,}" if low == high else f"{low:,} to {high:,}"


def counted(count: int, noun: str, plural: str | None = None) -> str:
    """A count with its noun, as in "1 row" and "1,200 rows". `plural` is for a noun that doesn't add s."""
    if count == 1:
        return f"{count:,} {noun}"
    return f"{count:,} {plural or noun + 's'}"


def clipped(text: str, most: int) -> str:
    """Text on one printable line of at most so many characters."""
    return printable(text if len(text) <= most else text[: most - 3] + "...")


def listed(items: Collection[str], most: int = 6, separator: str = ", ") -> str:
    """The first few items, and how many are left out."""
    more = f" and {len(items) - most:,} more" if len(items) > most else ""
    return separator.join(islice(items, most)) + more


def joined(items: Iterable[str], most: int | None = None) -> str:
    """`a, b and c`, or with more than `most` items, `a, b, c and 4 more`."""
    every = list(items) or [""]
    if most is not None and len(every) > most:
        return listed(every, most)
    *first, last = every
    return f"{', '.join(first)} and {last}" if first else last


def wrapped(text: str, width: int = 80, indent: str = "") -> list[str]:
    """The text as printable lines, all but the first of them indented."""
    return textwrap.wrap(printable(text), width, subsequent_indent=indent, break_on_hyphens=False)


def short_text(value: Any) -> str:
    """A value of the spec as short text: a step as a call, and a float to about four digits."""
    match value:
        case str():
            return clipped(value, 60)
        case float():
            return repr(float(f"{value:.4g}") if abs(value) < 1000 else round(float(value), 1))
        case {"use": str(use)}:
            return f"{short_text(use)}({settings(value['with'])})" if value.get("with") else short_text(use)
        case {"ref": str(ref)}:
            return short_text(ref)
        case dict():
            pairs = [f"{short_text(key)}: {short_text(item)}" for key, item in value.items()]
            return "{" + listed(pairs, 8) + "}"
        case list() | tuple():
            return f"[{listed([short_text(item) for item in value], 8)}]"
    return json.dumps(value, default=str)


def settings(params: Mapping[str, Any], owner: str = "") -> str:
    """Arguments as "C=1.0, max_iter=500". The keys of the model called `owner` lose that prefix."""
    pairs = []
    for key, value in params.items():
        name = str(key).removeprefix(f"{owner}.")
        pairs.append(f"{short_text(name)}={short_text(value)}")
    return listed(pairs, 12)


def by_type(kinds: Mapping[str, str]) -> dict[str, list[str]]:
    """Each column type with the shortened names of its features, given each feature's type by name."""
    return {
        kind: [short_text(name) for name in kinds if kinds[name] == kind]
        for kind in dict.fromkeys(kinds.values())
    }


def duration(seconds: float) -> str:
    """A time in seconds, minutes or hours, whichever is easiest to read."""
    if seconds < 120:
        return f"{seconds:.1f} s"
    return f"{seconds / 60:.0f} min" if seconds < 7200 else f"{seconds / 3600:.1f} h"
