"""A text file, in a stated encoding."""

import codecs
import io
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import pyarrow as pa

from declcv.data.read.datafile import DataFile
from declcv.data.read.raw_table import refusal
from declcv.errors import DataError, Place, Problem

_HINT = "save the file as UTF-8, or set data.encoding to its encoding, such as cp1252 or utf-16"
_SIGNATURES = {
    b"PK\x03\x04": "a zip archive or a workbook (.zip, .xlsx)",
    b"\xd0\xcf\x11\xe0": "a workbook (.xls)",
    b"\x1f\x8b": "compressed (.gz)",
    b"BZh9": "compressed (.bz2)",
    b"\xfd7zXZ": "compressed (.xz)",
    b"PAR1": "Parquet (.parquet)",
    b"ARROW1": "Feather (.feather)",
}
"""The first bytes of each format that is not text, and what a message calls it."""


def _is_utf8(data: bytes) -> bool:
    """Whether the bytes are valid UTF-8. Arrow checks them in place, where Python would make a copy."""
    ends = pa.array([0, len(data)], pa.int64()).buffers()[1]
    try:
        pa.LargeStringArray.from_buffers(1, ends, pa.py_buffer(data)).validate(full=True)
    except pa.ArrowInvalid:
        return False
    return True


@dataclass
class TextFile:
    """A data file that holds text, which is decoded when it is first asked for."""

    file: DataFile
    encoding: str
    training_encoding: str | None = None
    """What a model's training file was in, which is tried if this one is not in `encoding`."""

    @cached_property
    def content(self) -> bytes:
        """The text as UTF-8, without a byte-order mark and with `\\n` for any line end."""
        data = self.file.read()
        try:
            return self._decoded(data)
        except DataError:
            for signature, kind in _SIGNATURES.items():
                if data.startswith(signature):
                    hint = "give the file the suffix of its format"
                    raise refusal(f"this is not text: it is {kind}", hint, Place(self.file.shown)) from None
            if self.training_encoding in (None, self.encoding):
                raise
        self.encoding = self.training_encoding or self.encoding
        return self._decoded(data)

    def _decoded(self, data: bytes) -> bytes:
        """The bytes converted from `encoding` to clean UTF-8, or an error at the first that isn't text."""
        try:
            if codecs.lookup(self.encoding).name != "utf-8" or not _is_utf8(data):
                data = data.decode(self.encoding).encode()
            data = data.removeprefix(codecs.BOM_UTF8)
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
        """The lines from the start of the file, each with its line end."""
        return map(bytes.decode, io.BytesIO(self.content))

    def _not_text(self, before: str, found: str) -> DataError:
        """The error for something that was `found` right after the text `before`."""
        lines = f"{before}?".encode().splitlines()
        place = Place(self.file.shown, len(lines), len(lines[-1].decode()))
        return refusal(f"the file is not {self.encoding} text: it has {found}", _HINT, place)
