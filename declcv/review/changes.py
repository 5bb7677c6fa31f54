"""Finding and wording the differences between two JSON values."""

import json
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from declcv.errors import printable
from declcv.phrases import clipped, listed, wrapped
from declcv.report.model import Report
from declcv.spec.models.parser import parse
from declcv.spec.models.root import SpecFile
from declcv.spec.resolved import resolved

TOLERANCE = 1e-9
_ABSENT = object()
_INDENT = 10


@dataclass(frozen=True)
class Change:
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
    text = value if isinstance(value, str) and value else json.dumps(value, ensure_ascii=False)
    return clipped(text, 130)


def changes(before: Any, after: Any, tolerance: float = 0, path: tuple[str, ...] = ()) -> Iterator[Change]:
    """Where two values differ. Numbers may differ by a relative or absolute `tolerance`."""
    if isinstance(before, list) and isinstance(after, list):
        if named := _by_name(before, after):
            before, after = named
        elif len(before) == len(after) and (tolerance or any(isinstance(item, dict) for item in before)):
            before, after = dict(enumerate(before)), dict(enumerate(after))
    if isinstance(before, dict) and isinstance(after, dict):
        for key in before | after:
            absent = {} if key == "with" else _ABSENT
            yield from changes(before.get(key, absent), after.get(key, absent), tolerance, (*path, str(key)))
    elif tolerance and {type(before), type(after)} <= {int, float}:
        if not math.isclose(before, after, rel_tol=tolerance, abs_tol=tolerance):
            yield Change(path, before, after)
    elif repr(before) != repr(after):  # To an estimator, 1 is neither 1.0 nor true.
        yield Change(path, before, after)


def _by_name(*lists: list[Any]) -> list[dict[str, Any]] | None:
    """Two lists of named items as mappings, unless that would hide a change of order."""
    items = [item for side in lists for item in side]
    for key in ("name", "id"):
        if all(isinstance(item, dict) and isinstance(item.get(key), str) for item in items):
            first, second = named = [{item[key]: item for item in side} for side in lists]
            in_order = [name for name in first if name in second] == [
                name for name in second if name in first
            ]
            return named if in_order and len(first) + len(second) == len(items) else None
    return None


def spec_of(report: Report) -> dict[str, Any]:
    """The report's spec, with the defaults of any keys that declcv has gained since."""
    spec, problems = parse(SpecFile, report.spec)
    return {"spec": report.spec} if spec is None or problems else resolved(spec)


def data_changes(a: Report, b: Report) -> list[object]:
    """How the data's content differs, whatever its file."""
    first, second = a.data, b.data
    found: list[object] = []
    if first.hash != second.hash:
        found.append(f"the content differs (hash {first.hash[:10]} -> {second.hash[:10]})")
    if a.test and b.test and a.test.hash != b.test.hash:
        found.append(f"the test table differs (hash {a.test.hash[:10]} -> {b.test.hash[:10]})")
    for verb, own, other in (("removed", first, second), ("added", second, first)):
        if names := [name for name in own.features if name not in other.features]:
            found.append(f"features {verb}: {listed(names, 12)}")
    rest = (data.model_dump(exclude={"hash", "period", "reading", "notes"}) for data in (first, second))
    return found + [
        change
        for change in changes(next(rest), next(rest))
        if change.path[0] != "features" or _ABSENT not in (change.before, change.after)
    ]


def fold_changes(a: Report, b: Report) -> list[str]:
    if len(a.folds) != len(b.folds):
        return [f"{len(a.folds):,} -> {len(b.folds):,} folds"]
    others = sum(
        first.fingerprint != second.fingerprint for first, second in zip(a.folds, b.folds, strict=True)
    )
    return [f"{others:,} of {len(a.folds):,} have other rows"] if others else []


def section(title: str, items: Sequence[object], most: int | None = None) -> list[str]:
    """Lines of 80 columns: a title, and beside it the items, or `same` if there are none."""
    texts = [printable(str(item)) for item in items[:most]] or ["same"]
    if most and len(items) > most:
        texts.append(f"and {len(items) - most:,} more")
    lines = [line for text in texts for line in wrapped(text, 80 - _INDENT, "  ")]
    return [f"{'' if i else title:<{_INDENT}}{line}" for i, line in enumerate(lines)]


def columns(rows: list[list[str]]) -> list[str]:
    """A table in 80 columns, under those headings that some row uses. A long first cell gets its own line."""
    rows = [rows[0][: max(map(len, rows[1:]))], *rows[1:]]
    widths = [max(len(row[i]) for row in rows if i < len(row)) for i in range(len(rows[0]))]
    room = max(80 - sum(widths[1:]) - 2 * len(widths[1:]), 8)
    widths[0] = max(len(row[0]) for row in rows if len(row[0]) <= room)
    lines = []
    for name, *cells in rows:
        if len(name) > room:
            lines.append(name)
            name = ""
        lines.append("  ".join(map(str.ljust, [name, *cells], widths)).rstrip())
    return lines
