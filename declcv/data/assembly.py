"""Puts the columns that a reader has read together as a `Dataset`."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd

from declcv.core.roles.time_order import oldest_first
from declcv.core.target import TargetValues
from declcv.data import roles
from declcv.data.dataset import Dataset
from declcv.data.duplicates import duplicate_codes, join_groups
from declcv.data.fingerprint import fingerprint
from declcv.data.names import Names
from declcv.data.reader import Reader
from declcv.data.schema.model import Schema
from declcv.data.types.column import Column
from declcv.errors import Place


@dataclass(frozen=True)
class Assignment:
    """What each of a table's columns is for."""

    targets: Sequence[str]
    roles: Mapping[str, str]
    """The column of each role other than the target."""
    ids: Sequence[str]
    spelled: Mapping[str, str]
    """The spec's spelling of each name that it mentions, by the table's spelling."""

    def name(self, in_table: str) -> str:
        """The name under which the rest of declcv knows one of the table's columns."""
        return self.spelled.get(in_table, in_table)


def read_roles(reader: Reader, named: Mapping[str, str]) -> dict[str, roles.Role]:
    """The roles other than the target, from the column of each. Raises all problems that the reader has."""
    found = {role: read(reader, named[role]) for role, read in roles.READERS.items() if role in named}
    reader.raise_problems()
    return {role: values for role, values in found.items() if values is not None}


def assemble(
    reader: Reader,
    assignment: Assignment,
    features: Mapping[str, Column],
    target: TargetValues,
    other_roles: Mapping[str, roles.Role],
    schema: Schema,
) -> Dataset:
    """The data set of the reader's rows, from its features, target and roles, all read without flaw.

    `assignment` says which of the table's columns those are, and how the spec spells their names.
    """
    named = assignment.roles
    spelled = assignment.spelled
    arrays = {role: other_roles[role].array if role in other_roles else None for role in roles.READERS}
    names = {role: found.names for role, found in other_roles.items()}
    series = other_roles.get("groups") if "time" in other_roles else None

    X = reader.frame(features, spelled)
    if reader.spec.group_duplicates:
        arrays["groups"] = _groups_with_duplicates(X, arrays["groups"], arrays["time"])
        names["groups"] = None
    used = {*features, *assignment.targets, *named.values()}
    unused = reader.read_all(name for name in reader.positions if name not in used)
    with_role = {assignment.name(named[role]): found.values for role, found in other_roles.items()}
    with_role |= {assignment.name(name): column for name, column in target.columns.items()}
    first, *further = target.values
    target_values = {"target": first} | {f"target {i}": column for i, column in enumerate(further, 2)}
    kinds = {assignment.name(name): column.kind for name, column in features.items()}
    values = {assignment.name(name): column.values for name, column in features.items()}
    positions = reader.positions | {spelling: reader.positions[name] for name, spelling in spelled.items()}
    return Dataset(
        X=X,
        kinds=kinds,
        y=target.y,
        target=target.target,
        groups=arrays["groups"],
        time=arrays["time"],
        weights=arrays["weights"],
        fold=arrays["fold"],
        group_names=names.get("groups"),
        times=names.get("time"),
        fold_names=None if names.get("fold") is None else dict(enumerate(map(str, names["fold"]))),
        unused=reader.frame(unused, spelled),
        with_role=pd.DataFrame(with_role, copy=False),
        ids=reader.verbatim(assignment.ids, spelled),
        file_rows=reader.file_rows,
        excluded=reader.source.rows - reader.rows,
        fingerprint=fingerprint(values, kinds, target_values | arrays),
        reading=reader.style.reading(spelled),
        schema=schema,
        notes=reader.all_notes(),
        place=partial(_place, reader.source.place, reader.file_rows, positions),
        matched=Names(kinds),
        series=series.array if series else None,
        series_names=series.names if series else None,
    )


def _groups_with_duplicates(
    X: pd.DataFrame, groups: np.ndarray | None, time: np.ndarray | None
) -> np.ndarray:
    """Each row's group code, after joining rows with identical features, for `group_duplicates`.

    Without `groups`, each set of identical rows is a group.
    """
    copies = duplicate_codes(X)
    if time is not None:  # Groups order the rows of one time, so the file's order must not.
        order = oldest_first(time, X, None)
        copies[order] = pd.factorize(copies[order])[0]
    return copies if groups is None else join_groups(groups, copies)


def _place(
    place: Callable[[int, int], Place], rows: np.ndarray, positions: dict[str, int], row: int, name: str
) -> Place:
    """Where a data set's cell is in the file, given the file's position of each of its rows and columns."""
    return place(int(rows[row]), positions[name])
