"""The layout of comparisons in a terminal: titled sections and tables, 80 columns wide."""

from collections.abc import Sequence

from declcv.errors import printable
from declcv.phrases import wrapped

_INDENT = 10


def section(title: str, items: Sequence[object], most: int | None = None) -> list[str]:
    """Lines of 80 columns: a title, and beside it the items, or `same` if there are none."""
    texts = [printable(str(item)) for item in items[:most]] or ["same"]
    if most and len(items) > most:
        texts.append(f"and {len(items) - most:,} more")
    lines = [line for text in texts for line in wrapped(text, 80 - _INDENT, "  ")]
    return [f"{'' if i else title:<{_INDENT}}{line}" for i, line in enumerate(lines)]


def columns(rows: list[list[str]]) -> list[str]:
    """A table in 80 columns, under those headings that some row uses. A long first cell gets its own line."""
    headings, *body = rows
    rows = [headings[: max(map(len, body))], *body]
    widths = [max(len(row[i]) for row in rows if i < len(row)) for i in range(len(rows[0]))]
    room = max(80 - sum(widths[1:]) - 2 * len(widths[1:]), 8)
    widths[0] = max(len(row[0]) for row in rows if len(row[0]) <= room)
    lines = []
    for name, *cells in rows:
        if len(name) > room:
            lines.append(name)
            name = ""
        lines.append("  ".join(map(str.ljust, [name, *cells], widths)).rstrip())
    return lines
