"""The wording and the limits that several analyses share."""

from collections.abc import Mapping
from itertools import chain
from typing import TypeVar

from declcv.analyses.labels import Label
from declcv.phrases import joined, short_text
from declcv.report.model import Report
from declcv.report.text.finding import with_interval
from declcv.statistics.records import Estimated
from declcv.targets.classes.metrics import SYNONYMS

T = TypeVar("T")


MOST_TABLE_ROWS = 40
"""The most rows in one of the page's tables. `report.json` and the DataFrames have the rest."""
MOST_PLOT_ROWS = 20
"""The most rows in a plot that has one for each feature or subgroup."""


def label_name(value: Label | None) -> str:
    """A class or a column's value as short text, with "(missing)" for none."""
    return "(missing)" if value is None else short_text(value)


def rate_name(report: Report, rate: str) -> str:
    """What the spec calls one of a threshold's rates, such as `precision` for `ppv`, or else its own name."""
    goal = report.spec.get("threshold")
    used = (
        [*report.estimate.metrics, *chain(*goal.items())]
        if isinstance(goal, dict)
        else report.estimate.metrics
    )
    return next((name for name in used if isinstance(name, str) and SYNONYMS.get(name, name) == rate), rate)


def with_rates(report: Report, scores: Mapping[str, T], rates: Mapping[str, T]) -> dict[str, T]:
    """The scores by metric, and then those of a threshold's rates that aren't among them by either name."""
    named = {rate_name(report, rate): score for rate, score in rates.items()}
    return {**scores, **{name: score for name, score in named.items() if name not in scores}}


def scores_in_words(scores: Mapping[str, Estimated]) -> str:
    """Each metric's name, score and interval."""
    return ", ".join(f"{short_text(name)} {with_interval(score)}" for name, score in scores.items())


def metrics_by_cause(causes: Mapping[str, str]) -> dict[str, str]:
    """From why each metric has no score, the metrics that each cause affects, in words."""
    metrics: dict[str, list[str]] = {}
    for metric, cause in causes.items():
        metrics.setdefault(cause, []).append(short_text(metric))
    return {cause: joined(names) for cause, names in metrics.items()}


def plot_note(count: int, which: str, pooling_note: str = "") -> str:
    """The note under a plot that has room for only some of `count` rows, as in "The 20 largest of 85".

    `which` is the word for those shown. `pooling_note` follows it, and says whose predictions are drawn.
    """
    notes = [f"The {MOST_PLOT_ROWS} {which} of {count:,}"] if count > MOST_PLOT_ROWS else []
    if pooling_note:
        notes.append(pooling_note)
    return ". ".join(notes)
