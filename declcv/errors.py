"""The errors that declcv raises, and how they read."""

import difflib
import re
import unicodedata
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace

Key = tuple[str | int, ...]
"""A path into the spec, such as `("model", "with", "C")`."""

_LINE_WIDTH = 100
_LONGEST_WORD = 200
# Two names that differ in one of these mean different things, however alike they are.
_CONTRASTS = re.compile(r"\d+|max|micro|macro")


@dataclass(frozen=True)
class Place:
    """A spot in a file. Lines and columns count from 1; `text` is the line, to be shown underlined."""

    file: str
    line: int | None = None
    column: int | None = None
    text: str | None = None
    width: int = 1

    def __str__(self) -> str:
        return ":".join(str(part) for part in (self.file, self.line, self.column) if part is not None)

    def excerpt(self) -> list[str]:
        """The line, or the part of it around the spot, and below it carets that mark the spot."""
        if self.text is None or self.column is None:
            return []
        start = max(0, self.column - _LINE_WIDTH + 20)
        text = printable(self.text[start : start + _LINE_WIDTH].replace("\t", " "))
        offset = self.column - 1 - start
        indent = _display_width(text[:offset])
        width = max(1, _display_width(text[offset : offset + self.width]))
        carets = "".ljust(width, "^").rjust(indent + width)
        return [f"{self.line or '':>5} | {text}", f"      | {carets}"]


@dataclass(frozen=True)
class Problem:
    """One thing that is wrong, and how to fix it.

    Code that knows only the spec's `key` leaves `place` out; it is filled in from the spec's source.
    `on_key` points at the key itself instead of its value, and `inside` at a part of a value that is text.
    """

    message: str
    hint: str | None = None
    key: Key = ()
    on_key: bool = False
    place: Place | None = None
    inside: Place | None = None

    def narrowed(self) -> "Problem":
        """The problem, pointing at the faulty part of a text value, such as one name in an expression.

        That takes the value to stand on the spec's line just as it reads. Otherwise the problem is unchanged.
        """
        place = self.place
        inside = self.inside
        if not (place and place.text and place.column and inside and inside.text and inside.column):
            return self
        if (start := place.text.find(inside.text, place.column - 1)) < 0:
            return self
        place = replace(place, column=start + inside.column, width=inside.width)
        return replace(self, place=place, inside=None)

    def __str__(self) -> str:
        """The problem as users see it: its place and message, the marked line, and the hint."""
        where = self.place or ".".join(map(str, self.key))
        lines = [printable(f"{where}: {self.message}" if where else self.message)]
        if spot := self.inside or self.place:
            lines += spot.excerpt()
        if self.hint:
            lines.append(f"  {printable(self.hint)}")
        return "\n".join(lines)


class DeclcvError(Exception):
    """The base of declcv's errors. `problems` lists everything that was found wrong."""

    exit_status = 2

    def __init__(self, *problems: Problem) -> None:
        super().__init__(*problems)
        self.problems = tuple(dict.fromkeys(problems))

    def __str__(self) -> str:
        return "\n\n".join(map(str, self.problems))


class SpecError(DeclcvError):
    """The call, the spec or its data is wrong. Nothing was fitted."""


class DataError(SpecError):
    """The data can't be read as the spec describes it."""


class RunError(DeclcvError):
    """The run started and gave no result."""

    exit_status = 3


def closest(word: object, choices: Iterable[str], synonyms: Mapping[str, str] | None = None) -> str | None:
    """The one choice that a word is a synonym or a misspelling of. A merely similar one is no match."""
    typed = str(word)[:_LONGEST_WORD]
    spellings = {choice: _letters(choice) for choice in choices}
    if synonyms and synonyms.get(typed.casefold()) in spellings:
        return synonyms[typed.casefold()]
    letters = _letters(typed)
    matches = [choice for choice, spelling in spellings.items() if spelling == letters]
    if not matches:
        matches = [choice for choice, spelling in spellings.items() if _is_misspelling(letters, spelling)]
    return matches[0] if len(matches) == 1 else None


def suggest(word: object, choices: Iterable[str], synonyms: Mapping[str, str] | None = None) -> str | None:
    """A hint that names the choice that a mistyped word means, or else the choices that there are."""
    choices = list(dict.fromkeys(choices))
    if meant := closest(word, choices, synonyms):
        return f"did you mean {meant!r}?"
    if len(choices) <= 20:
        return f"choose from: {', '.join(choices)}" if choices else None
    by_case = {choice.casefold(): choice for choice in choices}
    typed = str(word)[:_LONGEST_WORD].casefold()
    alike = [by_case[match] for match in difflib.get_close_matches(typed, by_case)]
    return f"similar names, which may mean something else: {', '.join(alike)}" if alike else None


def _letters(word: str) -> str:
    """The word in lower case, without spaces, underscores and hyphens."""
    return re.sub(r"[\s_-]", "", unicodedata.normalize("NFKC", word).casefold())


def _is_misspelling(typed: str, word: str) -> bool:
    """Whether `typed` is `word` with a slip of one letter, or of two if the word is long.

    In a short word, another letter makes another word, so only a letter that is left out counts there.
    """
    if abs(len(typed) - len(word)) > 2 or _CONTRASTS.findall(typed) != _CONTRASTS.findall(word):
        return False
    if _without_doubles_or_plural(typed) == _without_doubles_or_plural(word):
        return True
    if any(_swapped(typed, position) == word for position in range(len(typed) - 1)):
        return True
    edits = _count_edits(typed, word)
    if edits == 1:
        return len(word) >= 5 or len(typed) < len(word) == 4
    differs_by_prefix = typed.endswith(word) or word.endswith(typed)
    return edits == 2 and len(word) >= 9 and not differs_by_prefix


def _without_doubles_or_plural(word: str) -> str:
    """The word with doubled letters single and no final s, so that slips of these two kinds compare equal."""
    return re.sub(r"(.)\1", r"\1", word).removesuffix("s")


def _swapped(word: str, position: int) -> str:
    """The word with the letter at this position and the next one in each other's place."""
    return word[:position] + word[position + 1] + word[position] + word[position + 2 :]


def _count_edits(first: str, second: str) -> int:
    """How many letters must be added, removed or replaced to turn one word into the other."""
    edits = 0
    for change, start, end, other_start, other_end in difflib.SequenceMatcher(
        None, first, second
    ).get_opcodes():
        if change != "equal":
            edits += max(end - start, other_end - other_start)
    return edits


def printable(text: str) -> str:
    """The text on one line, with the characters that would steer a terminal replaced."""
    if text.isprintable():
        return text
    return "".join(map(_printable_character, text))


def _printable_character(character: str) -> str:
    """The character if it is safe in a terminal, a space for any white space, or else `U+FFFD`."""
    if character.isspace():
        return " "
    return character if character.isprintable() else "\ufffd"


def _display_width(text: str) -> int:
    """The columns that text takes in a terminal: two for a wide character, and none for an accent."""
    wide = sum(unicodedata.east_asian_width(character) in "WF" for character in text)
    accents = sum(unicodedata.combining(character) > 0 for character in text)
    return len(text) + wide - accents
