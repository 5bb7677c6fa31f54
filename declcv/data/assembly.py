"""Puts the columns that a reader has read together as a `Dataset`."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from declcv.core.roles.order import oldest_first
from declcv.data import roles
from declcv.data.dataset import Dataset
from declcv.data.duplicates import duplicate_codes, join_groups
from declcv.data.fingerprint import fingerprint
from declcv.data.names import Names
from declcv.data.reader import Reader
from declcv.data.types.column import Column
from declcv.errors import Place


@dataclass(frozen=True)
class Assignment:
    """What each of a table's columns is for."""

    roles: Mapping[str, str]
    """The column of each role."""
    ids: Sequence[str]
    spelled: Mapping[str, str]
    """The names that the spec spells in another way than the table."""


def assemble(
    reader: Reader,
    assignment: Assignment,
    features: Mapping[str, Column],
    target: roles.Target | None,
    training: dict[str, Any],
) -> Dataset:
    """Reads the remaining roles, and raises every problem that the reader has found."""
    named, spelled = assignment.roles, assignment.spelled
    read = {role: roles.READERS[role](reader, named[role]) for role in roles.READERS if role in named}
    reader.raise_problems()
    assert target is not None
    coded = {role: found for role, found in read.items() if found is not None}
    arrays = {role: coded[role].array if role in coded else None for role in roles.READERS}
    names = {role: found.names for role, found in coded.items()}

    X = reader.frame(features, spelled)
    if reader.spec.group_duplicates:
        copies = duplicate_codes(X)
        if arrays["time"] is not None:  # Groups order the rows of one time, so the file's order must not.
            order = oldest_first(arrays["time"], X, None)
            copies[order] = pd.factorize(copies[order])[0]
        arrays["groups"] = copies if arrays["groups"] is None else join_groups(arrays["groups"], copies)
        names["groups"] = None
    used = {*features, *named.values()}
    unused = reader.read_all(name for name in reader.positions if name not in used)
    with_role = {named[role]: found.values for role, found in coded.items()} | {
        named["target"]: target.column
    }
    as_written = [*assignment.ids, *(named[role] for role in ("groups", "time") if role in named)]
    written = reader.written(as_written, spelled)
    kinds = {spelled.get(name, name): column.kind for name, column in features.items()}
    values = {spelled.get(name, name): column.values for name, column in features.items()}
    positions = reader.positions | {spelling: reader.positions[name] for name, spelling in spelled.items()}
    return Dataset(
        X=X,
        kinds=kinds,
        y=target.y,
        target=spelled.get(named["target"], named["target"]),
        classes=target.classes,
        positive=target.positive,
        groups=arrays["groups"],
        time=arrays["time"],
        weights=arrays["weights"],
        fold=arrays["fold"],
        group_names=names.get("groups"),
        times=names.get("time"),
        fold_names=None if names.get("fold") is None else dict(enumerate(map(str, names["fold"]))),
        unused=reader.frame(unused, spelled),
        with_role=pd.DataFrame(
            {spelled.get(name, name): each for name, each in with_role.items()}, copy=False
        ),
        written=written,
        ids=written.iloc[:, : len(set(assignment.ids))],
        file_rows=reader.file_rows,
        excluded=reader.source.rows - reader.rows,
        fingerprint=fingerprint(values, kinds, {"target": target.values, **arrays}),
        reading=reader.style.reading(spelled),
        training=training,
        notes=reader.all_notes(),
        place=partial(_place, reader.source.place, reader.file_rows, positions),
        matched=Names(kinds),
    )


def _place(
    place: Callable[[int, int], Place], rows: np.ndarray, positions: dict[str, int], row: int, name: str
) -> Place:
    return place(int(rows[row]), positions[name])
