"""A text file, plain or compressed, in a stated encoding."""

import codecs
import gzip
import io
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from declcv.data.read.limits import read_within_limit
from declcv.data.read.source import refusal
from declcv.errors import DataError, Place, Problem

_HINT = "save the file as UTF-8, or set data.encoding to its encoding, such as cp1252 or utf-16"


@dataclass
class TextFile:
    path: Path
    shown: str
    encoding: str

    @cached_property
    def content(self) -> bytes:
        """The text as UTF-8, without a byte-order mark and with `\\n` for any line end."""
        if self.path.suffix.lower() == ".gz":
            with gzip.open(self.path) as stream:
                data = read_within_limit(stream, self.path, self.shown)
        else:
            data = self.path.read_bytes()
        try:
            if not (data.isascii() and codecs.lookup(self.encoding).name == "utf-8"):
                data = data.decode(self.encoding).removeprefix("\ufeff").encode()
        except UnicodeDecodeError as error:
            before = error.object[: error.start].decode(self.encoding, "replace")
            raise self._not_text(before, f"the byte 0x{error.object[error.start]:02x} here") from None
        except (LookupError, ValueError):
            hint = "give a name such as utf-8, cp1252 or utf-16"
            problem = Problem(f"{self.encoding!r} is not a text encoding", hint, ("data", "encoding"))
            raise DataError(problem) from None
        if (nul := data.find(b"\0")) >= 0:
            raise self._not_text(data[:nul].decode(), "a NUL character")
        return data.replace(b"\r\n", b"\n").replace(b"\r", b"\n") if b"\r" in data else data

    def lines(self) -> Iterator[str]:
        return map(bytes.decode, io.BytesIO(self.content))

    def _not_text(self, before: str, found: str) -> DataError:
        lines = f"{before}?".encode().splitlines()
        place = Place(self.shown, len(lines), len(lines[-1].decode()))
        return refusal(f"the file is not {self.encoding} text: it has {found}", _HINT, place)
