"""The confusion matrix."""

import numpy as np

from declcv.core.predictions import Predictions
from declcv.core.responses import PREDICT
from declcv.phrases import number
from declcv.report.figures.chart import COLOURS, Chart, tint

_MOST_CLASSES = 12
_MOST_CLASSES_IN_A_COLUMN = 6


def confusion(labels: list[str], pooled: Predictions, note: str) -> Chart:
    """The chart of the confusion matrix, in weights of rows. Of many classes, it has the most confused."""
    predicted = pooled.responses[PREDICT]
    kept = _most_confused(pooled.truth, predicted, pooled.weights_or_ones, len(labels))
    rows = [labels[code] for code in kept]
    columns = rows if len(kept) == len(labels) else [*rows, "(others)"]
    places = np.full(len(labels), len(kept))
    places[kept] = range(len(kept))
    size = len(kept) + 1
    counts = np.bincount(places[pooled.truth] * size + places[predicted], pooled.weights_or_ones, size * size)
    counts = counts.reshape(size, size)[: len(rows), : len(columns)]

    chart = Chart("confusion", "Confusion matrix", "predicted", "actual")
    chart.wide = len(rows) > _MOST_CLASSES_IN_A_COLUMN
    if len(kept) < len(labels):
        chart.add_note(f"The {len(kept)} most confused of {len(labels):,} classes")
    chart.add_note(note)
    chart.caption = "Right predictions are blue and errors red. The shade is the share of the actual class."
    chart.matrix(columns, rows, _shades(counts), _texts(counts))
    return chart


def _shades(counts: np.ndarray) -> np.ndarray:
    """Each cell's RGB colour, by its share of its row: blue on the diagonal, and red elsewhere."""
    totals = counts.sum(axis=1, keepdims=True)
    shares = counts / np.where(totals, totals, 1)
    is_right = np.eye(*counts.shape, dtype=np.bool_)
    # Errors are the smaller numbers and the ones to see, so their shade rises faster.
    return np.where(is_right[..., None], tint(shares), tint(np.sqrt(shares), COLOURS[5]))


def _texts(counts: np.ndarray) -> list[list[str]]:
    """Each cell's count. In a large matrix, zeros are left blank."""
    all_whole = not (counts % 1).any()

    def text(count: float) -> str:
        if not count:
            return "0" if len(counts) <= 3 else ""
        return f"{count:,.0f}" if all_whole else number(count)

    return [list(map(text, row)) for row in counts.tolist()]


def _most_confused(truth: np.ndarray, predicted: np.ndarray, weights: np.ndarray, classes: int) -> list[int]:
    """The codes of the classes that a confusion matrix shows: all if few, else the most often confused.

    A pair of classes counts by the share of the actual one that is taken for the other.
    """
    wrong = truth != predicted
    totals = np.bincount(truth, weights, classes)
    pairs, codes = np.unique(truth[wrong].astype(np.int64) * classes + predicted[wrong], return_inverse=True)
    # One row more in each class keeps a single error in a tiny class from leading.
    shares = np.bincount(codes, weights[wrong]) / (totals[pairs // classes] + weights.mean())
    worst = np.column_stack(np.divmod(pairs[np.argsort(-shares, kind="stable")], classes))
    return sorted(list(dict.fromkeys([*worst.ravel().tolist(), *range(classes)]))[:_MOST_CLASSES])
