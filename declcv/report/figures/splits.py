"""The picture of which rows train and test in each fold, with their classes, groups and times."""

import numpy as np
import pandas as pd
from matplotlib.patches import PathPatch
from matplotlib.path import Path

from declcv.core.variable import Amounts
from declcv.report.figures.chart import COLOURS, MUTED, PALE, Chart, colour, leading, sample
from declcv.report.figures.lettering import folded, labels
from declcv.report.model import Report
from declcv.study.experiment import Experiment

_MOST_RUNS = 300
_MOST_FOLDS = 15
_MOST_GROUPS = 40
_MOST_CLASSES = 6
_LETTERS_ACROSS = 42
_LOW_TO_HIGH = ("#c7e6dd", "#73bfab", "#14705a")
_TRAIN, _TEST, _GAP, _UNUSED = range(4)
Keys = list[tuple[str, str]]
"""The label and colour of each code in a strip."""


def fold_picture(report: Report, experiment: Experiment) -> Chart:
    """A strip for each fold that shows its training and test rows, above a strip for the target."""
    data = experiment.data
    splits = experiment.folds.outer[:_MOST_FOLDS]
    target_name = data.target.strata_name or "target"
    if data.y.ndim > 1:  # Only the first of several targets is drawn.
        target_name = experiment.table.variables[0].name
    target, target_keys = _target_strip(experiment, target_name)
    chart = Chart("folds", "Which rows train and test", height=40)
    rows = _rows_in_order(chart, experiment, target)
    strips = np.full((len(splits), data.rows), _UNUSED, np.int8)
    for strip, split in zip(strips, splits, strict=True):
        if data.time is not None:
            last = data.time[split.train.index].max()
            first = data.time[split.test.index].min()
            strip[(last < data.time) & (data.time < first)] = _GAP
        strip[split.train.index] = _TRAIN
        strip[split.test.index] = _TEST
    gap = experiment.spec.validation.gap
    gap_label = f"gap of {gap:,}" if gap else "gap"
    keys = [("train", PALE), ("test", COLOURS[0]), (gap_label, COLOURS[5]), ("not used", "#f5f7f9")]
    folds_sampled = _draw_strips(chart, strips[:, rows], 0, keys)
    target_sampled = _draw_strips(chart, target[None, rows], len(splits), target_keys)

    names = [fold.name or f"fold {i}" for i, fold in enumerate(report.folds[: len(splits)], 1)]
    chart.name_ticks("y", [*names, target_name])
    chart.axes.set_xlim(0, len(rows))
    chart.axes.grid(False)
    chart.axes.spines[:].set_visible(False)
    if folds_sampled or target_sampled:
        chart.add_note(f"Fine stripes show a sample of {_MOST_RUNS} rows")
    if len(splits) < len(report.folds):
        chart.add_note(f"The first {len(splits)} of {len(report.folds):,} folds")
    return chart


def _rows_in_order(chart: Chart, experiment: Experiment, target: np.ndarray) -> np.ndarray:
    """The rows that the picture of the folds shows, from left to right. It labels the x axis to match.

    They go by time, or by group and then by their code in `target`, or else as the table has them.
    """
    data = experiment.data
    roles = experiment.spec.data
    axes = chart.axes
    if data.time is not None and data.times is not None:
        rows = np.argsort(data.time, kind="stable")
        time_ticks(chart, data.times, np.arange(len(rows)) + 0.5, data.time[rows])
        axes.set_xlabel(f"rows in order of {roles.time}")
        return rows
    if data.groups is None:
        chart.whole_ticks("x")
        axes.set_xlabel("rows in the table's order")
        return np.arange(data.rows)

    count = int(data.groups.max()) + 1
    tested = [data.groups[split.test.index[0]] for split in experiment.folds.outer[:_MOST_FOLDS]]
    shown = np.union1d(sample(count, _MOST_GROUPS), np.array(tested))
    rows = np.flatnonzero(np.isin(data.groups, shown))
    rows = rows[np.lexsort((target[rows], data.groups[rows]))]
    edges = np.append(np.searchsorted(data.groups[rows], shown), len(rows))
    axes.vlines(edges[1:-1], 0, 1, transform=axes.get_xaxis_transform(), color="white", linewidth=1.2)
    names = (
        labels(map(str, data.group_names[shown]))
        if data.group_names is not None and len(shown) == count
        else []
    )
    # A name is left out where its group is too narrow for it.
    names = [folded(name, 10) for name in names]
    room = np.diff(edges) / len(rows) * _LETTERS_ACROSS
    roomy = [i for i, name in enumerate(names) if room[i] > max(map(len, name.split("\n")))]
    axes.set_xticks([(edges[i] + edges[i + 1]) / 2 for i in roomy], [names[i] for i in roomy])
    axes.set_xlabel(f"rows by {roles.groups or 'group'}")
    chart.add_note("A white line parts two groups")
    if len(shown) < count:
        chart.add_note(f"{len(shown)} of the {count:,} groups, each whole")
    return rows


def time_ticks(chart: Chart, times: pd.Index, places: np.ndarray, codes: np.ndarray) -> None:
    """Label a few of these places on the x axis with their times, given as positions in `times`."""
    few = np.unique(np.linspace(0, len(places) - 1, 5 if chart.wide else 3).round().astype(int))
    shown = times[codes[few]]
    texts = [f"{time:.10g}" for time in shown] if shown.dtype.kind == "f" else shown.astype(str)
    chart.axes.set_xticks(places[few], texts)


def _target_strip(experiment: Experiment, strip_name: str) -> tuple[np.ndarray, Keys]:
    """A code for each row's class, or its third of a numeric target, and each code's label and colour."""
    variable = experiment.table.variables[0]
    codes, names = variable.bands()
    if isinstance(variable, Amounts):
        return codes, list(zip(names, _LOW_TO_HIGH, strict=True))
    if strip_name != "target":  # Such as "event True" for "class True".
        names = [name.replace("class", strip_name, 1) for name in names]
    kept, places = leading(np.bincount(codes), _MOST_CLASSES)
    paints = [colour(i) for i in (1, 2, 3, 4, 6, 7)]
    return places[codes], [
        *zip(labels(names[code] for code in kept), paints, strict=False),
        ("other classes", MUTED),
    ]


def _draw_strips(chart: Chart, strips: np.ndarray, top: int, keys: Keys) -> bool:
    """Draw each row of codes in `strips` as a band of colours, from the height `top` down.

    `keys` has each code's label and colour. Returns whether a strip changed colour so often that only a
    sample of its rows was drawn.
    """
    boxes: dict[int, list[list[tuple[float, float]]]] = {}
    count = strips.shape[1]
    sampled = False
    for row, codes in enumerate(strips, top):
        if np.count_nonzero(np.diff(codes)) > _MOST_RUNS:
            codes = codes[sample(count, _MOST_RUNS)]
            sampled = True
        starts = np.flatnonzero(np.diff(codes, prepend=-1))
        edges = np.append(starts, len(codes)) * count / len(codes)
        up = row - 0.42
        down = row + 0.42
        for code, left, right in zip(codes[starts].tolist(), edges[:-1], edges[1:], strict=True):
            boxes.setdefault(code, []).append([(left, up), (right, up), (right, down), (left, down)])
    for code in sorted(boxes):
        label, paint = keys[code]
        path = Path.make_compound_path_from_polys(np.array(boxes[code]))
        # Unlike `add_patch`, this doesn't walk the path to find the axes' limits.
        chart.axes.add_artist(PathPatch(path, facecolor=paint, linewidth=0, label=label))
    return sampled
