"""Files that are named in a call instead of in a spec: how they are checked, and written without loss."""

import os
import shutil
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Self

from declcv.errors import Place, Problem, RunError, SpecError

Content = str | bytes | Iterable[str]
"""What a file holds: text, bytes, or text in pieces that are made as they are written."""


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
