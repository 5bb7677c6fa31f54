"""Users' text in a figure: its lines, and the fonts that have its letters."""

import textwrap
from collections import Counter
from collections.abc import Iterable
from functools import cache
from pathlib import Path

import matplotlib
from matplotlib.font_manager import fontManager
from matplotlib.ft2font import FT2Font

from declcv.errors import printable
from declcv.phrases import clipped

FAMILY = "DejaVu Sans"
"""The font that comes with matplotlib, so that a figure looks the same on every machine."""
_LONGEST = 90


def labels(texts: Iterable[str]) -> list[str]:
    """Users' texts as a figure's labels. Very long ones are cut, and numbered if that makes them equal."""
    short = [clipped(text, _LONGEST) for text in texts]
    counts = Counter(short)
    numbered = (f"{text} ({i})" if counts[text] > 1 else text for i, text in enumerate(short, 1))
    # matplotlib leaves a label that starts with an underscore out of the legend.
    return [f" {text}" if text.startswith("_") else text for text in numbered]


def folded(text: str, letters: int) -> str:
    """The text on lines of about so many letters, broken only at spaces."""
    options = {"break_long_words": False, "break_on_hyphens": False}
    return "\n".join(textwrap.wrap(printable(text), letters, **options))  # type: ignore[arg-type]


def folded_title(title: str, letters: int) -> str:
    """A title on lines of about so many letters. One that needs several breaks first at its last comma."""
    subject, comma, rest = title.rpartition(", ")
    if not comma or len(title) <= letters:
        return folded(title, letters)
    return f"{folded(subject, letters)},\n{folded(rest, letters)}"


@cache
def _usual_font() -> FT2Font:
    return FT2Font(str(Path(matplotlib.get_data_path(), "fonts", "ttf", "DejaVuSans.ttf")))


def fallbacks(text: str) -> list[str]:
    """Installed font families for the letters that the usual one lacks."""
    lacking = (c for c in text if not c.isascii() and not _usual_font().get_char_index(ord(c)))
    return list(dict.fromkeys(filter(None, map(_family_with, lacking))))


def _family_with(letter: str) -> str | None:
    """The first installed font family that has this letter, if any does."""
    return next((family for family, path in _installed_fonts() if ord(letter) in _letters_of(path)), None)


@cache
def _installed_fonts() -> list[tuple[str, str]]:
    """The upright fonts of this machine, sans-serif ones first."""
    fonts = {
        (font.name, font.fname)
        for font in fontManager.ttflist
        if (font.style, font.weight) == ("normal", 400)
        and not font.fname.startswith(matplotlib.get_data_path())
        and Path(font.fname).exists()
    }
    return sorted(fonts, key=lambda font: ("Sans" not in font[0], font))


@cache
def _letters_of(path: str) -> frozenset[int]:
    """The code points for which the font in this file has a glyph."""
    return frozenset(FT2Font(path).get_charmap())
