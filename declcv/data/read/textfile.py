"""A text file, plain or gzipped, in a stated encoding."""

import codecs
import gzip
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import IO, Any

from declcv.data.read.source import refusal
from declcv.errors import DataError, Place, Problem

_HINT = "save the file as UTF-8, or set data.encoding to its encoding, such as cp1252 or utf-16"


@dataclass
class TextFile:
    path: Path
    shown: str
    encoding: str

    def __post_init__(self) -> None:
        try:
            "".encode(self.encoding)
        except (LookupError, ValueError):
            hint = "give a name such as utf-8, cp1252 or utf-16"
            problem = Problem(f"{self.encoding!r} is not a text encoding", hint, ("data", "encoding"))
            raise DataError(problem) from None
        self._is_utf8 = codecs.lookup(self.encoding).name in ("utf-8", "utf-8-sig")
        self._is_gzip = self.path.suffix.lower() == ".gz"
        self.is_plain = self._is_utf8 and not self._is_gzip

    def _open(self, mode: str, encoding: str | None = None) -> Any:
        return (gzip.open if self._is_gzip else open)(self.path, mode, encoding=encoding)

    @contextmanager
    def open(self) -> Iterator[IO[str]]:
        """The text, without a byte-order mark and with `\\n` for any line end."""
        try:
            with self._open("rt", "utf-8-sig" if self._is_utf8 else self.encoding) as stream:
                yield stream
        except UnicodeError:
            raise self._undecodable() from None

    @cached_property
    def lines(self) -> list[str]:
        """All the lines. Only a file with uneven rows or a problem is ever held like this."""
        with self.open() as stream:
            return self.without_nul(stream.readlines())

    def without_nul(self, lines: list[str]) -> list[str]:
        for number, line in enumerate(lines, 1):
            if "\0" in line:
                place = Place(self.shown, number, line.index("\0") + 1)
                raise refusal(f"the file is not {self.encoding} text: it has a NUL character", _HINT, place)
        return lines

    def _undecodable(self) -> DataError:
        with self._open("rb") as stream:
            data = stream.read()
        message, place = f"the file is not {self.encoding} text", Place(self.shown)
        try:
            data.decode(self.encoding)
        except UnicodeDecodeError as error:
            lines = (error.object[: error.start].decode(self.encoding, "replace") + "?").encode().splitlines()
            message += f": it has the byte 0x{error.object[error.start]:02x} here"
            place = Place(self.shown, len(lines), len(lines[-1].decode()))
        return refusal(message, _HINT, place)
