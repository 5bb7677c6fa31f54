"""A first spec for a table: `declcv.init`, and the text that `declcv init` writes."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from declcv.core.recipe import Recipe
from declcv.data import TypedTable, read_table
from declcv.data.expressions.expression import quoted_name
from declcv.data.names import Names
from declcv.errors import DataError, Problem, SpecError, suggest
from declcv.files import file_error
from declcv.loader import Spec, load, loaded_from
from declcv.phrases import counted, joined
from declcv.reading_options import in_terms_of_options, reading_keys
from declcv.spec.compile.placement import task_of
from declcv.spec.compile.resolver import Resolver
from declcv.spec.models.base import as_list
from declcv.spec.models.data import DataSpec
from declcv.spec.models.search import seconds_of
from declcv.spec.yaml.source import Source
from declcv.starter.data_section import data_section
from declcv.starter.preprocessing import pipeline
from declcv.starter.search_sections import Wishes, search_sections
from declcv.starter.series import (
    find_series,
    history_condition,
    survey_with_series,
    unlagged_features,
    with_periods_as_dates,
)
from declcv.starter.survey import Survey, survey_of
from declcv.starter.targets import TARGET_DRAFTS, TargetDraft
from declcv.starter.text import Remarked, spec_text
from declcv.study.experiment import prepare


class Draft(NamedTuple):
    """A spec that has been checked against its table, and what the user should know of how that was read."""

    text: str
    notes: list[str]

    @property
    def document(self) -> Any:
        return Source(self.text, "the new spec").value


def init(
    data: Any,
    *,
    target: str | Sequence[str],
    budget: str | float | None = None,
    models: str | Sequence[str] = (),
    metric: str | None = None,
    task: str | None = None,
    duration: str | None = None,
    **reading: Any,
) -> Spec:
    """A first spec for a table, which is a file's path or a DataFrame. `validate` needs a DataFrame again.

    - `target`: the column to predict, or a list of several.
    - `budget`: seconds, or such as "2m". The spec then blends a portfolio of models within that time.
    - `models`: the names of the classes to try, each with good ranges.
    - `metric`: the metric that selects.
    - `task`: "classification" or "regression", where the target's values mislead.
    - `duration`: the column of follow-up times, to predict the time to the event that `target` marks.
    - `reading`: keys of a spec's `data`, such as `encoding`.
    """
    wishes = Wishes(task, budget, [models] if isinstance(models, str) else models or (), metric, duration)
    source = Path(data) if isinstance(data, str | os.PathLike) else data
    return load(draft_spec(source, target, wishes, reading).document)


def draft_spec(
    data: Any,
    target: str | Sequence[str],
    wishes: Wishes,
    reading: Mapping[str, Any],
    folder: Path | None = None,
) -> Draft:
    """The text of a first spec for a DataFrame or a `Path`, checked against that table.

    `wishes` has the user's options, and `reading` those for the file. The spec's path is relative to
    `folder`.
    """
    _check_wishes(wishes)
    path = data if isinstance(data, Path) else None
    frame = None if path else data
    if wishes.duration is not None:
        target = [wishes.duration, *as_list(target)]
    with in_terms_of_options():
        table, keys, unlabelled = _read(path, frame, target, reading_keys(reading))
        drafted = _target_draft(table, tuple(as_list(keys["target"])), wishes)
        survey = _survey(table, drafted)
        _require_features(survey, path)
        drafted.check()
        if survey.series:
            conditions = filter(None, [keys.get("where"), history_condition(survey.series)])
            keys["where"] = Remarked(" and ".join(conditions), "lags still see the rows left out")
        elif unlabelled:
            keys["where"] = Remarked(keys["where"], f"no target in {counted(unlabelled, 'row')}")
        document = {
            "data": _path_key(path, folder) | keys | data_section(survey, drafted, wishes.metric),
            "pipeline": pipeline(survey, drafted),
            **search_sections(survey, drafted, wishes),
        }
        opening = f"{drafted.description()} on {drafted.rows:,} rows. `declcv init --task` changes that."
        draft = Draft(spec_text(opening, document), _notes(drafted, survey, unlabelled))
        overrides = {"data.path": str(path)} if path else {}
        prepare(loaded_from(draft.document, overrides=overrides, data=frame), frame)
    return draft


def _check_wishes(wishes: Wishes) -> None:
    """Refuse a task, a model or a budget that can't be meant, before the table is read."""
    tasks = [draft.target_class.kind for draft in TARGET_DRAFTS if not draft.takes_several]
    if wishes.task is not None and wishes.task not in tasks:
        raise SpecError(Problem(f"there is no task {wishes.task!r}", suggest(wishes.task, tasks)))
    if not all(isinstance(name, str) for name in wishes.models):
        raise SpecError(Problem("a model is given by the name of its class, such as 'Ridge'"))
    if wishes.budget is not None:
        try:
            seconds_of(wishes.budget)
        except ValueError as error:
            raise SpecError(Problem(str(error).replace("a time limit", "a budget"))) from None


def _read(
    path: Path | None, frame: Any, target: str | Sequence[str], reading: dict[str, Any]
) -> tuple[TypedTable, dict[str, Any], int]:
    """The rows that have a target, the keys of `data` that give them, and the number of the other rows."""

    def read(keys: dict[str, Any]) -> TypedTable:
        return read_table(DataSpec(path=path and str(path), **keys), folder=Path(), frame=frame)

    typed = list(dict.fromkeys(as_list(target)))
    if not typed:
        raise SpecError(Problem("the list of targets is empty", "name the columns to predict"))
    table = read({"target": typed, **reading})
    names = list(dict.fromkeys(_target_column(table, name, path) for name in typed))
    keys = {"target": names if len(names) > 1 else names[0], **reading}
    missing = table.frame[names].isna()
    unlabelled = int(missing.any(axis=1).sum())
    if not 0 < unlabelled < len(table.frame):
        return table, keys, 0
    keys["where"] = " and ".join(f"present({quoted_name(name)})" for name in names if missing[name].any())
    return read(keys), keys, unlabelled


def _target_column(table: TypedTable, typed: str, path: Path | None) -> str:
    """The table's name for a target that the user typed. Raises if it has no such column, or a flawed one."""
    name = Names(table.kinds)(typed)
    if name is None:
        raise _table_error(path, f"there is no column {typed!r}", suggest(typed, table.kinds))
    if name in table.problems:
        raise DataError(*table.problems[name])
    return name


def _target_draft(table: TypedTable, columns: tuple[str, ...], wishes: Wishes) -> TargetDraft:
    """The kind of target that the options ask for or, if they leave it open, that the values look like."""
    task = wishes.task
    if task is None and wishes.models:
        task = task_of(Recipe(Resolver().estimator(wishes.models[0]), {}))
    drafts = [draft(table, columns) for draft in TARGET_DRAFTS]
    drafts = [draft for draft in drafts if task in (None, draft.kind)]
    has_duration = wishes.duration is not None
    drafts = [draft for draft in drafts if draft.has_duration == has_duration]
    if not drafts and has_duration:
        raise SpecError(Problem(f"the task {task!r} takes no duration", "leave out --duration"))
    if not drafts:
        raise SpecError(Problem(f"the task {task!r} needs a duration", "name its column with --duration"))
    if has_duration and len(columns) != 2:
        raise SpecError(Problem("a duration goes with one other column as the target, which marks the event"))
    drafts = [draft for draft in drafts if has_duration or draft.takes_several == (len(columns) > 1)]
    if not drafts:
        raise SpecError(Problem(f"the task {task!r} doesn't take {counted(len(columns), 'target')}"))
    drafts = [draft for draft in drafts if wishes.metric and draft.has_metric(wishes.metric)] or drafts
    return next((draft for draft in drafts if draft.is_likely()), drafts[0])


def _survey(table: TypedTable, target: TargetDraft) -> Survey:
    """What to do with each column, with lags if the table is a time series or a panel."""
    table, periods = with_periods_as_dates(table, target.columns)
    leaks = target.leaks()
    survey = survey_of(table, [*target.columns, *leaks])
    survey.dropped |= leaks
    survey.periods = periods
    series = find_series(table, survey, target.columns[0]) if target.allows_lags else None
    return survey_with_series(survey, series, table) if series else survey


def _require_features(survey: Survey, path: Path | None) -> None:
    """Raise `SpecError`, with the reasons, if none of the table's columns can be a feature."""
    if survey.features:
        return
    reasons = dict.fromkeys(survey.ids, "looks like an id") | survey.dropped
    hint = "; ".join(f"{column!r}: {reason}" for column, reason in list(reasons.items())[:5])
    raise _table_error(path, "no column can be a feature", hint or "the table has only the target")


def _table_error(path: Path | None, message: str, hint: str | None) -> SpecError:
    return file_error(path, message, hint) if path else DataError(Problem(message, hint))


def _path_key(path: Path | None, folder: Path | None) -> dict[str, Any]:
    """A first spec's `data.path`, relative to the `folder` that the spec goes in. A DataFrame has none."""
    if path is None:
        return {}
    if folder is not None:
        path = Path(os.path.relpath(path.resolve(), folder.resolve()))
    return {"path": Remarked(path.as_posix(), "relative to this file")}


def _notes(target: TargetDraft, survey: Survey, unlabelled: int) -> list[str]:
    """What `init` tells the user: columns that are flawed, may leak or are labels, and rows left out."""
    table = target.table
    flawed = [column for column in survey.dropped if column in table.problems] + list(target.leaks())
    notes = [f"{column!r} is dropped: it {survey.dropped[column]}" for column in flawed]
    notes += [note for note in table.notes if "is read as labels" in note]
    if survey.series and (unlagged := unlagged_features(survey.series, survey)):
        notes.append(
            f"the forecast takes {joined(map(repr, unlagged), most=3)} as known a step ahead. "
            "Lag or remove any that isn't, or the estimate is too good"
        )
    if unlabelled:
        notes.append(f"data.where leaves out the {counted(unlabelled, 'row')} without a target")
    return notes
