"""The `data` section of a first spec: derived columns, ids, dropped columns and suggested roles."""

from collections.abc import Callable
from typing import Any

from declcv.starter.series import forecast_keys
from declcv.starter.survey import Survey
from declcv.starter.targets import TargetDraft
from declcv.starter.text import Remarked, Suggestion

_MOST_SUGGESTED = 3


def _groups(survey: Survey, target: TargetDraft) -> dict[str, Any]:
    """A commented-out `groups` for a first spec, if some columns look like ids that repeat."""
    remark = "If rows that share a value here are related, keep them in one fold:"
    return {"groups": Suggestion(survey.groups[:_MOST_SUGGESTED], remark)} if survey.groups else {}


def _time(survey: Survey, target: TargetDraft) -> dict[str, Any]:
    """A commented-out `time` for a first spec, if some columns look like dates."""
    remark = "If the model is to predict later rows from earlier ones, split in time:"
    return {"time": Suggestion(survey.times[:_MOST_SUGGESTED], remark)} if survey.times else {}


def _forecast(survey: Survey, target: TargetDraft) -> dict[str, Any]:
    """The keys that make a first spec a forecast, if the table is a time series or a panel."""
    return forecast_keys(survey.series, survey) if survey.series else {}


SUGGESTERS: tuple[Callable[[Survey, TargetDraft], dict[str, Any]], ...] = (_groups, _time, _forecast)
"""Each gives keys of `data` for what only the user can decide. A later one may replace an earlier one's."""


def data_section(survey: Survey, target: TargetDraft, metric: str | None) -> dict[str, Any]:
    """A first spec's keys of `data` for ids, derived columns, types, roles and dropped columns.

    `metric` is the one that the user asked for, which may need a positive class.
    """
    keys: dict[str, Any] = {}
    if survey.ids:
        keys["id"] = Remarked(survey.ids, "no features; copied beside each prediction")
    if survey.derived:
        keys["derive"] = survey.derived
    keys |= target.data_keys(metric)
    labels = keys.get("types", {}) | dict.fromkeys(_numbered_labels(survey, target), "categorical")
    if types := labels | dict.fromkeys(survey.periods, "datetime"):
        keys["types"] = Remarked(types, "their numbers are labels") if types == labels else types
    for suggest in SUGGESTERS:
        keys |= suggest(survey, target)
    if survey.dropped and "features" not in keys:
        keys["drop"] = [Remarked(name, reason) for name, reason in survey.dropped.items()]
    return keys


def _numbered_labels(survey: Survey, target: TargetDraft) -> list[str]:
    """The features that hold labels, and would be read as something else: calendar parts, a series' id."""
    return [name for name in survey.label_counts if target.table.kinds.get(name) != "categorical"]
