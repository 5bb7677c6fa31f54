"""Running a report's spec again, and comparing the new report with the stored one."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import pandas as pd

from declcv.analyses.external.report import ExternalPart
from declcv.errors import Place, SpecError
from declcv.files import file_error
from declcv.loader import loaded_from
from declcv.phrases import joined, number, span, wrapped
from declcv.report.model import Report
from declcv.review.changes import TOLERANCE, Change, changes, data_changes, fold_changes, spec_of
from declcv.review.layout import section
from declcv.search.procedure import Stops
from declcv.study.experiment import Experiment, prepare

_NOT_SCORES = {"name", "task", "spec", "data", "versions", "method", "folds", "best", "checks", "gates"}
"""The keys of a report that hold anything but scores."""
_SCORES = {"metrics": {"__all__": {"mean", "folds"}}}
_MEASURED: Any = {
    "estimate": _SCORES,
    "test": _SCORES,
    "candidates": {"__all__": _SCORES},
    "models": {"__all__": _SCORES},
}
"""What the fits alone decide. The rest is stated by declcv, whose next version may state it otherwise."""
_FILES = {("data", "path"), ("data", "test")}
_WORDING = {"message", "error", "method", "interval_method", "strategy", "strategies"}


def prepare_again(folder: Path, stored: Report, data: Path | None, allow: Sequence[str]) -> Experiment:
    """The experiment of a report's folder, on the file `data` if that is given."""
    was_dataframe = isinstance(stored.data.reading, dict) and stored.data.reading.get("format") == "dataframe"
    if data is None and was_dataframe:
        hint = "save the frame as Parquet, which keeps its types, and name the file with --data"
        raise file_error(folder, "this run was given a DataFrame, so its spec names no data", hint)
    if ExternalPart.record_in(stored).test and "test" not in spec_of(stored).get("data", {}):
        hint = "run it again from Python, or save the test table as a file and name it as data.test"
        raise file_error(folder, "this run's test table came from Python, so its spec doesn't name it", hint)
    if data is not None and spec_of(stored).get("data", {}).get("builtin"):
        raise file_error(folder, "this run is on built-in data", "leave out --data")
    overrides = {} if data is None else {"data.path": os.path.abspath(data)}
    try:
        # A file's text is given types, while a frame's cells reach the pipeline as they are.
        frame = None
        if was_dataframe and data and data.suffix.lower() == ".parquet" and data.is_file():
            frame = _read_frame(data)
        experiment = prepare(loaded_from(folder / "spec.yaml", allow, overrides), frame)
    except SpecError as error:
        remedy: dict[str, Any] = {"hint": "if the data has moved, name it with --data"}
        if data is not None:
            remedy = {"hint": None, "place": Place("--data")}
        problems = [replace(p, **remedy) if p.key == ("data", "path") else p for p in error.problems]
        raise type(error)(*problems) from error.__cause__
    record = stored.search
    stops = Stops(record.waves, record.reached, record.timed_out) if record else None
    return replace(experiment, replay=stops)


def _read_frame(file: Path) -> pd.DataFrame:
    try:
        return pd.read_parquet(file)
    except (OSError, ValueError) as error:
        raise file_error(file, f"can't read this as Parquet: {error}", "save it with to_parquet") from error


@dataclass(frozen=True)
class Reproduction:
    """What differs, by part of the report, with the stored value first."""

    differences: dict[str, Sequence[object]]
    versions: Sequence[object]
    notes: list[str]

    @property
    def differing(self) -> list[str]:
        """The parts that differ. Versions are not one: a result that survives an upgrade is reproduced."""
        return [part.lower() for part, found in self.differences.items() if found]

    def __str__(self) -> str:
        """What `declcv reproduce` prints: a section for each part of the report, and the verdict."""
        parts = list(self.differences.items())
        parts.insert(2, ("Versions", self.versions))
        lines = [line for title, found in parts for line in section(title, found, most=8)]
        if self.notes:
            lines += section("Notes", self.notes, most=20)
        if self.differing:
            verdict = f"Not reproduced: differences in {', '.join(self.differing)} (stored -> now)."
        elif self.versions:
            verdict = "Reproduced: the scores agree to 1e-9, despite other versions."
        else:
            verdict = "Reproduced: the scores agree to 1e-9."
        return "\n".join([*lines, "", *wrapped(verdict)])


def compare_runs(stored: Report, fresh: Report) -> Reproduction:
    """How a fresh run differs from the stored report. Across versions of declcv only the scores count."""
    versions = list(changes(stored.versions, fresh.versions))
    same_declcv = stored.versions.get("declcv") == fresh.versions.get("declcv")
    same_file = (stored.data.reading, stored.data.notes) == (fresh.data.reading, fresh.data.notes)
    # Sentences may change with a library or name a file's lines, while all that they describe stays.
    compare_wording = same_file and not versions
    before, after = (report.model_dump(mode="json") for report in (stored, fresh))

    def changes_under(*keys: str) -> list[object]:
        """The differences between the two reports under these keys, in wording too if that must agree."""
        return [
            change
            for key in keys
            for change in changes(before[key], after[key], TOLERANCE, (key,))
            if compare_wording or _WORDING.isdisjoint(change.path[-2:])
        ]

    spec: list[Any] = [c for c in changes(spec_of(stored), spec_of(fresh)) if c.path not in _FILES]
    spec = ["spec.yaml is not the spec in report.json", *spec] if spec else changes_under("name", "task")
    differences: dict[str, Sequence[object]] = {
        "Spec": spec,
        "Data": data_changes(stored, fresh),
        "Folds": fold_changes(stored, fresh) or (changes_under("method") if compare_wording else []),
        "Scores": changes_under(*(key for key in after if key not in _NOT_SCORES)),
        "Winner": changes_under("best"),
        "Checks": changes_under("checks", "gates"),
    }
    notes = [f"a gate fails: {gate.message}" for gate in fresh.gates if not gate.passed]
    if not same_file and not differences["Data"] and same_declcv:
        notes.append("the same data was read from a file of another format or dialect")
    if not same_declcv:
        before, after = (report.model_dump(include=_MEASURED) for report in (stored, fresh))
        scores = list(changes(before, after, TOLERANCE))
        old, new = ((report.best.candidate, report.best.members) for report in (stored, fresh))
        if scores or old != new:
            return Reproduction(differences | {"Scores": scores}, versions, notes)
        notes += _restated(stored, fresh, differences)
        differences = {part: [] for part, found in differences.items() if part == "Scores" or not found}
    return Reproduction(differences, versions, notes)


def _restated(stored: Report, fresh: Report, differences: dict[str, Sequence[object]]) -> list[str]:
    """Notes on what this version of declcv states otherwise than the stored report, for equal scores.

    First come the intervals, baselines and warnings, which people quote, and then the other keys.
    """
    notes = []
    keys = set()
    for name, old in stored.estimate.metrics.items():
        was = span(old.interval, old.mean)
        now = span(fresh.estimate.metrics[name].interval, old.mean)
        if was != now:
            notes.append(f"the interval of {name} was {was}, and is now {now}")
        if name in stored.baseline.metrics and name in fresh.baseline.metrics:
            was, now = (number(report.baseline.metrics[name].mean, old.mean) for report in (stored, fresh))
            if was != now:
                notes.append(f"the baseline of {name} was {was}, and is now {now}")
    notes += _changed_warnings(stored, fresh)
    for part, found in differences.items():
        for change in found:
            if isinstance(change, Change) and part in ("Scores", "Winner", "Checks"):
                keys.add(change.path[0])
            else:
                notes.append(f"{part.lower()}: {change}")
    if keys:
        notes.append(f"this version states other details under {joined(sorted(keys))}")
    return notes


def _changed_warnings(stored: Report, fresh: Report) -> list[str]:
    """A note for each check that has begun or ceased to warn."""
    warned = {check.id for check in stored.checks if check.status == "warn"}
    notes = []
    for check in fresh.checks:
        if check.status == "warn" and check.id not in warned:
            notes.append(f"the check {check.id} now warns")
        elif check.status != "warn" and check.id in warned:
            notes.append(f"the check {check.id} no longer warns")
    return notes
