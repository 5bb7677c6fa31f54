"""From the `data` section of a spec to a `Dataset`."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from declcv.data import roles
from declcv.data.assembly import Assignment, assemble
from declcv.data.dataset import Dataset
from declcv.data.features import choose_features
from declcv.data.later import load_test_table
from declcv.data.read.source import Wanted
from declcv.data.reader import Reader, target_name
from declcv.data.shaping import Expressions, Shaper, declare_derived, keep_selected
from declcv.errors import DataError, Key, Problem
from declcv.spec.models.data import CutTarget, DataSpec

_CARRIED = {"id", "where", "derive", "weights"}
"""The keys that a saved model needs, besides the target and how the file was read."""


def load_dataset(
    spec: DataSpec,
    *,
    folder: Path,
    frame: Any = None,
    test_frame: Any = None,
    classifier: bool,
    fold_column: str | None = None,
) -> Dataset:
    """Read the data and give each column its role. Raises `DataError` with all the problems found.

    The spec's paths are relative to `folder`. A pandas or Polars `frame` replaces the spec's source, and
    `test_frame` its `test`. `fold_column` is the column of a predefined split.
    """
    expressions = Expressions(spec)
    if expressions.problems:
        raise DataError(*expressions.problems)
    given = {"target": target_name(spec), "groups": spec.groups, "time": spec.time, "weights": spec.weights}
    typed = {role: name for role, name in (given | {"fold": fold_column}).items() if name is not None}
    labels = [*filter(None, [spec.groups]), *(spec.id or ())]
    reader = Reader(spec, folder, frame, Wanted(expressions.table_columns(typed.values()), labels))
    declare_derived(expressions, reader)
    reader.apply_settings()
    spelled: dict[str, str] = {}

    def find(name: str, key: Key) -> str | None:
        if found := reader.find(name, key):
            spelled.setdefault(found, name)
        return found

    named = {role: name for role in typed if (name := find(typed[role], _key(spec, role)))}
    ids = [name for i, each in enumerate(spec.id or ()) if (name := find(each, ("data", "id", i)))]
    role_of = _roles_by_column(reader, named, ids)
    features = choose_features(reader, expressions, role_of, find)
    spelled = {match: name for name in spec.types if (match := reader.matched(name))} | spelled
    if reader.as_given:
        spelled = {name: name for name in spelled}
    if "target" not in named:
        reader.raise_problems()

    before = Shaper(expressions, reader)
    keep_selected(reader, before, [*features, *(name for role, name in named.items() if role != "groups")])
    shaper = Shaper(expressions, reader)
    shaper.derive(expressions.derive)

    columns = reader.read_all([named["target"], *features])
    target = roles.read_target(reader, named["target"], columns.pop(named["target"]), classifier=classifier)
    for name, column in columns.items():
        reader.use(name, column)
    training = {
        "data": spec.model_dump(mode="json", include=_CARRIED, exclude_none=True) | {"target": _target(spec)},
        "target": target and target.described,
        "where_inputs": before.described,
        "inputs": shaper.described,
        "names": reader.source.names if spec.names or spec.header is False else None,
    }
    dataset = assemble(reader, Assignment(named, ids, spelled), columns, target, training)
    if any(not isinstance(name, str) for name in getattr(frame, "columns", ())):
        dataset = replace(dataset, has_other_names=True)
    if spec.test is None and test_frame is None:
        return dataset
    return replace(dataset, test=load_test_table(dataset, spec, folder, test_frame))


def _target(spec: DataSpec) -> Any:
    return spec.target.model_dump() if isinstance(spec.target, CutTarget) else target_name(spec)


def _key(spec: DataSpec, role: str) -> Key:
    if role == "target" and isinstance(spec.target, CutTarget):
        return ("data", "target", "column")
    return ("validation", "column") if role == "fold" else ("data", role)


def _roles_by_column(reader: Reader, named: dict[str, str], ids: list[str]) -> dict[str, str]:
    pairs = [*named.items(), *(("id", name) for name in ids)]
    for role, name in pairs:
        if role != "target" and name == named.get("target"):
            message = f"{name!r} is the target, so it can't be the {role} column too"
            reader.problems.append(Problem(message, "name another column", _key(reader.spec, role)))
    return {name: role for role, name in reversed(pairs)}
