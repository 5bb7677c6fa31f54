"""Chooses the features, and refuses those that would give the target away."""

from collections.abc import Callable, Collection, Sequence

from declcv.data.expressions.expression import quoted_name
from declcv.data.names import unnamed
from declcv.data.reader import Reader
from declcv.data.spec_expressions import Expressions
from declcv.errors import Key, Problem
from declcv.phrases import counted, joined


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
        _check_leaks(reader, expressions, set(features), target)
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
    """The columns of `data.features`. One that has a role, or is listed twice, is a problem.

    The groups may be a feature if the folds follow time, since the same groups are then predicted later.
    """
    features: dict[str, None] = {}
    for i, typed in enumerate(reader.spec.features or ()):
        key = ("data", "features", i)
        name = find(typed, key)
        if name is None:
            continue
        names_series = role_of.get(name) == "groups" and reader.spec.time is not None
        if name in role_of and not names_series:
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


def _steps_back(reader: Reader, expressions: Expressions, name: str, steps: int = 0) -> dict[str, int]:
    """The table's own columns behind the column `name`, each with the fewest time steps back that it is read.

    `steps` is how far back `name` itself is read.
    """
    found: dict[str, int] = {}
    for typed, back in expressions.steps_back({name: steps}).items():
        if source := reader.matched(typed):
            found[source] = min(back, found.get(source, back))
    return found


def _check_leaks(reader: Reader, expressions: Expressions, features: Collection[str], target: str) -> None:
    """Make a problem of features that give the target away.

    A target such as `after - before` may have `before` as a feature, if the spec lists it, but not both.
    No feature may be derived from a source that is not a feature itself, unless by a lag of the horizon.
    """
    sources = _steps_back(reader, expressions, target)
    unknown_sources = {name: steps for name, steps in sources.items() if name not in features}
    if sources and not unknown_sources:
        message = f"the target is derived from {joined(list(map(repr, sources)))}, which gives it away"
        hint = "list only what is known before the target is"
        reader.problems.append(Problem(message, hint, ("data", "features")))
    for name in expressions.derive:
        if name in features:
            reader.problems += _derived_leak(reader, expressions, name, target, unknown_sources)


def _derived_leak(
    reader: Reader, expressions: Expressions, feature: str, target: str, unknown_sources: dict[str, int]
) -> Sequence[Problem]:
    """The problem of a derived feature that reads one of the target's sources too soon, if it does.

    `unknown_sources` are the target's sources that are no features, and so aren't known when predicting. Each
    has the time steps back at which the target reads it.
    """
    expression = expressions.derive[feature]
    horizon = expressions.horizon
    for typed, span in expression.names.items():
        for source, back in _steps_back(reader, expressions, typed, expression.steps_back[typed]).items():
            if source not in unknown_sources or back >= unknown_sources[source] + horizon:
                continue
            what = "the target" if source == target else f"{source!r}, as the target is"
            message = f"the feature {feature!r} is derived from {what}"
            hint = "a model can't know the target; leave the column out of the features, or remove it"
            if expressions.forecast:
                when = f"{counted(back, 'step')} back" if back else "at the row's own time"
                message += f", {when}, but the forecast is made {counted(horizon, 'step')} ahead"
                known = f"lag({quoted_name(source)}, {unknown_sources[source] + horizon})"
                hint = f"the latest value that is known by then is {known}"
            return expression.error(message, hint, *span).problems
    return ()


def _check_unnamed(reader: Reader, features: Collection[str]) -> None:
    """Make a problem of a file's feature without a name, as its values have often slipped out of another."""
    for name in features:
        at = reader.positions[name]
        if name == unnamed(at) and at and reader.source.frame is None:
            row = int(reader.read(name, "text").values.notna().argmax())
            hint = f"name it in the header, correct the row, or add {name!r} to data.drop"
            message = f"column {at + 1} has a value here, but no name"
            reader.problems.append(Problem(message, hint, place=reader.place(row, name)))
