"""What a report says of its folds: their names, and the score per row where their sizes differ."""

from collections.abc import Iterator

from declcv.phrases import joined, number, short_text, span
from declcv.report.model import Report
from declcv.report.text.finding import Finding, Listing, scale

NOT_ESTIMABLE = "not estimable"
_MOST_IN_SUMMARY = 12


def fold_listing(report: Report, most: int) -> Listing | None:
    """Each fold's name, test rows and score, unless the folds are more than this."""
    if len(report.folds) > most:
        return None
    score = report.estimate.metrics[report.metric]
    rows = [[fold.name or str(i), f"{fold.test:,}"] for i, fold in enumerate(report.folds, 1)]
    if centres := report.estimate.centres:
        for row, centre in zip(rows, centres, strict=True):
            like = scale(score)
            row += (
                [number(centre.score, like), span(centre.interval, like)] if centre else [NOT_ESTIMABLE, ""]
            )
        return Listing(("fold", "test rows", short_text(report.metric), "95% interval"), "<>><", rows)
    if not score.folds:  # A pooled metric has no score for a single fold.
        return Listing(("fold", "test rows"), "<>", rows)
    for row, value in zip(rows, score.folds, strict=True):
        row.append(NOT_ESTIMABLE if value is None else number(value, scale(score)))
    return Listing(("fold", "test rows", short_text(report.metric)), "<>>", rows)


def per_row(report: Report) -> Iterator[Finding]:
    """For the summary, where the folds differ in size: the score with every row counting the same."""
    score = report.estimate.metrics[report.metric]
    if score.per_row is not None:
        each = number(score.per_row, scale(score))
        words = f"{each} with every row counting the same, as folds differ in size"
        yield Finding("Per row", words)
        if listing := fold_listing(report, _MOST_IN_SUMMARY):
            yield Finding("Per row", listing=listing, detail=True)


def per_row_sentences(report: Report) -> Iterator[str]:
    """For the methods, where the folds differ in size: the scores with every row counting the same."""
    scores = report.estimate.metrics.items()
    each = [f"{name} was {number(s.per_row, scale(s))}" for name, s in scores if s.per_row is not None]
    if each:
        yield f"The test folds differed in size; with every row counting the same, {joined(each)}."
