"""Finding and wording the differences between two reports, or between any two JSON values."""

import json
import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from declcv.analyses.external.report import ExternalPart
from declcv.formats import SpecFile
from declcv.phrases import clipped, listed
from declcv.report.model import Report
from declcv.spec.models.parser import parse
from declcv.spec.resolved import resolved
from declcv.statistics.records import Fold

TOLERANCE = 1e-9
_ABSENT = object()


@dataclass(frozen=True)
class Change:
    """A value that differs, was added or was removed, and the keys that lead to it."""

    path: tuple[str, ...]
    before: Any
    after: Any

    def __str__(self) -> str:
        where = f"{'.'.join(self.path)}: " if self.path else ""
        if self.before is _ABSENT:
            return f"{where}added {shown(self.after)}"
        if self.after is _ABSENT:
            return f"{where}removed {shown(self.before)}"
        return f"{where}{shown(self.before)} -> {shown(self.after)}"


def shown(value: Any) -> str:
    """A JSON value as short text."""
    text = value if isinstance(value, str) and value else json.dumps(value, ensure_ascii=False)
    return clipped(text, 130)


def changes(before: Any, after: Any, tolerance: float = 0, path: tuple[str, ...] = ()) -> Iterator[Change]:
    """Where two values differ. Numbers may differ by a relative or absolute `tolerance`."""
    if isinstance(before, list) and isinstance(after, list):
        before, after = _item_by_item(before, after, tolerance)
    if isinstance(before, dict) and isinstance(after, dict):
        for key in before | after:
            # A step without `with` has no arguments, so that each new one is listed by its name.
            absent = {} if key == "with" else _ABSENT
            yield from changes(before.get(key, absent), after.get(key, absent), tolerance, (*path, str(key)))
    elif tolerance and {type(before), type(after)} <= {int, float}:
        if not math.isclose(before, after, rel_tol=tolerance, abs_tol=tolerance):
            yield Change(path, before, after)
    elif repr(before) != repr(after):  # To an estimator, 1 is neither 1.0 nor true.
        yield Change(path, before, after)


def _item_by_item(before: list[Any], after: list[Any], tolerance: float) -> list[Any]:
    """Two lists as mappings by their items' names or positions, or unchanged if they are compared whole.

    Items without names go by position if the lists are equally long, and hold mappings or numbers with a
    `tolerance`.
    """
    if named := _by_name(before, after):
        return named
    has_parts = any(isinstance(item, dict) for item in before)
    if len(before) == len(after) and (tolerance or has_parts):
        return [dict(enumerate(items)) for items in (before, after)]
    return [before, after]


def _by_name(*lists: list[Any]) -> list[dict[str, Any]] | None:
    """Two lists of named items as mappings, unless that would hide a change of order."""
    items = [item for side in lists for item in side]
    for key in ("name", "id"):
        if all(isinstance(item, dict) and isinstance(item.get(key), str) for item in items):
            first, second = ({item[key]: item for item in side} for side in lists)
            shared = [name for name in first if name in second]
            in_order = shared == [name for name in second if name in first]
            unique = len(first) + len(second) == len(items)
            return [first, second] if in_order and unique else None
    return None


def spec_of(report: Report) -> dict[str, Any]:
    """The report's spec, with the defaults of any keys that declcv has gained since."""
    spec, problems = parse(SpecFile, report.spec)
    return {"spec": report.spec} if spec is None or problems else resolved(spec)


def data_changes(a: Report, b: Report) -> list[object]:
    """How the data's content differs, whatever its file."""
    first = a.data
    second = b.data
    found: list[object] = []
    if first.hash != second.hash:
        found.append(f"the content differs (hash {first.hash[:10]} -> {second.hash[:10]})")
    test_a, test_b = (ExternalPart.record_in(report).test for report in (a, b))
    if test_a and test_b and test_a.hash != test_b.hash:
        found.append(f"the test table differs (hash {test_a.hash[:10]} -> {test_b.hash[:10]})")
    for verb, having, lacking in (("removed", first, second), ("added", second, first)):
        if names := [name for name in having.features if name not in lacking.features]:
            found.append(f"features {verb}: {listed(names, 12)}")
    before, after = (
        data.model_dump(exclude={"hash", "period", "counts", "reading", "notes"}) for data in (first, second)
    )
    return found + [
        change
        for change in changes(before, after)
        if change.path[0] != "features" or _ABSENT not in (change.before, change.after)
    ]


def fold_changes(a: Report, b: Report) -> list[str]:
    """How two reports' outer folds differ: in their number, or in their rows."""
    if len(a.folds) != len(b.folds):
        return [f"{len(a.folds):,} -> {len(b.folds):,} folds"]
    others = sum(not _have_same_rows(*pair) for pair in zip(a.folds, b.folds, strict=True))
    return [f"{others:,} of {len(a.folds):,} have other rows"] if others else []


def _have_same_rows(a: Fold, b: Fold) -> bool:
    """Whether two folds have the same training and test rows, in any order if both reports can tell."""
    if a.unordered_fingerprint and b.unordered_fingerprint:
        return a.unordered_fingerprint == b.unordered_fingerprint
    return a.fingerprint == b.fingerprint
