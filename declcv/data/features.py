"""Chooses the features, and refuses those that would give the target away."""

from collections.abc import Callable, Collection

from declcv.data.names import unnamed
from declcv.data.reader import Reader
from declcv.data.spec_expressions import Expressions
from declcv.errors import Key, Problem
from declcv.phrases import joined


def choose_features(
    reader: Reader, expressions: Expressions, role_of: dict[str, str], find: Callable[[str, Key], str | None]
) -> list[str]:
    """The table's names for the features, in order. What is wrong with them becomes the reader's problems.

    `role_of` gives the role of each column that has one, and `find` the column that a name in the spec means.
    """
    sources = {
        name: _sources(reader, expressions, name) for name, role in role_of.items() if role == "target"
    }
    target_sources = list(dict.fromkeys(source for each in sources.values() for source in each))
    if reader.spec.features is None:
        dropped = {find(name, ("data", "drop", i)) for i, name in enumerate(reader.spec.drop)}
        features = _remaining_columns(reader, dropped | role_of.keys(), target_sources)
    else:
        features = _listed_columns(reader, role_of, find)
    for target in sources:
        _check_leaks(reader, expressions, set(features), target, sources[target])
    if not features and not reader.problems:
        hint = "keep at least one column that has no role"
        reader.problems.append(Problem("no column is left to be a feature", hint, ("data",)))
    return features


def _remaining_columns(reader: Reader, left_out: set[str | None], target_sources: list[str]) -> list[str]:
    """The default features: all columns but those left out, row numbers and those that give the target."""
    row_numbers = reader.row_numbers()
    if row_numbers and row_numbers not in left_out:
        does = "names" if reader.source.has_row_names else "numbers"
        reader.notes.append(f"the unnamed first column {does} the rows, and is not a feature")
        left_out = left_out | {row_numbers}
    if leaking := [repr(name) for name in target_sources if name not in left_out]:
        reader.notes.append(f"the target is derived from {joined(leaking)}, which the model doesn't get")
    features = [name for name in reader.positions if name not in left_out and name not in target_sources]
    _check_unnamed(reader, features)
    return features


def _listed_columns(
    reader: Reader, role_of: dict[str, str], find: Callable[[str, Key], str | None]
) -> list[str]:
    """The columns of `data.features`. One that has a role, or is listed twice, is a problem."""
    features: dict[str, None] = {}
    for i, typed in enumerate(reader.spec.features or ()):
        key = ("data", "features", i)
        name = find(typed, key)
        if name is None:
            continue
        if name in role_of:
            role = "the target" if role_of[name] == "target" else f"the {role_of[name]} column"
            message = f"{typed!r} is {role}, so it can't be a feature"
            reader.problems.append(Problem(message, "remove it from 'features'", key))
        elif name in features:
            reader.problems.append(Problem(f"{typed!r} is listed twice", "remove one of them", key))
        else:
            features[name] = None
    return list(features)


def _sources(reader: Reader, expressions: Expressions, name: str) -> list[str]:
    """The table's own columns that a column is derived from, or the column itself if it is one of them."""
    found = map(reader.matched, expressions.table_columns([name]))
    return list(dict.fromkeys(each for each in found if each))


def _check_leaks(
    reader: Reader, expressions: Expressions, features: Collection[str], target: str, sources: list[str]
) -> None:
    """Make a problem of features that give the target away. `sources` are the columns that it comes from.

    A target such as `after - before` may have `before` as a feature, if the spec lists it, but not both.
    No feature may be derived from a source that is not a feature itself.
    """
    secret = {name for name in sources if name not in features}
    if sources and not secret:
        message = f"the target is derived from {joined(list(map(repr, sources)))}, which gives it away"
        hint = "list only what is known before the target is"
        reader.problems.append(Problem(message, hint, ("data", "features")))
    for name, expression in expressions.derive.items():
        if name not in features:
            continue
        for typed, span in expression.names.items():
            if leaked := [each for each in _sources(reader, expressions, typed) if each in secret]:
                what = "the target" if leaked[0] == target else f"{leaked[0]!r}, as the target is"
                hint = "a model can't know the target; leave the column out of the features, or remove it"
                error = expression.error(f"the feature {name!r} is derived from {what}", hint, *span)
                reader.problems += error.problems
                break


def _check_unnamed(reader: Reader, features: Collection[str]) -> None:
    """Make a problem of a file's feature without a name, as its values have often slipped out of another."""
    for name in features:
        at = reader.positions[name]
        if name == unnamed(at) and at and reader.source.frame is None:
            row = int(reader.read(name, "text").values.notna().argmax())
            hint = f"name it in the header, correct the row, or add {name!r} to data.drop"
            message = f"column {at + 1} has a value here, but no name"
            reader.problems.append(Problem(message, hint, place=reader.place(row, name)))
