"""Plots of the out-of-fold predictions."""

from collections.abc import Iterator

import numpy as np

from declcv.core.responses import PREDICT
from declcv.report.figures.axes import linear
from declcv.report.figures.chart import MOST_DOTS, Chart, Figure
from declcv.report.figures.classes import class_plots
from declcv.study.search import Search

_WORST = 20


def prediction_plots(search: Search) -> Iterator[Figure]:
    """Rows without weight are left out, as they are of the scores."""
    results, data = search.results, search.experiment.data
    truth, weights = results.table.target(results.rows)
    said = results.responses
    if weights is None:
        weights = np.ones(len(truth))
    elif not (kept := weights > 0).all():
        truth, weights, said = truth[kept], weights[kept], {m: values[kept] for m, values in said.items()}
    if data.classes is not None:
        yield from class_plots(data, truth, said, weights)
    elif PREDICT in said and np.isfinite(said[PREDICT]).all():
        yield from _regression(data.target, truth.astype(float), said[PREDICT].astype(float))


def _regression(target: str, actual: np.ndarray, predicted: np.ndarray) -> Iterator[Figure]:
    sampled = ""
    if len(actual) > MOST_DOTS:
        sampled = f" Shown: the {_WORST} largest errors and a sample of the {len(actual):,} predictions."
        worst = np.argpartition(np.abs(actual - predicted), -_WORST)[-_WORST:]
        kept = np.union1d(worst, np.random.default_rng(0).choice(len(actual), MOST_DOTS - _WORST, False))
        actual, predicted = actual[kept], predicted[kept]
    both, residuals = np.concatenate([actual, predicted]), actual - predicted
    ends = [both.min(), both.max()]

    chart = Chart(linear(f"actual {target}", ends), linear("predicted", ends))
    chart.dots(actual, predicted, "c0 faint", 2.5)
    chart.line(ends, ends, "muted dashed")
    yield chart.figure(
        "predicted", "Predicted against actual", f"Exact predictions lie on the line.{sampled}"
    )

    chart = Chart(linear(f"predicted {target}", predicted), linear("actual less predicted", [0, *residuals]))
    chart.dots(predicted, residuals, "c0 faint", 2.5)
    chart.level(0, "muted dashed")
    yield chart.figure(
        "residuals", "Residuals", f"A curve or a funnel is a pattern left unmodelled.{sampled}"
    )
