"""The errors that declcv raises, and how they read."""

import difflib
import re
import unicodedata
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace

Key = tuple[str | int, ...]
"""A path into the spec, such as `("model", "with", "C")`."""

_LINE_WIDTH = 100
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
        if self.text is None or self.column is None:
            return []
        start = max(0, self.column - _LINE_WIDTH + 20)
        text = printable(self.text[start : start + _LINE_WIDTH].replace("\t", " "))
        offset = self.column - 1 - start
        carets = "^" * max(1, _display_width(text[offset : offset + self.width]))
        return [f"{self.line or '':>5} | {text}", f"      | {' ' * _display_width(text[:offset])}{carets}"]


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
        """The problem with its place moved to `inside`, if the value stands on that line just as it reads."""
        place, inside = self.place, self.inside
        if not (place and place.text and place.column and inside and inside.text and inside.column):
            return self
        if (start := place.text.find(inside.text, place.column - 1)) < 0:
            return self
        place = replace(place, column=start + inside.column, width=inside.width)
        return replace(self, place=place, inside=None)

    def __str__(self) -> str:
        where = self.place or ".".join(map(str, self.key))
        lines = [printable(f"{where}: {self.message}" if where else self.message)]
        lines += spot.excerpt() if (spot := self.inside or self.place) else []
        lines += [f"  {printable(self.hint)}"] if self.hint else []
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
    typed, choices = str(word)[:200], list(choices)
    if synonyms and synonyms.get(typed.casefold()) in choices:
        return synonyms[typed.casefold()]
    letters, others = _letters(typed), {choice: _letters(choice) for choice in choices}
    matches = [choice for choice, other in others.items() if other == letters] or [
        choice for choice, other in others.items() if _is_misspelling(letters, other)
    ]
    return matches[0] if len(matches) == 1 else None


def suggest(word: object, choices: Iterable[str], synonyms: Mapping[str, str] | None = None) -> str | None:
    """A hint that names the choice that a mistyped word means, or else the choices that there are."""
    choices = list(dict.fromkeys(choices))
    if meant := closest(word, choices, synonyms):
        return f"did you mean {meant!r}?"
    if len(choices) <= 20:
        return f"choose from: {', '.join(choices)}" if choices else None
    by_case = {choice.casefold(): choice for choice in choices}
    alike = [by_case[match] for match in difflib.get_close_matches(str(word)[:200].casefold(), by_case)]
    return f"similar names, which may mean something else: {', '.join(alike)}" if alike else None


def _letters(word: str) -> str:
    return re.sub(r"[\s_-]", "", unicodedata.normalize("NFKC", word).casefold())


def _is_misspelling(typed: str, word: str) -> bool:
    """A slip of one letter, or of two in a long word. In a short word, another letter makes another word."""
    if abs(len(typed) - len(word)) > 2 or _CONTRASTS.findall(typed) != _CONTRASTS.findall(word):
        return False
    if re.sub(r"(.)\1", r"\1", typed).removesuffix("s") == re.sub(r"(.)\1", r"\1", word).removesuffix("s"):
        return True
    if any(typed[:i] + typed[i + 1] + typed[i] + typed[i + 2 :] == word for i in range(len(typed) - 1)):
        return True
    changes = difflib.SequenceMatcher(None, typed, word).get_opcodes()
    edits = sum(max(b - a, d - c) for kind, a, b, c, d in changes if kind != "equal")
    if edits == 1:
        return len(word) >= 5 or len(typed) < len(word) == 4
    return edits == 2 and len(word) >= 9 and not (typed.endswith(word) or word.endswith(typed))


def printable(text: str) -> str:
    """The text on one line, with the characters that would steer a terminal replaced."""
    if text.isprintable():
        return text
    return "".join(" " if c.isspace() else c if c.isprintable() else "\ufffd" for c in text)


def _display_width(text: str) -> int:
    return sum(1 + (unicodedata.east_asian_width(c) in "WF") - bool(unicodedata.combining(c)) for c in text)
