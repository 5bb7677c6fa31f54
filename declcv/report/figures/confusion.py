"""The confusion matrix."""

import numpy as np

from declcv.core.responses import PREDICT
from declcv.phrases import number
from declcv.report.figures.chart import COLOURS, Chart, tint
from declcv.report.figures.predictions import Predictions

_MOST_CLASSES, _NARROW = 12, 6


def confusion(labels: list[str], pooled: Predictions, note: str) -> Chart:
    truth, predicted = pooled.truth, pooled.responses[PREDICT]
    kept = _most_confused(truth, predicted, pooled.weights, len(labels))
    rows, size = [labels[c] for c in kept], len(kept) + 1
    columns = rows + ["(others)"] * (len(kept) < len(labels))
    places = np.full(len(labels), len(kept))
    places[kept] = range(len(kept))
    counts = np.bincount(places[truth] * size + places[predicted], pooled.weights, size * size)
    counts = counts.reshape(size, size)[: len(rows), : len(columns)]
    totals = counts.sum(axis=1, keepdims=True)
    shares, right = counts / np.where(totals, totals, 1), np.eye(len(rows), len(columns)) > 0
    # Errors are the smaller numbers and the ones to see, so their shade rises faster.
    colours = np.where(right[..., None], tint(shares), tint(np.sqrt(shares), COLOURS[5]))
    whole, blank = not (counts % 1).any(), "0" * (len(rows) <= 3)
    texts = [[(f"{n:,.0f}" if whole else number(n)) if n else blank for n in row] for row in counts.tolist()]

    if len(kept) < len(labels):
        note = ". ".join(filter(None, (f"The {len(kept)} most confused of {len(labels):,} classes", note)))
    chart = Chart("confusion", "Confusion matrix", "predicted", "actual", note=note, wide=len(rows) > _NARROW)
    chart.caption = "Right predictions are blue and errors red. The shade is the share of the actual class."
    chart.matrix(columns, rows, colours, texts)
    return chart


def _most_confused(truth: np.ndarray, predicted: np.ndarray, weights: np.ndarray, classes: int) -> list[int]:
    """All the classes if they are few, and else those of the errors that take the most of a class."""
    wrong, totals = truth != predicted, np.bincount(truth, weights, classes)
    pairs, codes = np.unique(truth[wrong].astype(np.int64) * classes + predicted[wrong], return_inverse=True)
    # One row more in each class keeps a single error in a tiny class from leading.
    shares = np.bincount(codes, weights[wrong]) / (totals[pairs // classes] + weights.mean())
    worst = np.column_stack(np.divmod(pairs[np.argsort(-shares, kind="stable")], classes))
    return sorted(list(dict.fromkeys([*worst.ravel().tolist(), *range(classes)]))[:_MOST_CLASSES])
