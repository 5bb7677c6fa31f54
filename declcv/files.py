"""Files that are named in a call instead of in a spec: how they are checked, written and read."""

import os
import re
import shutil
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from typing import Any, Self

from declcv.errors import Place, Problem, RunError, SpecError
from declcv.spec.models.data import DataSpec
from declcv.spec.models.parser import parse

Content = str | bytes | Iterable[str]
"""What a file holds: text, bytes, or text in pieces that are made as they are written."""

READING_KEYS = (
    "encoding",
    "sheet",
    "separator",
    "decimal",
    "skip_rows",
    "header",
    "names",
    "missing",
    "date_format",
)
_READING_KEY = re.compile(rf"\bdata\.({'|'.join(READING_KEYS)})\b")


def file_error(path: Path, message: str, hint: str | None = None) -> SpecError:
    """The error for a problem with a whole file or folder."""
    return SpecError(Problem(message, hint, place=Place(str(path))))


def check_output(path: Path, *inputs: Path | None, hint: str = "choose another file with -o") -> bool:
    """Refuse a path that can't be written or is one of the inputs. Say whether it has content to lose."""
    try:
        target = Path(os.path.realpath(path))
        folder = next((parent for parent in target.parents if parent.exists()), target)
        if not folder.is_dir() or not os.access(folder, os.W_OK):
            raise file_error(folder, "this is not a writable folder", hint)
        if not os.path.lexists(target):
            return False
        if not target.is_file():
            raise file_error(path, "this is not an ordinary file", hint)
        if any(given and given.exists() and path.samefile(given) for given in inputs):
            raise file_error(path, "the output would replace this input", hint)
        return path.stat().st_size > 0
    except OSError as error:
        raise file_error(path, f"can't write this: {error.strerror}", hint) from error


def as_bytes(content: str | bytes) -> bytes:
    """The content as UTF-8, with `?` for what that can't hold."""
    return content.encode("utf-8", "replace") if isinstance(content, str) else content


def byte_pieces(content: Content) -> Iterator[bytes]:
    """The content as UTF-8, in the pieces in which it comes."""
    if isinstance(content, str | bytes):
        yield as_bytes(content)
    else:
        yield from map(as_bytes, content)


def write_files(files: Mapping[Path, Content]) -> None:
    """Write every file under a temporary name, and only then put them all in place."""
    with Drafts() as drafts:
        for path, content in files.items():
            drafts.write(path, byte_pieces(content))


class Drafts:
    """Files under temporary names, which all take their places when the `with` block ends without an error.

    A file that is replaced keeps its permissions, and a symbolic link keeps pointing to it.
    """

    def __init__(self) -> None:
        self._drafts: dict[Path, Path] = {}

    def __enter__(self) -> Self:
        return self

    def __exit__(self, error_type: type[BaseException] | None, *_: object) -> None:
        """Move every temporary file into its place if the block succeeded, and delete any that are left."""
        try:
            if error_type is None:
                for path, draft in self._drafts.items():
                    with _writing(path):
                        draft.replace(path)
        finally:
            for draft in self._drafts.values():
                _remove(draft)

    def write(self, path: Path, pieces: Iterable[bytes]) -> None:
        """Draft one file. If this fails, nothing is left of it, and the other drafts stay."""
        path = Path(os.path.realpath(path))
        draft = path.with_name(f".declcv-{os.getpid()}-{os.urandom(4).hex()}.tmp")
        try:
            with _writing(path):
                path.parent.mkdir(parents=True, exist_ok=True)
                with draft.open("xb") as file:
                    if path.exists():
                        shutil.copymode(path, draft)
                    file.writelines(pieces)
                    file.flush()
                    os.fsync(file.fileno())
        except BaseException:
            _remove(draft)
            raise
        self._drafts[path] = draft


class WriteError(RunError):
    """The file system refused a file, as when the disk is full."""


@contextmanager
def _writing(path: Path) -> Iterator[None]:
    """Turn an `OSError` in the block into a `WriteError` that names the file being written."""
    try:
        yield
    except OSError as error:
        raise WriteError(Problem(f"can't write this: {error.strerror}", place=Place(str(path)))) from error


def _remove(draft: Path) -> None:
    """Delete a temporary file, if it is still there."""
    with suppress(OSError):  # It is in its place, or was never made.
        draft.unlink()


def reading_keys(options: Mapping[str, Any]) -> dict[str, Any]:
    """The reading options that were given, checked as the keys of `data` that they stand for."""
    keys = {key: value for key, value in options.items() if value is not None}
    if keys.get("separator") == r"\t":
        keys["separator"] = "\t"
    if isinstance(keys.get("names"), str):
        keys["names"] = [name.strip() for name in keys["names"].split(",")]
    if isinstance(keys.get("missing"), list | tuple):
        keys["missing"] = [marker for marker in keys["missing"] if marker]
    if problems := parse(DataSpec, {"target": "", **keys}, ("data",))[1]:
        raise SpecError(*problems)
    return keys


@contextmanager
def in_terms_of_options() -> Iterator[None]:
    """Make the block's problems name `--encoding` and the like, since there is no spec to edit."""

    def reworded(text: str) -> str:
        """A message with each reading key of the spec, such as `data.sheet`, as its command-line option."""
        text = text.replace("data.missing to []", "data.missing to ''")
        text = text.replace("set data.header to false", "pass --no-header")
        text = text.replace("set data.header to true", "pass --header")
        return _READING_KEY.sub(lambda key: f"--{key[1].replace('_', '-')}", text)

    def as_option(problem: Problem) -> Problem:
        """The problem in terms of command-line options, and without its key into a spec."""
        hint = problem.hint and reworded(problem.hint)
        return replace(problem, message=reworded(problem.message), hint=hint, key=())

    try:
        yield
    except SpecError as error:
        raise type(error)(*map(as_option, error.problems)) from error.__cause__
