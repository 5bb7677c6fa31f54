"""From the `data` section of a spec to a `Dataset`."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from declcv.data import roles
from declcv.data.dataset import Dataset
from declcv.data.duplicates import duplicate_codes, join_groups
from declcv.data.fingerprint import fingerprint
from declcv.data.names import Names, unnamed
from declcv.data.read.source import Wanted
from declcv.data.table import Reader, target_name
from declcv.errors import Key, Place, Problem
from declcv.spec.models.data import DataSpec, Threshold

_READERS = {
    "groups": roles.read_groups,
    "time": roles.read_time,
    "weights": roles.read_weights,
    "fold": roles.read_fold,
}


def load_dataset(
    spec: DataSpec, *, folder: Path, frame: Any = None, classifier: bool, fold_column: str | None = None
) -> Dataset:
    """Read the data and give each column its role. Raises `DataError` with all the problems found.

    `spec.path` is relative to `folder`. A pandas or Polars `frame` replaces the spec's source.
    `fold_column` is the column of a predefined split.
    """
    typed = {
        "target": target_name(spec),
        "groups": spec.groups,
        "time": spec.time,
        "weights": spec.weights,
        "fold": fold_column,
    }
    wanted = [name for name in typed.values() if name is not None]
    reader = Reader(spec, folder, frame, Wanted(wanted, [spec.groups] if spec.groups else []))
    spelled: dict[str, str] = {}

    def find(name: str, key: Key) -> str | None:
        if found := reader.find(name, key):
            spelled.setdefault(found, name)
        return found

    found = {role: find(name, _key(spec, role)) for role, name in typed.items() if name is not None}
    named = {role: name for role, name in found.items() if name is not None}
    features = _choose_features(reader, named, find)
    spelled = {match: name for name in spec.types if (match := reader.matched(name))} | spelled
    if reader.as_given:
        spelled = {name: name for name in spelled}
    if "target" not in named:
        reader.raise_problems()
    reader.refuse_other_rows([*features, *(name for role, name in named.items() if role != "groups")])

    columns = reader.read_all([named["target"], *features])
    target = roles.read_target(reader, named["target"], columns.pop(named["target"]), classifier=classifier)
    y, classes = (None, None) if target is None else roles.split_target(target, classifier=classifier)
    positive = None if y is None else roles.find_positive(reader, classes)
    arrays = {role: read(reader, named[role]) if role in named else None for role, read in _READERS.items()}
    for name, column in columns.items():
        reader.use(name, column)
    reader.raise_problems()
    assert y is not None

    X = reader.frame(columns, spelled)
    if spec.group_duplicates:
        copies = duplicate_codes(X)
        arrays["groups"] = copies if arrays["groups"] is None else join_groups(arrays["groups"], copies)
    used = {*features, *named.values()}
    unused = reader.read_all(name for name in reader.positions if name not in used)
    kinds = {spelled.get(name, name): column.kind for name, column in columns.items()}
    values = {spelled.get(name, name): column.values for name, column in columns.items()}
    positions = reader.positions | {spelling: reader.positions[name] for name, spelling in spelled.items()}
    return Dataset(
        X=X,
        kinds=kinds,
        y=y,
        target=spelled[named["target"]],
        classes=classes,
        positive=positive,
        **arrays,
        unused=reader.frame(unused, spelled),
        fingerprint=fingerprint(values, kinds, {"target": target, **arrays}),
        reading=reader.reading(spelled),
        notes=reader.all_notes(),
        place=partial(_place, reader.source.place, positions),
        matched=Names(kinds),
    )


def _key(spec: DataSpec, role: str) -> Key:
    if role == "target" and isinstance(spec.target, Threshold):
        return ("data", "target", "column")
    return ("validation", "column") if role == "fold" else ("data", role)


def _choose_features(
    reader: Reader, named: dict[str, str], find: Callable[[str, Key], str | None]
) -> list[str]:
    spec, problems = reader.spec, reader.problems
    role_of = {name: role for role, name in reversed(named.items())}
    for role, name in named.items():
        if role != "target" and role_of[name] == "target":
            message = f"{name!r} is the target, so it can't be the {role} column too"
            problems.append(Problem(message, "name another column", _key(spec, role)))
    features: dict[str, None] = {}
    if spec.features is None:
        left_out = {find(name, ("data", "drop", i)) for i, name in enumerate(spec.drop)}
        if (numbering := reader.row_numbers()) and numbering not in {*left_out, *role_of}:
            reader.notes.append("the unnamed first column numbers the rows, and is not a feature")
            left_out.add(numbering)
        features = {name: None for name in reader.positions if name not in left_out and name not in role_of}
        _check_unnamed(reader, features)
    for i, typed in enumerate(spec.features or ()):
        key = ("data", "features", i)
        if (listed := find(typed, key)) is None:
            continue
        if listed in role_of:
            role = "target" if role_of[listed] == "target" else f"{role_of[listed]} column"
            message = f"{typed!r} is the {role}, so it can't be a feature"
            problems.append(Problem(message, "remove it from 'features'", key))
        elif listed in features:
            problems.append(Problem(f"{typed!r} is listed twice", "remove one of them", key))
        else:
            features[listed] = None
    if not features and not problems:
        hint = "keep at least one column that has no role"
        problems.append(Problem("no column is left to be a feature", hint, ("data",)))
    return list(features)


def _check_unnamed(reader: Reader, features: dict[str, None]) -> None:
    """Values under no name have often slipped out of their own column."""
    for name in features:
        at = reader.positions[name]
        if name == unnamed(at) and at and reader.source.frame is None:
            row = int(reader.read(name, "text").values.notna().argmax())
            hint = f"name it in the header, correct the row, or add {name!r} to data.drop"
            message = f"column {at + 1} has a value here, but no name"
            reader.problems.append(Problem(message, hint, place=reader.place(row, name)))


def _place(place: Callable[[int, int], Place], positions: dict[str, int], row: int, name: str) -> Place:
    return place(int(row), positions[name])
