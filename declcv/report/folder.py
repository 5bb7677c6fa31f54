"""Writing a report's folder so that nothing is lost: not the previous report, and not the user's files."""

import os
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from declcv.errors import Place, Problem, RunError, SpecError
from declcv.report.model import Report

FILES = (
    "report.json",
    "run.json",
    "spec.yaml",
    "candidates.csv",
    "predictions.csv",
    "report.md",
    "report.html",
)


def check_folder(folder: Path, data: Path | None = None) -> None:
    """Refuse a folder in which a report would replace a file that is not a report's."""
    hint = "choose another folder with --out"
    try:
        nearest = next(path for path in (folder, *folder.absolute().parents) if path.exists())
        present = [folder / name for name in FILES if (folder / name).exists()]
    except OSError as error:
        raise SpecError(
            Problem(f"the report can't go there: {error.strerror}", hint, place=Place(str(folder)))
        ) from error
    if not nearest.is_dir() or not os.access(nearest, os.W_OK):
        raise SpecError(
            Problem("the report can't go there: it is not a writable folder", hint, place=Place(str(nearest)))
        )
    if present and _holds_report(folder):
        present = [
            path for path in present if path.is_dir() or (data and data.exists() and path.samefile(data))
        ]
    if present:
        raise SpecError(
            Problem(
                "the report would replace this, which isn't its own file", hint, place=Place(str(present[0]))
            )
        )


def _holds_report(folder: Path) -> bool:
    with suppress(SpecError):
        return bool(Report.read(folder / "report.json"))
    return False


def write_files(files: Mapping[Path, str | bytes]) -> None:
    """Write every file under a temporary name, and only then put them all in place."""
    drafts = {path: path.with_name(f".{path.name}.{os.getpid()}.tmp") for path in files}
    try:
        for path, content in files.items():
            path.parent.mkdir(parents=True, exist_ok=True)
            with drafts[path].open("wb") as file:
                file.write(content.encode("utf-8", "replace") if isinstance(content, str) else content)
                file.flush()
                os.fsync(file.fileno())
        for path, draft in drafts.items():
            draft.replace(path)
    except OSError as error:
        raise RunError(Problem(f"can't write this: {error.strerror}", place=Place(str(path)))) from error
    finally:
        for draft in drafts.values():
            with suppress(OSError):
                draft.unlink()


def write_folder(folder: Path, contents: Mapping[str, str]) -> None:
    """Replace the folder's report. Files of the previous one that this one lacks are removed."""
    write_files({folder / name: contents[name] for name in FILES if name in contents})
    for name in set(FILES).difference(contents):
        (folder / name).unlink(missing_ok=True)
