"""The page's table of candidates."""

from typing import Any

from declcv.phrases import clipped, number, written
from declcv.report.model import CandidateResult, Report
from declcv.report.text.finding import scale
from declcv.report.text.search import has_spread, in_order, searched_keys

_MOST, _PAGE = 10_000, 20
Cell = tuple[str] | tuple[str, float]
"""A cell's text, and the number to sort it by if it has one."""


def candidate_data(report: Report) -> dict[str, Any]:
    """The table, the best first. The page holds its first rows as HTML, and all of it as data.

    A row has a cell for each of `scores`, then for each of `keys`, then the model's name and the error.
    """
    winner, ranked = report.candidates[report.best.candidate], in_order(report)[:_MOST]
    if not any(c is winner for c in ranked):
        ranked[-1] = winner
    scores: list[tuple[str, list[Cell]]] = [
        ("rank", [(str(c.rank), c.rank) if c.rank else (c.status,) for c in ranked])
    ]
    if any(c.status == "dropped" for c in ranked):
        folds: list[Cell] = [
            ("all" if c.rank else "",) if c.ran is None else (str(len(c.ran)), len(c.ran)) for c in ranked
        ]
        scores.append(("folds", folds))
    for metric, estimate in report.estimate.metrics.items():
        for part in ("mean", "std") if metric == report.metric and has_spread(report) else ("mean",):
            values = [getattr(c.metrics.get(metric), part, None) for c in ranked]
            cells: list[Cell] = [("",) if v is None else (number(v, scale(estimate)), v) for v in values]
            scores.append((metric if part == "mean" else part, cells))
    keys, several = searched_keys(report), len(report.models) > 1
    rest = [
        [*(_value(c, key) for key in keys), (written(c.model) * several,), (clipped(c.error or "", 160),)]
        for c in ranked
    ]
    own = tuple(f"{model.name}." for model in report.models)
    return {
        "scores": [title for title, _ in scores],
        "keys": keys,
        "short": [key.partition(".")[2] if key.startswith(own) else key for key in keys],
        "rows": [[*(cells[i] for _, cells in scores), *others] for i, others in enumerate(rest)],
        "winner": next(i for i, c in enumerate(ranked) if c is winner),
        "page": _PAGE,
        "width": _width(scores),
    }


def _width(scores: list[tuple[str, list[Cell]]]) -> int:
    """About how many em the table needs: its scores in bold with their padding, and room for a setting."""
    letters = [max(len(title), *(len(cell[0]) for cell in cells)) for title, cells in scores]
    # Under 35 em, as on a phone, long settings need a line of their own however few the scores are.
    return max(35, round(sum(0.62 * count + 1.4 for count in letters)) + 14)


def _value(candidate: CandidateResult, key: str) -> Cell:
    if key not in candidate.params:
        return ("",)
    value = candidate.params[key]
    return (written(value), value) if type(value) in (int, float) else (written(value) or '""',)
