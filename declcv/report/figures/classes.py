"""Plots of a classifier's out-of-fold predictions: its errors, its ranking and its calibration."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

import numpy as np

from declcv.core.responses import DECISION, PREDICT, PROBA
from declcv.report.figures.chart import COLOURS, REFERENCE, Chart, colour, leading, sample
from declcv.report.figures.confusion import confusion
from declcv.report.figures.lettering import labels
from declcv.report.figures.predictions import Predictions, pooling_note
from declcv.report.model import Report

_MOST_CLASSES, _MOST_POINTS, _MOST_SCORES, _BINS, _RARE = 6, 300, 500_000, 10, 0.1


class Series(NamedTuple):
    """Scores for a yes-or-no question, which make one curve."""

    label: str
    hit: np.ndarray
    score: np.ndarray
    weights: np.ndarray
    colour: str = COLOURS[0]


def class_plots(report: Report, pooled: Predictions, models: Mapping[str, Predictions]) -> Iterator[Chart]:
    """`pooled` has the predictions behind the estimate, and `models` each model's own."""
    names = [str(label) for label in report.data.classes]
    if PREDICT in pooled.responses:
        yield confusion(names, pooled, pooling_note(report))
    yield from (_two_classes if len(names) == 2 else _more_classes)(report, names, pooled, models)


def _two_classes(
    report: Report, names: list[str], pooled: Predictions, models: Mapping[str, Predictions]
) -> Iterator[Chart]:
    data = report.data
    positive = 1 if data.positive is None else data.classes.index(data.positive)
    series, calibrated = [], []
    for label, own, scores, paint in _scored(report, models):
        series.append(Series(label, own.truth == positive, scores[:, positive], own.weights, paint))
        calibrated += series[-1:] * (PROBA in own.responses)
    yield from _ranking(series, f"Positive class: {names[positive]}")
    yield from _calibration(calibrated, names[positive])


def _more_classes(
    report: Report, names: list[str], pooled: Predictions, models: Mapping[str, Predictions]
) -> Iterator[Chart]:
    if (scores := _scores(pooled, len(names))) is not None:
        truth, weights = pooled.truth, pooled.weights
        wrong = truth != pooled.responses.get(PREDICT, scores.argmax(axis=1))
        totals, errors = (np.bincount(truth, own, len(names)) for own in (weights, weights * wrong))
        worst = leading(np.where(totals, errors / np.where(totals, totals, 1), -1), _MOST_CLASSES)[0]
        which = (
            "Each class" if len(worst) == len(names) else f"The {len(worst)} classes of lowest recall, each"
        )
        series = [Series(names[c], truth == c, scores[:, c], weights, colour(i)) for i, c in enumerate(worst)]
        yield from _ranking(
            series, ". ".join(filter(None, (f"{which} against the rest", pooling_note(report))))
        )

    averaged, calibrated = [], []
    for label, own, scores, paint in _scored(report, models):
        rows = sample(len(scores), _MOST_SCORES // len(names))
        hit, weights = own.truth[rows, None] == np.arange(len(names)), own.weights[rows].repeat(len(names))
        averaged.append(Series(label, hit.ravel(), scores[rows].ravel(), weights, paint))
        if PROBA in own.responses:
            right = own.truth == scores.argmax(axis=1)
            calibrated.append(Series(label, right, scores.max(axis=1), own.weights, paint))
    if len(averaged) > 1:
        yield _roc("roc-models", averaged, list(map(_thinned, averaged)), "Micro-averaged over the classes")
    yield from _calibration(calibrated, "the likeliest class")


def _scored(
    report: Report, models: Mapping[str, Predictions]
) -> Iterator[tuple[str, Predictions, np.ndarray, str]]:
    """The models that give scores, each with its legend's label, predictions, scores and colour."""
    order = [model.name for model in report.models]
    for name in sorted(sorted(models, key=report.best.model.__ne__)[: len(COLOURS)], key=order.index):
        if (scores := _scores(models[name], len(report.data.classes))) is not None:
            yield name * (len(order) > 1), models[name], scores, colour(order.index(name))


def _scores(predictions: Predictions, classes: int) -> np.ndarray | None:
    """A finite score for each row and class, if the models give one."""
    scores = predictions.responses.get(PROBA, predictions.responses.get(DECISION))
    if scores is not None and scores.ndim == 1:
        scores = np.column_stack([-scores, scores])
    return scores if scores is not None and scores.shape[1] == classes and np.isfinite(scores).all() else None


def ranking_curves(hit: np.ndarray, score: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """The false positive rate, recall and precision, as three rows, at each distinct score from the top."""
    order = np.argsort(-score)
    ends = np.append(np.flatnonzero(score[order][1:] != score[order][:-1]), len(score) - 1)
    true, false = (np.cumsum((weights * side)[order])[ends] for side in (hit, ~hit))
    return np.array([false / false[-1], true / true[-1], true / (true + false)])


def _thinned(series: Series) -> np.ndarray:
    """Points at even steps of each rate keep the shape of both curves, however rare the class."""
    curve, steps = ranking_curves(series.hit, series.score, series.weights), np.linspace(0, 1, _MOST_POINTS)
    if curve.shape[1] <= 2 * _MOST_POINTS:
        return curve
    return curve[:, np.unique([np.searchsorted(rate, steps) for rate in curve[:2]])]


def _roc(name: str, series: list[Series], curves: list[np.ndarray], note: str) -> Chart:
    chart = Chart(name, "ROC curve", "false positive rate", "true positive rate", note=note)
    for own, label, (false, recall, _) in zip(series, labels(s.label for s in series), curves, strict=True):
        chart.axes.plot([0, *false, 1], [0, *recall, 1], color=own.colour, label=label)
    chart.axes.plot([0, 1], [0, 1], **REFERENCE, label="a random guess")
    return chart


def _ranking(series: list[Series], note: str) -> Iterator[Chart]:
    if not (series := [own for own in series if 0 < own.hit.sum() < len(own.hit)]):
        return
    curves = list(map(_thinned, series))
    yield _roc("roc", series, curves, note)
    chart = Chart("precision-recall", "Precision and recall", "recall", "precision", note=note)
    for own, label, (_, recall, precision) in zip(
        series, labels(s.label for s in series), curves, strict=True
    ):
        chart.axes.plot(np.repeat([0, *recall], 2)[1:-1], precision.repeat(2), color=own.colour, label=label)
    if all(np.array_equal(own.hit, series[0].hit) for own in series):
        chart.axes.axhline(
            np.average(series[0].hit, weights=series[0].weights), **REFERENCE, label="a random guess"
        )
    chart.axes.set_ylim(-0.05, 1.05)
    yield chart


def calibration_points(hit: np.ndarray, probability: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """The mean probability and the share of hits, as two rows, in bins of probability.

    The bins hold equally many rows. Where one outcome is rare, nearly all of those would be empty of it and
    lie in one corner, so each then expects equally many of that outcome.
    """
    share, ordered = hit.mean(), np.sort(probability)
    expected = np.cumsum(ordered if share < 0.5 else 1 - ordered)
    if min(share, 1 - share) < _RARE and expected[-1] > 0:
        count = min(_BINS, max(3, min(hit.sum(), (~hit).sum()) // 8))
        edges = ordered[np.searchsorted(expected, np.linspace(0, expected[-1], count + 1)[1:-1])]
    else:
        edges = np.quantile(ordered, np.linspace(0, 1, min(_BINS, max(3, len(hit) // 30)) + 1)[1:-1])
    bins = np.searchsorted(edges, probability)
    totals = np.bincount(bins, weights)
    sums = np.array([np.bincount(bins, weights * values) for values in (probability, hit)])
    return sums[:, totals > 0] / totals[totals > 0]


def _calibration(series: list[Series], outcome: str) -> Iterator[Chart]:
    if not series:
        return
    chart = Chart("calibration", "Calibration", f"predicted probability of {outcome}", "observed share")
    chart.caption = "A dot is a bin of predictions. Below the diagonal, the probabilities are too high."
    points = [calibration_points(own.hit, own.score, own.weights) for own in series]
    for own, label, (predicted, observed) in zip(
        series, labels(s.label for s in series), points, strict=True
    ):
        chart.axes.plot(predicted, observed, marker="o", markersize=4, color=own.colour, label=label)
    chart.axes.plot(*[_spread_out(chart, np.hstack(points))] * 2, **REFERENCE, label="perfect calibration")
    yield chart


def _spread_out(chart: Chart, points: np.ndarray) -> list[float]:
    """Keep the points of a calibration curve out of one corner. Returns the ends of both axes."""
    near_one = np.median(points[0]) > 0.5

    def from_corner(share: np.ndarray) -> np.ndarray:
        return 1 - share if near_one else share

    reach = from_corner(points).max()
    reach = 1.1 * reach if 0 < reach < 0.7 else 1
    ends = np.sort(from_corner(np.array([0, reach]))).tolist()
    if np.median(from_corner(points[0])) < reach / 8:
        sign, ticks = -1 if near_one else 1, [0.0]
        for tick in (float(f"{digit}e{power}") for power in range(-6, 1) for digit in (1, 2, 5)):
            if tick <= reach and tick**0.5 - ticks[-1] ** 0.5 > 0.14 * reach**0.5:
                ticks.append(tick)
        root = (
            lambda x: sign * np.sign(from_corner(x)) * np.abs(from_corner(x)) ** 0.5,
            lambda x: from_corner(sign * np.sign(x) * x**2),
        )
        chart.axes.set_xscale("function", functions=root)
        chart.axes.set_yscale("function", functions=root)
        places = from_corner(np.array(ticks))
        for axis in (chart.axes.xaxis, chart.axes.yaxis):
            axis.set_ticks(places, [f"{place:g}" for place in places])
        chart.note = "Both axes are on a square-root scale"
    return ends
