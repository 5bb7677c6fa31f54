"""Outcomes on disk, in SQLite, keyed on content.

The cache may only ever cost time. Any failure to read or write it is noted and ignored, and every
entry carries a checksum, since SQLite doesn't notice damage inside a value.
"""

import json
import math
import os
import sqlite3
import time
import zlib
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from declcv.engine.outcome import Outcome

LIMIT = 2**30
"""Bytes. Past this, the jobs that were used longest ago are dropped."""

_FILE = "outcomes-2.sqlite"
_FLUSH_SECONDS = 0.25
_SCHEMA = """
PRAGMA auto_vacuum = INCREMENTAL;
PRAGMA synchronous = OFF;
CREATE TABLE IF NOT EXISTS jobs (job TEXT PRIMARY KEY, used REAL);
CREATE TABLE IF NOT EXISTS outcomes
    (job TEXT, candidate TEXT, crc INT, body BLOB, PRIMARY KEY (job, candidate));
"""
_SIZE = """
SELECT (page_count - freelist_count) * page_size
FROM pragma_page_count, pragma_freelist_count, pragma_page_size
"""


def cache_folder() -> Path:
    return Path(os.environ.get("DECLCV_CACHE_DIR") or ".declcv_cache").absolute()


@dataclass(frozen=True)
class Usage:
    """How many outcomes the cache holds, and its size in bytes."""

    outcomes: int
    size: int


class Cache:
    """The outcomes that are stored in a folder. Writes are gathered, and made a few times a second."""

    def __init__(self, folder: Path, limit: int = LIMIT) -> None:
        self._folder = folder
        self._limit = limit
        self._connection: sqlite3.Connection | None = None
        self._pending: list[tuple[str, str, int, bytes]] = []
        self._used: set[str] = set()
        self._flushed = 0.0
        self._given_up = False
        self.trouble: str | None = None
        """The first thing that went wrong with the cache, if anything did."""

    def get(self, job: str) -> dict[str, Outcome]:
        """The stored outcomes of a job, by candidate."""
        rows = []
        if self._given_up:
            return {}
        with self._guarded():
            rows = (
                self._open()
                .execute("SELECT candidate, crc, body FROM outcomes WHERE job = ?", (job,))
                .fetchall()
            )
            self._used.add(job)
        return {
            key: _decode(body)
            for key, crc, body in rows
            if isinstance(body, bytes) and crc == _crc(job, key, body)
        }

    def put(self, job: str, outcomes: dict[str, Outcome]) -> None:
        """Store what succeeded. A failure may come from the machine, or from something since repaired."""
        for key, outcome in outcomes.items():
            if not (outcome.error or outcome.failures) and (body := _encode(outcome)) is not None:
                self._pending.append((job, key, _crc(job, key, body), body))
        self._used.add(job)
        if time.monotonic() - self._flushed > _FLUSH_SECONDS:
            self._flush()

    def close(self) -> None:
        self._flush()
        self._disconnect()

    def usage(self) -> Usage:
        path = self._folder / _FILE
        outcomes = 0
        if not path.exists():
            return Usage(0, 0)
        with suppress(sqlite3.Error), closing(sqlite3.connect(path)) as connection:
            outcomes = connection.execute("SELECT count(*) FROM outcomes").fetchone()[0]
        return Usage(outcomes, path.stat().st_size)

    def clear(self) -> None:
        self._disconnect()
        for name in (_FILE, f"{_FILE}-journal"):
            (self._folder / name).unlink(missing_ok=True)

    def _disconnect(self) -> None:
        if self._connection is not None:
            self._connection.close()
            self._connection = None

    def _open(self) -> sqlite3.Connection:
        """The connection, which is made on first use. A new folder gets a `.gitignore`."""
        if self._connection is None:
            if not self._folder.is_dir() or not any(self._folder.iterdir()):
                self._folder.mkdir(parents=True, exist_ok=True)
                (self._folder / ".gitignore").write_text("*\n")
            self._connection = sqlite3.connect(self._folder / _FILE, timeout=5)
            self._connection.executescript(_SCHEMA)
        return self._connection

    def _flush(self) -> None:
        """Write the gathered outcomes, mark their jobs as used, and keep the file within its limit."""
        pending = self._pending
        used = self._used
        self._pending = []
        self._used = set()
        if used and not self._given_up:
            with self._guarded(), self._open() as connection:
                connection.executemany("REPLACE INTO outcomes VALUES (?, ?, ?, ?)", pending)
                connection.executemany(
                    "REPLACE INTO jobs VALUES (?, ?)", [(job, time.time()) for job in used]
                )
                self._trim(connection)
        self._flushed = time.monotonic()

    def _trim(self, connection: sqlite3.Connection) -> None:
        """If the file is past its limit, drop the jobs used longest ago until it is at 80% of that."""
        if connection.execute(_SIZE).fetchone()[0] <= self._limit:
            return
        for job in connection.execute("SELECT job FROM jobs ORDER BY used").fetchall():
            connection.execute("DELETE FROM outcomes WHERE job = ?", job)
            connection.execute("DELETE FROM jobs WHERE job = ?", job)
            if connection.execute(_SIZE).fetchone()[0] <= 0.8 * self._limit:
                break
        connection.executescript("PRAGMA incremental_vacuum")

    @contextmanager
    def _guarded(self) -> Iterator[None]:
        """A block in which a cache error is only noted, since it must never cost more than time.

        A damaged file is deleted, and after any other error the cache is given up.
        """
        try:
            yield
        except (sqlite3.Error, OSError, UnicodeDecodeError) as error:
            self.trouble = self.trouble or f"the cache in {self._folder} couldn't be used: {error}"
            self._disconnect()
            primary_code = getattr(error, "sqlite_errorcode", 0) & 0xFF
            if primary_code in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB):
                with suppress(OSError):
                    self.clear()
                    return
            self._given_up = True  # Or every later read would wait for a locked file again.


def _crc(job: str, candidate: object, body: bytes) -> int:
    """A checksum of an entry, which also tells if it is under the wrong key."""
    return zlib.crc32(body, zlib.crc32(f"{job} {candidate}".encode()))


def _encode(outcome: Outcome) -> bytes | None:
    """An outcome as a line of JSON, then the bytes of its arrays. `None` if those don't hold numbers."""
    arrays = [array for responses in outcome.responses for array in responses.values()]
    if any(array.dtype.kind not in "biuf" for array in arrays):
        return None
    shapes = [
        {method: (a.dtype.str, a.shape) for method, a in responses.items()} for responses in outcome.responses
    ]
    head = (
        outcome.scores,
        outcome.train_scores,
        shapes,
        outcome.complete,
        outcome.warnings,
        dict(outcome.facts),
    )
    return b"".join([json.dumps(head).encode(), b"\n", *(array.tobytes() for array in arrays)])


def _decode(body: bytes) -> Outcome:
    """The outcome that `_encode` made these bytes from."""
    offset = body.index(b"\n") + 1
    scores, train_scores, shapes, complete, warnings, facts = json.loads(body[:offset])
    responses = []
    for described in shapes:
        arrays = {}
        for method, (dtype, shape) in described.items():
            arrays[method] = np.frombuffer(body, dtype, math.prod(shape), offset).reshape(shape).copy()
            offset += arrays[method].nbytes
        responses.append(arrays)
    return Outcome(
        tuple(map(tuple, scores)),
        tuple(train_scores),
        tuple(responses),
        complete,
        tuple(warnings),
        facts=facts,
    )
