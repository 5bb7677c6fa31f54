"""The files in `tables/`: each table of a report as CSV, with all its digits, and as LaTeX for a paper.

To add a table that every report has, write a function like those here and put it in `TABLES`. Those of the
analyses, post-processors and kinds of target follow from `ReportPart.tables`.
"""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from declcv.files import Content
from declcv.phrases import settings
from declcv.report.csv_text import csv_pieces
from declcv.report.faults import Faults
from declcv.report.latex_table import latex_table
from declcv.report.model import Report
from declcv.report.text.comparisons import better_of
from declcv.report.text.search import in_order
from declcv.statistics.records import Estimated
from declcv.study.search import Search

_MOST_CANDIDATES = 20
_OPTIMISTIC = "These scores also chose the winner, so they are optimistic."


class NotedTable(NamedTuple):
    """A table, and the sentences that stand under it in print."""

    table: pd.DataFrame
    note: str = ""


def _metrics(report: Report) -> NotedTable:
    """A row per metric, with its estimate and its baseline."""
    baselines = {name: score.mean for name, score in report.baseline.metrics.items()}
    rows = [
        {"metric": name, **_with_interval("estimate", score), "baseline": baselines.get(name, np.nan)}
        for name, score in report.estimate.metrics.items()
    ]
    return NotedTable(pd.DataFrame(rows), _OPTIMISTIC if report.estimate.kind == "selection" else "")


def _models(report: Report) -> NotedTable:
    """With several models: a row for each model and metric. A model that failed has no scores."""
    rows = [
        {"metric": metric, "model": model.name, **_with_interval("estimate", model.metrics.get(metric))}
        for metric in report.estimate.metrics
        for model in report.models
    ]
    is_searched_flat = report.estimate.kind == "selection" and len(report.candidates) > len(report.models)
    return NotedTable(
        pd.DataFrame(rows if len(report.models) > 1 else []), _OPTIMISTIC if is_searched_flat else ""
    )


def _comparisons(report: Report) -> NotedTable:
    """A row for each two models, with their paired difference on the first metric."""
    pairs = report.comparisons
    rows = [(p.a, p.b, p.difference, *p.interval, p.p_value, better_of(report, p)) for p in pairs]
    table = pd.DataFrame(rows, columns=["a", "b", "difference", "low", "high", "p_value", "better"])
    adjusted = f", Holm-adjusted for {len(pairs):,} comparisons" if len(pairs) > 1 else ""
    return NotedTable(table, f"The {report.metric} of a less that of b{adjusted}.")


def _folds(report: Report) -> NotedTable:
    """A row per outer fold, with its sizes and its score on each metric that isn't pooled.

    Centres also have the first metric's interval.
    """
    sizes = pd.DataFrame(
        [(fold.name or str(i), fold.train, fold.test) for i, fold in enumerate(report.folds, 1)],
        columns=["fold", "training rows", "test rows"],
    )
    scores = {name: score.folds for name, score in report.estimate.metrics.items() if score.folds}
    parts = [sizes]
    if centres := report.estimate.centres:
        scores.pop(report.metric, None)
        rows = [(centre.score, *centre.interval) if centre else (None,) * 3 for centre in centres]
        parts.append(pd.DataFrame(rows, columns=[report.metric, "low", "high"], dtype=float))
    table = pd.concat([*parts, pd.DataFrame(scores, dtype=float)], axis="columns")
    return NotedTable(table, "An empty cell is not estimable." if table.isna().any(axis=None) else "")


def _candidates(report: Report) -> NotedTable:
    """For a search: the best candidates that ran every fold, and the winner, on the first metric."""
    winner = report.candidates[report.best.candidate]
    finalists = [candidate for candidate in in_order(report) if candidate.rank]
    shown = [c for place, c in enumerate(finalists) if place < _MOST_CANDIDATES or c is winner]
    rows = []
    for candidate in shown if len(report.candidates) > len(report.models) else ():
        score = candidate.metrics[report.metric]
        model = candidate.model if len(report.models) > 1 else None
        rows.append(
            (candidate.rank, model, settings(candidate.params, candidate.model), score.mean, score.std)
        )
    note = _OPTIMISTIC
    if len(shown) < len(report.candidates):
        note = f"The best {len(shown)} of {len(report.candidates):,} candidates. {note}"
    table = pd.DataFrame(rows, columns=["rank", "model", "settings", report.metric, "std"])
    return NotedTable(table.dropna(axis="columns", how="all"), note)


def _with_interval(title: str, score: Estimated | None) -> dict[str, float]:
    """The cells of a score under this title, and those of its interval."""
    values = (score.mean, *score.interval) if score else (np.nan,) * 3
    return dict(zip((title, "low", "high"), values, strict=True))


TABLES: Mapping[str, Callable[[Report], NotedTable]] = {
    "metrics": _metrics,
    "models": _models,
    "comparisons": _comparisons,
    "folds": _folds,
    "candidates": _candidates,
}


def table_files(report: Report, search: Search, faults: Faults) -> dict[str, Content]:
    """The files of every table that has rows. One that can't be made is left out, and noted in `faults`."""
    files: dict[str, Content] = {}
    for name, make in TABLES.items():
        with faults.guard(f"tables/{name}"):
            files |= both_forms(f"tables/{name}", *make(report))
    for part in report.parts:
        has_record = any(value for _, value in part.record)
        for name in part.tables if has_record else ():
            with faults.guard(f"tables/{name}"):
                files |= both_forms(f"tables/{name}", getattr(part, name)(search))
    return files


def both_forms(stem: str, table: pd.DataFrame, note: str = "") -> dict[str, Content]:
    """A table's CSV and LaTeX files by their names, or nothing if it is empty."""
    if table.empty:
        return {}
    table = table.apply(lambda column: column.map(_flattened) if column.dtype == object else column)
    return {f"{stem}.csv": csv_pieces(table), f"{stem}.tex": latex_table(table, note)}


def _flattened(cell: Any) -> Any:
    """A cell that holds several values as one text, and any other as it is."""
    if isinstance(cell, dict):
        return settings(cell) or None
    if isinstance(cell, list | tuple):
        return ", ".join(map(str, cell)) or None
    return cell
