"""Reads the training table that a spec's `data` names, as a `Dataset` with its schema."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from declcv.core.target import Target
from declcv.data.assembly import Assignment, assemble, read_roles
from declcv.data.dataset import Dataset
from declcv.data.derivation import Derivation, declare_derived, keep_selected
from declcv.data.features import choose_features
from declcv.data.forecast import read_series, whole_target, with_forecast, with_handmade_lags
from declcv.data.names import normal_form
from declcv.data.read.raw_table import Wanted
from declcv.data.reader import Reader
from declcv.data.schema.description import describe_table
from declcv.data.spec_expressions import Expressions, parse_expressions
from declcv.data.test_table import load_test_table
from declcv.errors import Key, Problem
from declcv.spec.models.data import DataSpec, target_keys, target_names


def load_dataset(
    spec: DataSpec,
    *,
    folder: Path,
    frame: Any = None,
    test_frame: Any = None,
    target: Target,
    fold_column: str | None = None,
) -> Dataset:
    """Read the data and give each column its role. Raises `DataError` with all the problems found.

    The spec's paths are relative to `folder`. A pandas or Polars `frame` replaces the spec's source, and
    `test_frame` its `test`. `target` is the unread target. `fold_column` is the column of a predefined split.
    """
    expressions = parse_expressions(spec)
    given = {"groups": spec.groups, "time": spec.time, "weights": spec.weights}
    typed = {role: name for role, name in (given | {"fold": fold_column}).items() if name is not None}
    labels = [*filter(None, [spec.groups]), *(spec.id or ())]
    wanted = Wanted(expressions.table_columns([*target_names(spec), *typed.values()]), labels)
    reader = Reader(spec, folder, frame, wanted)
    _refuse_taken_names(reader, expressions)
    declare_derived(expressions, reader)
    reader.apply_settings()
    reader.check_settings()
    assignment, feature_names = _assign(reader, expressions, typed)
    named = assignment.roles

    where = Derivation(expressions, reader)
    forecast = expressions.forecast
    history = read_series(reader, where, named) if forecast else None
    all_targets = whole_target(reader, where, assignment.targets) if forecast else None
    measured = [name for role, name in named.items() if role != "groups"]
    keep_selected(reader, where, [*feature_names, *assignment.targets, *measured])
    derivation = Derivation(expressions, reader)
    derivation.derive(expressions.derive)

    features = reader.read_all([*assignment.targets, *feature_names])
    target = replace(target, name=", ".join(map(assignment.name, assignment.targets)))
    values = target.read(reader, {name: features.pop(name) for name in assignment.targets})
    for name, column in features.items():
        reader.use(name, column)
    other_roles = read_roles(reader, named)
    assert values is not None
    schema = describe_table(
        reader, assignment, features, values, other_roles, where.inputs, derivation.inputs, forecast
    )
    dataset = assemble(reader, assignment, features, values, other_roles, schema)
    if forecast and history:
        dataset = with_forecast(dataset, forecast, history, all_targets)
    declared_lags = [name for name in expressions.derive if expressions.lag_target([name])]
    dataset = with_handmade_lags(dataset, values.values, [*declared_lags, *dataset.with_role])
    if any(not isinstance(name, str) for name in getattr(frame, "columns", ())):
        dataset = replace(dataset, has_other_names=True)
    if spec.test is None and test_frame is None:
        return dataset
    return replace(dataset, test=load_test_table(dataset, spec, folder, test_frame, history))


def _refuse_taken_names(reader: Reader, expressions: Expressions) -> None:
    """Refuse a derived column that would hide one of the table's."""
    if not expressions.derive:
        return
    existing = {normal_form(name): name for name in reader.positions}
    for name, expression in expressions.derive.items():
        if taken := existing.get(normal_form(name)):
            message = f"the table already has a column {taken!r}"
            hint = "give the new one another name"
            reader.problems.append(Problem(message, hint, expression.key, on_key=True))
    reader.raise_problems()


def _assign(reader: Reader, expressions: Expressions, typed: dict[str, str]) -> tuple[Assignment, list[str]]:
    """What each column is for, and the features. `typed` is the spec's name for the column of each role."""
    spec = reader.spec
    spelled: dict[str, str] = {}

    def find(name: str, key: Key) -> str | None:
        """The table's column for a name in the spec, whose spelling is noted. If none, a problem at `key`."""
        if found := reader.find(name, key):
            spelled.setdefault(found, name)
        return found

    targets = [name for typed_name, key in target_keys(spec).items() if (name := find(typed_name, key))]
    named = {role: name for role in typed if (name := find(typed[role], _key(role)))}
    ids = [name for i, each in enumerate(spec.id or ()) if (name := find(each, ("data", "id", i)))]
    features = choose_features(reader, expressions, _roles_by_column(reader, targets, named, ids), find)
    spelled = {match: name for name in spec.types if (match := reader.matched(name))} | spelled
    if reader.as_given:
        spelled = {name: name for name in spelled}
    if len(set(targets)) < len(targets):
        problem = Problem("two of the target's names mean the same column", "change one", ("data", "target"))
        reader.problems.append(problem)
    if len(set(targets)) < len(target_keys(spec)):
        reader.raise_problems()
    return Assignment(targets, named, ids, spelled), features


def _key(role: str) -> Key:
    """The key of the spec that names the column of a role."""
    return ("validation", "column") if role == "fold" else ("data", role)


def _roles_by_column(
    reader: Reader, targets: list[str], named: dict[str, str], ids: list[str]
) -> dict[str, str]:
    """The first role of each column that has one. The target having a second role is a problem."""
    pairs = [*named.items(), *(("id", name) for name in ids)]
    for role, name in pairs:
        if name in targets:
            message = f"{name!r} is the target, so it can't be the {role} column too"
            reader.problems.append(Problem(message, "name another column", _key(role)))
    return {name: role for role, name in reversed(pairs)} | dict.fromkeys(targets, "target")
