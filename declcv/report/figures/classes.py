"""Plots of a classifier's out-of-fold predictions. Classes are positions in the data's sorted labels."""

from collections.abc import Iterator

import numpy as np

from declcv.core.responses import DECISION, PREDICT, PROBA, Responses
from declcv.data import Dataset
from declcv.phrases import number, written
from declcv.report.figures.axes import leading, unit
from declcv.report.figures.chart import Chart, Figure, Legend, colour, matrix

_MOST_CLASSES, _MOST_CURVES, _MOST_POINTS, _BINS = 12, 6, 600, 10
_GUESS = ("muted rule dashed", "a random guess")


def class_plots(data: Dataset, truth: np.ndarray, said: Responses, weights: np.ndarray) -> Iterator[Figure]:
    assert data.classes is not None
    classes = data.classes.tolist()
    labels, totals = [written(label) for label in classes], np.bincount(truth, weights, len(classes))
    if PREDICT in said:
        yield _confusion(labels, totals, truth, said[PREDICT], weights)
    if len(classes) == 2:
        shown = [1 if data.positive is None else classes.index(data.positive)]
        whose = f"The positive class is {labels[shown[0]]}."
    else:
        shown = leading(totals, _MOST_CURVES)[0].tolist()
        which = "Each class" if len(shown) == len(classes) else f"Each of the {len(shown)} commonest classes"
        whose = f"{which} against the rest."
    scores = _scores(said, len(classes))
    shown = [c for c in shown if 0 < totals[c] < totals.sum()]
    if scores is None or not shown:
        return
    curves = [ranking_curves(truth == c, scores[:, c], weights) for c in shown]
    legend = [(f"{colour(i)} rule", f"class {labels[c]}") for i, c in enumerate(shown)]
    yield from _ranking(curves, legend, whose)
    if PROBA in said and len(classes) == 2:
        yield _calibration(truth == shown[0], scores[:, shown[0]], weights, labels[shown[0]])
    elif PROBA in said:
        yield _calibration(truth == scores.argmax(axis=1), scores.max(axis=1), weights, "the likeliest class")


def _scores(said: Responses, classes: int) -> np.ndarray | None:
    """A finite score for each row and class, if the models give one."""
    scores = said.get(PROBA, said.get(DECISION))
    if scores is not None and scores.ndim == 1:
        scores = np.column_stack([-scores, scores])
    return scores if scores is not None and scores.shape[1] == classes and np.isfinite(scores).all() else None


def _confusion(
    labels: list[str], totals: np.ndarray, truth: np.ndarray, predicted: np.ndarray, weights: np.ndarray
) -> Figure:
    kept, places = leading(totals, _MOST_CLASSES)
    rows, size = [labels[c] for c in kept], len(kept) + 1
    counts = np.bincount(places[truth] * size + places[predicted], weights, size * size).reshape(size, size)
    columns = rows + ["(others)"] * (len(kept) < len(labels))
    chart, whole = matrix("predicted", columns, "actual", rows), not (counts % 1).any()
    for row, actual in enumerate(rows):
        for column, count in enumerate(counts[row, : len(columns)].tolist()):
            text = f"{count:,.0f}" if whole or not count else number(count)
            share = float(count and count / counts[row].sum())
            chart.cell(
                column, row, share, text, f"{actual} predicted as {columns[column]}: {text} ({share:.0%})"
            )
    caption = "The shade is the share of the actual class."
    caption += f" The {len(kept)} commonest of {len(labels):,} classes." * (len(kept) < len(labels))
    return chart.figure("confusion", "Confusion matrix", caption)


def ranking_curves(hit: np.ndarray, score: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """The false positive rate, recall and precision, as three rows, at each distinct score from the top."""
    order = np.argsort(-score)
    ends = np.append(np.flatnonzero(score[order][1:] != score[order][:-1]), len(score) - 1)
    true, false = (np.cumsum((weights * side)[order])[ends] for side in (hit, ~hit))
    return np.array([false / false[-1], true / true[-1], true / (true + false)])


def _ranking(curves: list[np.ndarray], legend: Legend, whose: str) -> Iterator[Figure]:
    roc = Chart(unit("false positive rate"), unit("true positive rate"))
    precise = Chart(unit("recall"), unit("precision"))
    roc.line([0, 1], [0, 1], "muted dashed")
    for series, curve in enumerate(curves):
        # Points at even steps of each rate keep the shape of both curves, however rare the class.
        steps = np.linspace(0, 1, _MOST_POINTS)
        kept = np.unique([np.searchsorted(rate, steps) for rate in curve[:2]])
        false, recall, precision = curve if curve.shape[1] <= 2 * _MOST_POINTS else curve[:, kept]
        roc.line([0, *false, 1], [0, *recall, 1], colour(series))
        precise.line(np.repeat([0, *recall], 2)[1:-1], np.repeat(precision, 2), colour(series))
    yield roc.figure("roc", "ROC curve", whose, [*legend, _GUESS])
    if len(curves) == 1:
        precise.level(curves[0][2, -1], "muted dashed")
        legend = [*legend, _GUESS]
    yield precise.figure("precision-recall", "Precision and recall", whose, legend)


def calibration_points(hit: np.ndarray, probability: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """The mean probability and the share of hits, as two rows, in bins between quantiles of probability."""
    count = min(_BINS, max(3, len(hit) // 30))
    bins = np.searchsorted(np.quantile(probability, np.linspace(0, 1, count + 1)[1:-1]), probability)
    totals = np.bincount(bins, weights)
    sums = np.array([np.bincount(bins, weights * values) for values in (probability, hit)])
    return sums[:, totals > 0] / totals[totals > 0]


def _calibration(hit: np.ndarray, probability: np.ndarray, weights: np.ndarray, label: str) -> Figure:
    chart = Chart(unit(f"predicted probability of {label}"), unit("share that came true"))
    predicted, observed = calibration_points(hit, probability, weights)
    chart.line([0, 1], [0, 1], "muted dashed")
    chart.line(predicted, observed, "c0")
    chart.dots(predicted, observed, "c0")
    caption = "A dot is a bin of predictions. Below the diagonal, the probabilities are too high."
    return chart.figure("calibration", "Calibration", caption, [("muted rule dashed", "perfect calibration")])
