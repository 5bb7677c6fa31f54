"""Chooses the features, and refuses those that would give the target away."""

from collections.abc import Callable, Collection

from declcv.data.formulas import Expressions
from declcv.data.names import unnamed
from declcv.data.reader import Reader
from declcv.errors import Key, Problem
from declcv.phrases import joined


def choose_features(
    reader: Reader, expressions: Expressions, role_of: dict[str, str], find: Callable[[str, Key], str | None]
) -> list[str]:
    """`role_of` gives the role of each column that has one, and `find` the column that a name means."""
    spec, problems = reader.spec, reader.problems
    target = next((name for name, role in role_of.items() if role == "target"), None)
    # The target itself, or the table's columns that it is derived from.
    sources = _sources(reader, expressions, target) if target else []
    features: dict[str, None] = {}
    if spec.features is None:
        left_out = {find(name, ("data", "drop", i)) for i, name in enumerate(spec.drop)} | role_of.keys()
        if (numbering := reader.row_numbers()) and numbering not in left_out:
            does = "names" if reader.source.has_row_names else "numbers"
            reader.notes.append(f"the unnamed first column {does} the rows, and is not a feature")
            left_out.add(numbering)
        if leaking := [repr(name) for name in sources if name not in left_out]:
            reader.notes.append(f"the target is derived from {joined(leaking)}, which the model doesn't get")
        left_out.update(sources)
        features = {name: None for name in reader.positions if name not in left_out}
        _check_unnamed(reader, features)
    for i, typed in enumerate(spec.features or ()):
        key = ("data", "features", i)
        if (listed := find(typed, key)) is None:
            continue
        if listed in role_of:
            role = "the target" if role_of[listed] == "target" else f"the {role_of[listed]} column"
            message = f"{typed!r} is {role}, so it can't be a feature"
            problems.append(Problem(message, "remove it from 'features'", key))
        elif listed in features:
            problems.append(Problem(f"{typed!r} is listed twice", "remove one of them", key))
        else:
            features[listed] = None
    if target:
        _check_leaks(reader, expressions, features, target, sources)
    if not features and not problems:
        hint = "keep at least one column that has no role"
        problems.append(Problem("no column is left to be a feature", hint, ("data",)))
    return list(features)


def _sources(reader: Reader, expressions: Expressions, name: str) -> list[str]:
    found = map(reader.matched, expressions.table_columns([name]))
    return list(dict.fromkeys(each for each in found if each))


def _check_leaks(
    reader: Reader, expressions: Expressions, features: Collection[str], target: str, sources: list[str]
) -> None:
    """A target such as `after - before` may have `before` as a feature, if the spec lists it."""
    secret = {name for name in sources if name not in features}
    if sources and not secret:
        message = f"the target is derived from {joined(list(map(repr, sources)))}, which gives it away"
        hint = "list only what is known before the target is"
        reader.problems.append(Problem(message, hint, ("data", "features")))
    for name, expression in expressions.derive.items():
        for typed, span in expression.names.items() if name in features else ():
            if leaked := [each for each in _sources(reader, expressions, typed) if each in secret]:
                what = "the target" if leaked[0] == target else f"{leaked[0]!r}, as the target is"
                hint = "a model can't know the target; leave the column out of the features, or remove it"
                error = expression.error(f"the feature {name!r} is derived from {what}", hint, *span)
                reader.problems += error.problems
                break


def _check_unnamed(reader: Reader, features: Collection[str]) -> None:
    """Values under no name have often slipped out of their own column."""
    for name in features:
        at = reader.positions[name]
        if name == unnamed(at) and at and reader.source.frame is None:
            row = int(reader.read(name, "text").values.notna().argmax())
            hint = f"name it in the header, correct the row, or add {name!r} to data.drop"
            message = f"column {at + 1} has a value here, but no name"
            reader.problems.append(Problem(message, hint, place=reader.place(row, name)))
