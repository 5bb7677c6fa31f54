"""What a report says of its folds: their names, and the score per row where their sizes differ."""

from collections.abc import Iterator

from declcv.phrases import joined, number, written
from declcv.report.model import Report
from declcv.report.text.finding import Finding, Listing, scale

_MOST_IN_SUMMARY = 12


def fold_listing(report: Report, most: int) -> Listing | None:
    """Each fold's name, test rows and score, unless the folds are more than this."""
    if len(report.folds) > most:
        return None
    score = report.estimate.metrics[report.metric]
    scores = [[number(value, scale(score))] for value in score.folds] or [[]] * len(report.folds)
    rows = [
        (fold.name or str(i), f"{fold.test:,}", *own)
        for i, (fold, own) in enumerate(zip(report.folds, scores, strict=True), 1)
    ]
    header = ("fold", "test rows", written(report.metric))[: len(rows[0])]
    return Listing(header, "<>>"[: len(header)], rows)


def per_row(report: Report) -> Iterator[Finding]:
    score = report.estimate.metrics[report.metric]
    if score.per_row is not None:
        each, mean = number(score.per_row, scale(score)), number(score.mean, scale(score))
        words = f"{each} with every row counting the same; {mean} is the mean over folds of unequal size"
        yield Finding("Per row", words, listing=fold_listing(report, _MOST_IN_SUMMARY))


def per_row_sentences(report: Report) -> Iterator[str]:
    scores = report.estimate.metrics.items()
    if each := [f"{name} was {number(s.per_row, scale(s))}" for name, s in scores if s.per_row is not None]:
        yield f"The test folds differed in size; with every row counting the same, {joined(each)}."
