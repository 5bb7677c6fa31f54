"""How much room a small table needs, so that the page can show its rows as cards where it has less."""

import re

from markupsafe import Markup

from declcv.errors import printable
from declcv.report.text.finding import Listing

_INTERVAL = re.compile(r"(\(\S+ to \S+\))")
_LETTER_WIDTH = 0.58
_CELL_PADDING = 0.7
_READABLE_LINE = 16
"""A column of text is given room for so many letters, though it could wrap at each word."""


def needed_width(listing: Listing) -> float:
    """About how many em the table takes if every cell wraps where it can."""
    letters = 0
    for column, (title, align) in enumerate(zip(listing.header, listing.align, strict=True)):
        cells = [row[column] for row in listing.rows]
        longest = max(map(_longest_piece, [title, *cells]))
        if align == "<":
            longest = max(longest, min(_READABLE_LINE, max(map(len, cells), default=0)))
        letters += longest
    return round(_LETTER_WIDTH * letters + _CELL_PADDING * len(listing.header), 1)


def _longest_piece(text: str) -> int:
    """The letters in the longest word or interval of a text."""
    return max(map(len, [*_INTERVAL.findall(text), *text.split()]), default=0)


def with_whole_intervals(text: str) -> Markup:
    """A cell of numbers, in which a line may break before "(0.88 to 0.94)" but not within it."""
    pieces = _INTERVAL.split(printable(text))
    pieces[1::2] = [Markup("<span>{}</span>").format(interval) for interval in pieces[1::2]]
    return Markup("").join(pieces)
