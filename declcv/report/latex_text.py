"""Plain text as LaTeX that reads the same, and that pdflatex compiles without any package."""

import re
import unicodedata
from itertools import groupby

from declcv.errors import printable

UNICODE_MACRO = r"\providecommand{\unicodetext}[2]{\ifdefined\Umathchar#1\else#2\fi}"
"""Shows letters that pdflatex has no font for: as they are in XeLaTeX and LuaLaTeX, or else by code point."""

_TEXT_COMMANDS = {
    "\\": "textbackslash",
    "~": "textasciitilde",
    "^": "textasciicircum",
    "`": "textasciigrave",
    "<": "textless",
    ">": "textgreater",
    "|": "textbar",
    "ß": "ss",
    "æ": "ae",
    "Æ": "AE",
    "œ": "oe",
    "Œ": "OE",
    "ø": "o",
    "Ø": "O",
    "ł": "l",
    "Ł": "L",
    "\N{LATIN SMALL LETTER DOTLESS I}": "i",
    "\N{EN DASH}": "textendash",
    "\N{EM DASH}": "textemdash",
    "\N{LEFT SINGLE QUOTATION MARK}": "textquoteleft",
    "\N{RIGHT SINGLE QUOTATION MARK}": "textquoteright",
    "“": "textquotedblleft",
    "”": "textquotedblright",
    "…": "dots",
    "£": "pounds",
    "€": "texteuro",
    "§": "S",
}
_MATH = {
    "\N{MINUS SIGN}": "-",
    "\N{MULTIPLICATION SIGN}": r"\times",
    "\N{MICRO SIGN}": r"\mu",
    "±": r"\pm",
    "≤": r"\leq",
    "≥": r"\geq",
    "≠": r"\neq",
    "≈": r"\approx",
    "∞": r"\infty",
    "→": r"\rightarrow",
    "·": r"\cdot",
    "°": r"^\circ",
    "¹": "^1",
    "²": "^2",
    "³": "^3",
    "₂": "_2",
    # The Greek letters that serve as symbols. Unicode spells lambda without its b.
    **{
        letter: "\\" + unicodedata.name(letter).split()[-1].lower().replace("lamda", "lambda")
        for letter in "αβγδεζηθικλμνξπρστυφχψω"
    },
    "Δ": r"\Delta",
    "Σ": r"\Sigma",
    "Ω": r"\Omega",
}
_SPELLINGS = {
    **{character: f"\\{character}" for character in "&%$#_{}"},
    # At the start of a row, these would be read as an option of the line break before it.
    **{character: f"{{{character}}}" for character in "[*"},
    '"': r"\texttt{\char34}",  # The default font has no straight quote, and babel gives it other meanings.
    **{character: f"\\{command}{{}}" for character, command in _TEXT_COMMANDS.items()},
    **{character: f"${formula}$" for character, formula in _MATH.items()},
}
_ACCENTS = {
    "\N{COMBINING GRAVE ACCENT}": "`",
    "\N{COMBINING ACUTE ACCENT}": "'",
    "\N{COMBINING CIRCUMFLEX ACCENT}": "^",
    "\N{COMBINING TILDE}": "~",
    "\N{COMBINING MACRON}": "=",
    "\N{COMBINING BREVE}": "u",
    "\N{COMBINING DOT ABOVE}": ".",
    "\N{COMBINING DIAERESIS}": '"',
    "\N{COMBINING RING ABOVE}": "r",
    "\N{COMBINING DOUBLE ACUTE ACCENT}": "H",
    "\N{COMBINING CARON}": "v",
    "\N{COMBINING DOT BELOW}": "d",
    "\N{COMBINING CEDILLA}": "c",
}
_LIGATURE = re.compile(r"([-',])(?=\1)")


def escape_latex(text: str) -> str:
    """The text on one line of LaTeX. If the result has `\\unicodetext`, it needs `UNICODE_MACRO`."""
    characters = unicodedata.normalize("NFC", printable(text))
    pieces = []
    for is_spelled, run in groupby(characters, lambda character: _spelling(character) is not None):
        if is_spelled:
            pieces += [_spelling(character) or "" for character in run]
        else:
            letters = "".join(run)
            code_points = " ".join(f"U+{ord(letter):04X}" for letter in letters)
            pieces.append(f"\\unicodetext{{{letters}}}{{[{code_points}]}}")
    return _LIGATURE.sub(r"\1{}", "".join(pieces))


def _spelling(character: str) -> str | None:
    """The character as LaTeX, or `None` if pdflatex's default fonts lack it."""
    if character in _SPELLINGS:
        return _SPELLINGS[character]
    if character.isascii():
        return character
    decomposed = unicodedata.normalize("NFD", character)
    letter = decomposed[0]
    marks = decomposed[1:]
    if not (letter.isascii() and marks and marks[0] in _ACCENTS):
        return None
    accented = f"\\{_ACCENTS[marks[0]]}{{{letter}}}"
    # pdflatex can't stack accents, as Vietnamese does, so it gets the first one.
    return accented if len(marks) == 1 else f"\\unicodetext{{{character}}}{{{accented}}}"
