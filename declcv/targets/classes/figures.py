"""Plots of a classifier's out-of-fold predictions: its errors, its ranking and its calibration."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

import numpy as np

from declcv.core.predictions import Predictions
from declcv.core.responses import DECISION, PREDICT, PROBA
from declcv.core.trade_off import TradeOff
from declcv.report.figures.chart import COLOURS, REFERENCE, Chart, colour, leading, model_colour, sample
from declcv.report.figures.lettering import labels
from declcv.report.figures.pooling import pooling_note
from declcv.report.model import BLEND, Report
from declcv.targets.classes.confusion import confusion
from declcv.targets.smooth_calibration import NOTE, clusters_of, smooth_curve

_MOST_CLASSES = 6
_MOST_POINTS = 300
_MOST_SCORES = 500_000
_BINS = 10
_RARE = 0.1
_UNBALANCED = 0.25
"""The page shows precision against recall only for a class with less than this share of the rows."""


class Series(NamedTuple):
    """Scores for a yes-or-no question, which make one curve."""

    label: str
    hit: np.ndarray
    """Whether the answer is yes, for each row."""
    score: np.ndarray
    weights: np.ndarray
    colour: str = COLOURS[0]
    clusters: np.ndarray | None = None
    """A code that scores share if they are not independent. By default, all are."""


class _ScoredModel(NamedTuple):
    """A model that gives a score for each row and class."""

    label: str
    predictions: Predictions
    scores: np.ndarray
    colour: str


def class_plots(report: Report, pooled: Predictions, models: Mapping[str, Predictions]) -> Iterator[Chart]:
    """The confusion matrix, the ranking curves and the calibration, as far as the responses allow.

    `pooled` has the predictions behind the estimate, and `models` those of each model on its own.
    """
    names = [str(label) for label in report.data.classes]
    if PREDICT in pooled.responses:
        chart = confusion(names, pooled, pooling_note(report))
        for part in report.parts:
            chart.add_note(part.label_note())
        yield chart
    scored = list(_scored_models(report, pooled, models))
    if len(names) == 2:
        yield from _two_class_plots(report, names, scored)
    else:
        yield from _each_class_plots(report, names, pooled)
        yield from _all_class_plots(report, scored)


def _two_class_plots(report: Report, names: list[str], models: list[_ScoredModel]) -> Iterator[Chart]:
    """A ranking curve and a calibration curve of the positive class for each model."""
    data = report.data
    positive = 1 if data.positive is None else data.classes.index(data.positive)
    series = []
    probabilities = []
    for label, predictions, scores, line_colour in models:
        curve = Series(
            label,
            predictions.truth == positive,
            scores[:, positive],
            predictions.weights_or_ones,
            line_colour,
        )
        series.append(curve)
        if PROBA in predictions.responses:
            probabilities.append(curve._replace(clusters=clusters_of(predictions)))
    yield from ranking_plots(report, series, f"Positive class: {names[positive]}")
    yield from calibration_plot(probabilities, names[positive])


def _each_class_plots(report: Report, names: list[str], pooled: Predictions) -> Iterator[Chart]:
    """For more than two classes: the ranking curves of each against the rest, or of the worst ones."""
    scores = _scores(pooled, len(names))
    if scores is None:
        return
    wrong = pooled.truth != pooled.responses.get(PREDICT, scores.argmax(axis=1))
    totals = np.bincount(pooled.truth, pooled.weights_or_ones, len(names))
    errors = np.bincount(pooled.truth, pooled.weights_or_ones * wrong, len(names))
    error_rates = np.divide(errors, totals, out=np.full(len(names), -1.0), where=totals > 0)
    worst, _ = leading(error_rates, _MOST_CLASSES)
    which = "Each class" if len(worst) == len(names) else f"The {len(worst)} classes of lowest recall, each"
    series = [
        Series(names[code], pooled.truth == code, scores[:, code], pooled.weights_or_ones, colour(place))
        for place, code in enumerate(worst)
    ]
    for chart in ranking_plots(report, series, f"{which} against the rest"):
        chart.add_note(pooling_note(report))
        yield chart


def _all_class_plots(report: Report, models: list[_ScoredModel]) -> Iterator[Chart]:
    """For more than two classes: each model's micro-averaged ROC curve, and its calibration."""
    count = len(report.data.classes)
    most_rows = _MOST_SCORES // count
    averaged = []
    likeliest = []
    for label, predictions, scores, line_colour in models:
        rows = sample(len(scores), most_rows)
        hit = predictions.truth[rows, None] == np.arange(count)
        weights = predictions.weights_or_ones[rows].repeat(count)
        averaged.append(Series(label, hit.ravel(), scores[rows].ravel(), weights, line_colour))
        if PROBA in predictions.responses:
            right = predictions.truth == scores.argmax(axis=1)
            curve = Series(label, right, scores.max(axis=1), predictions.weights_or_ones, line_colour)
            likeliest.append(curve._replace(clusters=clusters_of(predictions)))
    if len(averaged) > 1:
        chart = _roc_plot("roc-models", averaged, list(map(_curves, averaged)))
        chart.title = "ROC curve of each model"
        chart.add_note("Micro-averaged over the classes")
        if len(models[0].scores) > most_rows:
            chart.add_note("A sample of the rows")
        yield chart
    yield from calibration_plot(likeliest, "the likeliest class")


def _scored_models(
    report: Report, pooled: Predictions, models: Mapping[str, Predictions]
) -> Iterator[_ScoredModel]:
    """The models that give scores: any blend, and as many as there are colours, the winner's among them."""
    order = [model.name for model in report.models]
    winner_first = sorted(models, key=lambda name: name != report.best.model)
    shown = {name: models[name] for name in sorted(winner_first[: len(COLOURS)], key=order.index)}
    if report.blends:
        shown = {BLEND: pooled, **shown} if len(shown) > 1 else {BLEND: pooled}
    for name, predictions in shown.items():
        scores = _scores(predictions, len(report.data.classes))
        if scores is not None:
            label = name if len(order) > 1 else ""
            yield _ScoredModel(label, predictions, scores, model_colour(report, name))


def _scores(predictions: Predictions, classes: int) -> np.ndarray | None:
    """A finite score for each row and class, if the models give one."""
    scores = predictions.responses.get(PROBA, predictions.responses.get(DECISION))
    if scores is not None and scores.ndim == 1:
        scores = np.column_stack([-scores, scores])
    return scores if scores is not None and scores.shape[1] == classes and np.isfinite(scores).all() else None


def ranking_curves(hit: np.ndarray, score: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """The false positive rate, recall and precision, as three rows, at each distinct score from the top."""
    curve = TradeOff.of(hit, score, weights)
    return np.array([curve.false / curve.false[-1], curve.sensitivity, curve.precision])


class _Curves(NamedTuple):
    """The points to draw of a ROC curve and a precision-recall curve, and the areas under the whole ones."""

    false_positive_rate: np.ndarray
    recall: np.ndarray
    precision: np.ndarray
    auc: float
    average_precision: float


def _curves(series: Series) -> _Curves:
    """The curves of a series. Points at even steps of each rate keep their shape, however rare the class."""
    false, recall, precision = ranking_curves(series.hit, series.score, series.weights)
    auc = np.trapezoid(np.append(0, recall), np.append(0, false))
    average_precision = np.diff(recall, prepend=0) @ precision
    kept = np.arange(len(recall))
    if len(kept) > 2 * _MOST_POINTS:
        steps = np.linspace(0, 1, _MOST_POINTS)
        kept = np.unique([np.searchsorted(rate, steps) for rate in (false, recall)])
    return _Curves(false[kept], recall[kept], precision[kept], float(auc), float(average_precision))


def _legend_entries(series: list[Series], measure: str, values: list[float]) -> list[str]:
    """The legend's keys, such as "forest: AUC 0.931"."""
    names = labels(curve.label for curve in series)
    return [
        f"{name}: {measure} {value:.3f}".removeprefix(": ") for name, value in zip(names, values, strict=True)
    ]


def ranking_plots(report: Report, series: list[Series], note: str) -> Iterator[Chart]:
    """The ROC curves and the precision-recall curves of those series that have both outcomes."""
    series = [curve for curve in series if 0 < curve.hit.sum() < len(curve.hit)]
    if not series:
        return
    curves = list(map(_curves, series))
    precision_recall = _precision_recall_plot(series, curves)
    is_unbalanced = min(np.average(curve.hit, weights=curve.weights) for curve in series) < _UNBALANCED
    precision_recall.on_request = not is_unbalanced and "average_precision" not in report.estimate.metrics
    for chart in (_roc_plot("roc", series, curves), precision_recall):
        chart.add_note(note)
        if len(report.folds) > 1:
            chart.add_note("The areas are of all folds pooled")
        yield chart


def _roc_plot(name: str, series: list[Series], curves: list[_Curves]) -> Chart:
    """The ROC curve of each series, with its AUC in the legend."""
    chart = Chart(name, "ROC curve", "false positive rate", "true positive rate")
    keys = _legend_entries(series, "AUC", [curve.auc for curve in curves])
    for source, key, curve in zip(series, keys, curves, strict=True):
        chart.axes.plot(
            [0, *curve.false_positive_rate, 1], [0, *curve.recall, 1], color=source.colour, label=key
        )
    chart.axes.plot([0, 1], [0, 1], **REFERENCE, label="a random guess")
    return chart


def _precision_recall_plot(series: list[Series], curves: list[_Curves]) -> Chart:
    """The curves as steps, with the share of hits as a random guess if all series have the same hits."""
    chart = Chart("precision-recall", "Precision and recall", "recall", "precision")
    keys = _legend_entries(series, "average precision", [curve.average_precision for curve in curves])
    for source, key, curve in zip(series, keys, curves, strict=True):
        steps = np.repeat([0, *curve.recall], 2)[1:-1]
        chart.axes.plot(steps, curve.precision.repeat(2), color=source.colour, label=key)
    first = series[0]
    if all(np.array_equal(other.hit, first.hit) for other in series):
        chart.axes.axhline(np.average(first.hit, weights=first.weights), **REFERENCE, label="a random guess")
    chart.axes.set_ylim(-0.05, 1.05)
    return chart


def calibration_points(hit: np.ndarray, probability: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """The points of a calibration curve: the mean probability and the share of `hit` rows, in each bin.

    The bins hold equally many rows. Where one outcome is rare, nearly all of those would be empty of it and
    lie in one corner, so each then expects equally many of that outcome.
    """
    share = hit.mean()
    ordered = np.sort(probability)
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


def calibration_plot(series: list[Series], outcome: str) -> Iterator[Chart]:
    """The observed share of an outcome against its predicted probability, for each series."""
    if not series:
        return
    chart = Chart("calibration", "Calibration", f"predicted probability of {outcome}", "observed share")
    chart.caption = "Below the diagonal, the probabilities are too high."
    chart.add_note("A dot is a bin of predictions")
    points = [calibration_points(curve.hit, curve.score, curve.weights) for curve in series]
    keys = labels(curve.label for curve in series)
    smooth = [smooth_curve(curve.hit, curve.score, curve.weights, curve.clusters) for curve in series]
    for curve, key, bins, fitted in zip(series, keys, points, smooth, strict=True):
        line = "none" if fitted else "solid"
        chart.axes.plot(*bins, marker="o", markersize=4, linestyle=line, color=curve.colour, label=key)
    for curve, fitted in zip(series, smooth, strict=True):
        if fitted:
            fitted.draw(chart, curve.colour)
    if any(smooth):
        chart.add_note(NOTE)
    ends = _zoom_axes(chart, np.hstack(points))
    chart.axes.plot(ends, ends, **REFERENCE, label="perfect calibration")
    yield chart


def _zoom_axes(chart: Chart, points: np.ndarray) -> list[float]:
    """Scale a calibration chart so that its points don't crowd in one corner, and return the axes' ends.

    `points` has the predicted and the observed shares as two rows. If most lie near 0 or 1, both axes get a
    square-root scale from that corner.
    """
    near_one = np.median(points[0]) > 0.5

    def from_corner(share: np.ndarray) -> np.ndarray:
        return 1 - share if near_one else share

    reach = from_corner(points).max()
    reach = 1.1 * reach if 0 < reach < 0.7 else 1
    ends = np.sort(from_corner(np.array([0, reach]))).tolist()
    if np.median(from_corner(points[0])) < reach / 8:
        sign = -1 if near_one else 1
        ticks = [0.0]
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
        chart.add_note("Both axes are on a square-root scale")
    return ends
