"""The picture of which rows train and test in each fold, with their classes and groups."""

from collections.abc import Sequence

import numpy as np
from markupsafe import Markup

from declcv.phrases import written
from declcv.report.figures.axes import leading
from declcv.report.figures.chart import Figure, Legend, colour, tag, together
from declcv.study.experiment import Experiment

_MOST_ROWS, _MOST_FOLDS, _MOST_CLASSES = 300, 15, 6


def fold_picture(experiment: Experiment) -> Figure:
    data, splits = experiment.data, experiment.folds.outer
    by, order = "in the data's order", np.arange(data.rows)
    if data.time is not None:
        by, order = "in order of time", np.argsort(data.time, kind="stable")
    elif data.groups is not None:
        by, order = "sorted by group", np.argsort(data.groups, kind="stable")
    # A test row of each fold, and a row of each even stretch: at random, so that no pattern hides.
    edges = np.linspace(0, data.rows, min(data.rows, _MOST_ROWS) + 1).round().astype(int)
    kept = np.zeros(data.rows, bool)
    kept[order[np.random.default_rng(0).integers(edges[:-1], edges[1:])]] = True
    kept[[split.test.index[0] for split in splits[:_MOST_FOLDS]]] = True
    rows = order[kept[order]]

    strips = []
    for i, split in enumerate(splits[:_MOST_FOLDS], 1):
        side = np.zeros(data.rows, np.int8)
        side[split.train.index], side[split.test.index] = 1, 2
        strips.append(_strip(f"fold {i}", side[rows], ["unused", "train", "test"]))
    codes, legend = _target(experiment, rows)
    strips.append(
        _strip("target" if data.classes is None else "class", codes, [style for style, _ in legend])
    )
    caption = f"Rows run from left to right, {by}."
    if data.groups is not None:
        changes = np.cumsum(np.diff(data.groups[rows], prepend=-1) != 0)
        strips.append(_strip("group", changes % 2, ["train", "muted"]))
        caption += " The shade of the last strip changes with the group."
    caption += f" A sample of {len(rows)} of the {data.rows:,} rows is shown." * (len(rows) < data.rows)
    caption += f" These are the first {_MOST_FOLDS} of {len(splits):,} folds." * (len(splits) > _MOST_FOLDS)
    picture = tag("div", "strips", together(strips))
    return Figure(
        "folds",
        "Which rows train and test",
        caption,
        picture,
        [("train", "train"), ("test", "test"), *legend],
    )


def _target(experiment: Experiment, rows: np.ndarray) -> tuple[np.ndarray, Legend]:
    """For each of these rows, a position in the legend."""
    classes, truth = experiment.data.classes, experiment.table.truth
    if classes is None:
        thirds = np.searchsorted(np.quantile(truth.astype(float), [1 / 3, 2 / 3]), truth[rows])
        return thirds, [("c2 band", "low target"), ("c2 faint", "middle"), ("c2", "high")]
    (kept, places), labels = leading(np.bincount(truth), _MOST_CLASSES), classes.tolist()
    legend = [(colour(i), f"class {written(labels[c])}") for i, c in enumerate(kept, 1)]
    return places[truth[rows]], legend + [("muted", "other classes")] * (len(kept) < len(classes))


def _strip(label: str, codes: np.ndarray, styles: Sequence[str]) -> Markup:
    """A label and a bar, with each run of equal codes in that code's style."""
    starts = np.flatnonzero(np.diff(codes, prepend=-1)).tolist()
    paths: dict[str, str] = {}
    for start, end in zip(starts, [*starts[1:], len(codes)], strict=True):
        style = styles[codes[start]]
        paths[style] = f"{paths.get(style, '')}M{start} 0H{end}V1H{start}z"
    bar = together(tag("path", style, d=path) for style, path in paths.items())
    size = {"viewBox": f"0 0 {len(codes)} 1", "preserveAspectRatio": "none"}
    return tag("span", content=label) + tag("svg", "", bar, role="img", aria_label=label, **size)
