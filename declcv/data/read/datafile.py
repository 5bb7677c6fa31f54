"""A data file's bytes, unpacked within a limit so that a small file can't fill the memory."""

import bz2
import gzip
import lzma
import re
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import Any

from declcv.data.read.raw_table import refusal
from declcv.errors import Place
from declcv.phrases import joined

_RATIO = 300
"""A file may unpack to this many times its own size."""
_ALWAYS = 32 * 10**6
"""This many bytes are allowed whatever the size of the file."""

_STREAMS: dict[str, Any] = {".gz": gzip.open, ".bz2": bz2.open, ".xz": lzma.open}
_is_hidden = re.compile(r"(^|/)(__MACOSX/|\.)|/$").search
_is_prose = re.compile(r"(?i)(^|/)(read.?me|licen[cs]e|index$)|\.(names|info|md|pdf|html?|docx?|rtf)$").search


@dataclass(frozen=True)
class DataFile:
    """The file that holds a table, which may be compressed or lie in a zip archive."""

    path: Path
    shown: str
    """The path as messages give it."""
    member: str | None = None
    """The table's name within a zip archive."""

    @property
    def suffix(self) -> str:
        """The suffix that tells the format, which comes before that of any compression."""
        name = PurePosixPath((self.member or self.path.name).lower())
        return PurePosixPath(name.stem).suffix if name.suffix in _STREAMS and not self.member else name.suffix

    def read(self) -> bytes:
        """All of the table's bytes, unpacked if need be."""
        if not self.member and self.path.suffix.lower() not in _STREAMS:
            return self.path.read_bytes()
        blocks = []
        size = 0
        with self._unpacked() as stream:
            while block := stream.read(2**24):
                blocks.append(block)
                size += len(block)
                self.check_size(size)
        return b"".join(blocks)

    @contextmanager
    def _unpacked(self) -> Iterator[Any]:
        """A stream of the bytes inside an archive or a compressed file."""
        if self.member:
            with zipfile.ZipFile(self.path) as archive, archive.open(self.member) as stream:
                yield stream
        else:
            with _STREAMS[self.path.suffix.lower()](self.path) as stream:
                yield stream

    def check_size(self, size: int) -> None:
        """Refuse the file if `size`, its bytes once it is unpacked, is out of proportion to its own."""
        limit = max(_ALWAYS, _RATIO * self.path.stat().st_size)
        if size > limit:
            message = f"the file unpacks to more than {limit / 1e6:,.0f} MB, over {_RATIO} times its own size"
            hint = "if it is meant to be so large, unpack it or save it as plain CSV, which has no limit"
            raise refusal(message, hint, Place(self.shown))


def data_file(path: Path, shown: str) -> DataFile:
    """The file itself, or the one table in a zip archive, where notes and licences don't count."""
    if path.suffix.lower() != ".zip":
        return DataFile(path, shown)
    with zipfile.ZipFile(path) as archive:
        files = {file.filename: file for file in archive.infolist() if not _is_hidden(file.filename)}
    tables = [name for name in files if not _is_prose(name)]
    if len(tables) != 1:
        found = f"{len(tables)} tables: {joined(list(map(repr, tables)), 6)}" if tables else "no table"
        raise refusal(f"the archive holds {found}", "unpack it, and name one file", Place(shown))
    is_encrypted = files[tables[0]].flag_bits & 1
    if is_encrypted:
        raise refusal("the archive needs a password", "unpack it, and name the file in it", Place(shown))
    return DataFile(path, shown, tables[0])
