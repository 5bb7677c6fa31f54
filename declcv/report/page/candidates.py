"""The page's table of candidates."""

from typing import Any

from declcv.phrases import clipped, number, short_text
from declcv.report.model import CandidateResult, Report
from declcv.report.text.finding import scale
from declcv.report.text.search import has_fold_scores, in_order, searched_keys

_MOST = 10_000
_PAGE = 10
Cell = tuple[str] | tuple[str, float]
"""A cell's text, and the number to sort it by if it has one."""


def candidate_data(report: Report) -> dict[str, Any]:
    """The table, the best first. The page holds its first rows as HTML, and all of it as data.

    A row has a cell for each of `scores`, then for each of `keys`, then the model's name and the error.
    """
    winner = report.candidates[report.best.candidate]
    ranked = in_order(report)[:_MOST]
    if not any(c is winner for c in ranked):
        ranked[-1] = winner
    scores = _score_columns(report, ranked)
    keys = searched_keys(report)
    rows = []
    for position, candidate in enumerate(ranked):
        row = [cells[position] for _, cells in scores]
        row += [_setting_cell(candidate, key) for key in keys]
        row.append((short_text(candidate.model) if len(report.models) > 1 else "",))
        row.append((clipped(candidate.error or "", 160),))
        rows.append(row)
    prefixes = tuple(f"{model.name}." for model in report.models)
    return {
        "scores": [title for title, _ in scores],
        "keys": keys,
        "short": [key.partition(".")[2] if key.startswith(prefixes) else key for key in keys],
        "rows": rows,
        "winner": next(i for i, c in enumerate(ranked) if c is winner),
        "page": _PAGE,
        "width": _table_width(scores),
    }


def _score_columns(report: Report, ranked: list[CandidateResult]) -> list[tuple[str, list[Cell]]]:
    """The title and the cells of each column of numbers: the rank, the folds run in a race, the scores."""
    ranks: list[Cell] = [(str(c.rank), c.rank) if c.rank else (c.status,) for c in ranked]
    columns = [("rank", ranks)]
    if any(candidate.status == "dropped" for candidate in ranked):
        columns.append(("folds", [_folds_run(report, candidate) for candidate in ranked]))
    for metric, estimate in report.estimate.metrics.items():
        parts = {"mean": metric}
        if metric == report.metric and has_fold_scores(report):
            parts["std"] = "std"
        for part, title in parts.items():
            values = [_score(candidate, metric, part) for candidate in ranked]
            cells: list[Cell] = [("",) if v is None else (number(v, scale(estimate)), v) for v in values]
            columns.append((title, cells))
    return columns


def _score(candidate: CandidateResult, metric: str, statistic: str) -> float | None:
    """The `mean` or `std` of a candidate's scores, if it has one. A single fold gives no `std`."""
    if statistic == "std" and candidate.ran is not None and len(candidate.ran) < 2:
        return None
    return getattr(candidate.metrics.get(metric), statistic, None)


def _folds_run(report: Report, candidate: CandidateResult) -> Cell:
    """The cell with the number of folds that a candidate ran in a race, which is "all" for a finalist."""
    if candidate.ran is not None:
        return str(len(candidate.ran)), len(candidate.ran)
    return ("all", len(report.folds)) if candidate.rank else ("",)


def _table_width(scores: list[tuple[str, list[Cell]]]) -> int:
    """About how many em the table needs: its scores in bold with their padding, and room for a setting."""
    letters = [max(len(title), *(len(cell[0]) for cell in cells)) for title, cells in scores]
    # Under 35 em, as on a phone, long settings need a line of their own however few the scores are.
    return max(35, round(sum(0.62 * count + 1.4 for count in letters)) + 14)


def _setting_cell(candidate: CandidateResult, key: str) -> Cell:
    """The cell with a candidate's value of a grid key. It is empty if the candidate lacks the key."""
    if key not in candidate.params:
        return ("",)
    value = candidate.params[key]
    return (short_text(value), value) if type(value) in (int, float) else (short_text(value) or '""',)
