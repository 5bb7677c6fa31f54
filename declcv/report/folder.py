"""Writing a report's folder so that nothing is lost: not the previous report, and not the user's files.

`run.json` records a checksum of each of the other files. Only a file that is still as declcv wrote it is
replaced, or removed when the next report lacks it.
"""

import hashlib
import json
import os
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import nullcontext, suppress
from pathlib import Path

from pydantic import TypeAdapter

from declcv.errors import SpecError
from declcv.files import Content, Drafts, as_bytes, byte_pieces, check_output, file_error
from declcv.report.faults import Faults
from declcv.report.latex_table import OPENING
from declcv.report.model import Json, Report, Run
from declcv.spec.yaml.source import Source
from declcv.study.experiment import Experiment

FILES = (
    "report.json",
    "run.json",
    "spec.yaml",
    "candidates.csv",
    "predictions.csv",
    "report.md",
    "report.html",
)
_OPTIONAL = ("test-predictions.csv", "predictions-*.csv", "figures/*.svg", "figures/*.png")
_TABLES = ("tables/*.csv", "tables/*.tex")
_FORMS = {
    "candidates.csv": rb'"?model"?,[^\n]*,"?error"?\n.*',
    "*predictions*.csv": rb'"?row"?,[^\n]*actual.*',
    "report.md": rb"### .*</details>\n",
    "report.html": rb"(?i:<!doctype html>).*</html>\n?",
}
_BLOCK_BYTES = 2**20
_WRITING_SECONDS = 10
"""A report's files are written together, so one that is this much newer than `report.json` was edited."""


def data_files(experiment: Experiment) -> dict[str, Path]:
    """The tables that a run reads, by their keys in `data`. No output may replace them."""
    paths = experiment.spec.data.model_dump(include={"path", "test"}, exclude_none=True)
    return {key: experiment.origin.folder / os.path.expanduser(path) for key, path in paths.items()}


def planned_files(html: bool, models: Sequence[str] = ()) -> list[str]:
    """The names of a report's files that are known before the run, so that a clash is found in time."""
    return [*(name for name in FILES if html or name != "report.html"), *model_files(models).values()]


def model_files(models: Sequence[str]) -> dict[str, str]:
    """The file for each model's own predictions, if there are several models."""
    files: dict[str, str] = {}
    for model in models if len(models) > 1 else ():
        stem = re.sub(r"[^\w+-]+", "-", model)[:60]
        while f"predictions-{stem}.csv".casefold() in map(str.casefold, files.values()):
            stem += "_"
        files[model] = f"predictions-{stem}.csv"
    return files


def check_folder(folder: Path, names: Iterable[str], *inputs: Path) -> set[str]:
    """Refuse a folder in which these files would replace someone else's. Return its report's files."""
    hint = "choose another folder with --out"
    names = list(names)
    unedited, recorded = _unedited_files(folder)
    if "report.html" in names:  # The new figures aren't known yet, and will mostly have the old names.
        names += [name for name in recorded if name.startswith("figures/")]
    if "report.json" in names:  # The same goes for the tables.
        names += [name for name in recorded if name.startswith("tables/")]
    taken = [name for name in names if check_output(folder / name, *inputs, hint=hint)]
    foreign = [name for name in taken if name not in unedited]
    if foreign:
        message = "the report would replace this file, which declcv didn't write or which has been edited"
        raise file_error(folder / foreign[0], message, f"move or remove it, or {hint}")
    kept = {path.resolve() for path in inputs}
    return {name for name in unedited if (folder / name).resolve() not in kept}


def recorded_tables(folder: Path) -> list[str]:
    """The files in `tables/` that a report which has just been written put there."""
    recorded = json.loads((folder / "run.json").read_bytes())["files"]
    return [name for name in recorded if name.startswith("tables/")]


def write_folder(
    folder: Path, contents: Mapping[str, Content], *inputs: Path, faults: Faults | None = None
) -> None:
    """Replace the folder's report. Names are relative to the folder, such as `figures/roc.svg`.

    A file whose pieces can't be made is left out, and its error goes to `faults`.
    """
    earlier_files = check_folder(folder, contents, *inputs)
    checksums: dict[str, str] = {}
    with Drafts() as drafts:
        for name, content in contents.items():
            if name != "run.json":
                with faults.guard(name) if faults else nullcontext():
                    checksum = _Checksum()
                    drafts.write(folder / name, checksum.watch(byte_pieces(content)))
                    checksums[name] = str(checksum)
        run = json.loads(b"".join(byte_pieces(contents["run.json"])))
        run["files"] = checksums
        drafts.write(folder / "run.json", byte_pieces(json.dumps(run, indent=2, ensure_ascii=False) + "\n"))
    stale = earlier_files - {"run.json", *checksums}
    for name in stale:
        (folder / name).unlink(missing_ok=True)
    for subfolder in {(folder / name).parent for name in stale} - {folder}:
        with suppress(OSError):  # It stays if it holds anything.
            subfolder.rmdir()


def checksum_of(content: bytes) -> str:
    """The checksum by which a file with this content is later known to be unedited."""
    checksum = _Checksum()
    checksum.add(content)
    return str(checksum)


class _Checksum:
    """The checksum of a file in pieces of whole lines. Line ends don't count, as Git converts them."""

    def __init__(self) -> None:
        self._hash = hashlib.sha256()

    def __str__(self) -> str:
        return self._hash.hexdigest()[:16]

    def add(self, piece: bytes) -> None:
        self._hash.update(piece.replace(b"\r\n", b"\n"))

    def watch(self, pieces: Iterable[bytes]) -> Iterator[bytes]:
        """Yield a file's pieces unchanged, and add each to the checksum as it goes by."""
        for piece in pieces:
            self.add(piece)
            yield piece


def _checksum_of_file(path: Path) -> str:
    checksum = _Checksum()
    for block in _blocks(path):
        checksum.add(block)
    return str(checksum)


def _blocks(path: Path) -> Iterator[bytes]:
    """The file in blocks of whole lines."""
    with path.open("rb") as file:
        while block := file.read(_BLOCK_BYTES):
            yield block + file.readline()


def _unedited_files(folder: Path) -> tuple[set[str], dict[str, str]]:
    """The folder's files that are still as declcv wrote them, and the checksums in its `run.json`."""
    unedited: set[str] = set()
    recorded: dict[str, str] = {}
    with suppress(SpecError):  # There is no `run.json`, or it is someone else's.
        Run.read(folder / "run.json")
        unedited.add("run.json")
        recorded = json.loads((folder / "run.json").read_bytes()).get("files", {})
    patterns = (*FILES, *_OPTIONAL, *_TABLES)
    paths = (path for pattern in patterns for path in folder.glob(pattern) if path.is_file())
    found = {path.relative_to(folder).as_posix() for path in paths}
    for name in found.intersection(recorded):
        if _checksum_of_file(folder / name) == recorded[name]:
            unedited.add(name)
    if "report.json" not in unedited:
        # The folder has no checksums, or they are of another run, as when Git ignores `run.json`.
        with suppress(SpecError):
            report = Report.read(folder / "report.json")
            unedited |= {"report.json", *(name for name in found if _belongs_to(report, folder, name))}
    return unedited, recorded


def _belongs_to(report: Report, folder: Path, name: str) -> bool:
    """Whether a file that has no checksum is, by all signs, as it was written with this report."""
    path = folder / name
    # A table may be huge, and is known by its first line.
    content = next(_blocks(path), b"") if name.endswith(".csv") else path.read_bytes()
    content = content.replace(b"\r\n", b"\n")
    if name == "spec.yaml":
        with suppress(SpecError, TypeError, KeyError):  # It is not even a spec.
            spec = TypeAdapter(Json).validate_python(Source.read(path).value)
            has_comments = content.count(b"#") > str(spec).count("#")
            spec["data"] |= {key: report.spec["data"][key] for key in ("path", "test") if key in spec["data"]}
            return spec == report.spec and not has_comments
    if name.startswith("figures/"):
        page = folder / "report.html"
        usual = page.is_file() and as_bytes(name) in page.read_bytes()
    elif name.startswith("tables/"):  # A CSV file has no mark, but the LaTeX file beside it has.
        latex = path.with_suffix(".tex")
        usual = latex.is_file() and latex.read_bytes().startswith(as_bytes(OPENING))
    else:
        usual = any(path.match(glob) and re.fullmatch(form, content, re.S) for glob, form in _FORMS.items())
    return usual and path.stat().st_mtime < (folder / "report.json").stat().st_mtime + _WRITING_SECONDS
