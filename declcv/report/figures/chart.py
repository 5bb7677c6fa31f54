"""A matplotlib figure with one pair of axes, in the report's style.

A report has a dozen figures in two formats. matplotlib's layout engines would draw each of them twice more,
so the margins are worked out here, once, from the widths of the labels. All lengths are in points.
"""

import io
import math
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any, Literal

import matplotlib
import numpy as np
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.rcsetup import cycler
from matplotlib.text import Text
from matplotlib.ticker import Formatter, LogLocator, MaxNLocator, NullLocator

from declcv.core.fit_warnings import one_at_a_time, quietly
from declcv.report.figures.lettering import FAMILY, fallbacks, folded, labels, width_of
from declcv.report.figures.rendering import Picture, picture_of

COLOURS = ("#23619e", "#d98a12", "#1f9476", "#c2669d", "#62b0e0", "#c8501e", "#7560b8", "#8a7a2a")
INK, MUTED, PALE = "#1c2530", "#6b7683", "#d3dae2"
REFERENCE: dict[str, Any] = {"color": MUTED, "linestyle": "--", "linewidth": 1, "zorder": 1.8}
"""The look of a line to compare with, such as a baseline."""
DOTS: dict[str, Any] = {"linestyle": "none", "marker": "o", "markeredgewidth": 0}
MOST_DOTS = 1000

_WIDTH, _WIDE, _EDGE = 320, 670, 6
_SIZE, _TITLE, _LINE = 9, 10.5, 11.5
_STYLE: dict[Any, Any] = {
    "font.family": [FAMILY],
    "font.size": _SIZE,
    "text.parse_math": False,
    "text.hinting": "none",
    **dict.fromkeys(("text.color", "axes.labelcolor", "xtick.labelcolor", "ytick.labelcolor"), INK),
    "axes.prop_cycle": cycler(color=COLOURS),
    "axes.edgecolor": MUTED,
    "axes.grid": True,
    "axes.axisbelow": True,
    "axes.titlesize": _TITLE,
    "axes.titleweight": "bold",
    **dict.fromkeys(("axes.spines.top", "axes.spines.right", "xtick.bottom", "ytick.left"), False),
    **dict.fromkeys(("xtick.major.size", "ytick.major.size"), 0),
    "grid.color": "#e2e6eb",
    "lines.markersize": 5,
    "legend.frameon": False,
    "legend.borderpad": 0,
    "legend.borderaxespad": 0,
    "legend.handlelength": 1.6,
    "legend.handletextpad": 0.5,
    "legend.columnspacing": 1.2,
    "legend.labelspacing": 0.3,
    "svg.fonttype": "none",  # Text stays text, which a browser or a drawing program sets in its own fonts.
}


@contextmanager
def drawing() -> Iterator[None]:
    """The report's style in place of the user's, for as long as charts are made and rendered."""
    defaults = {key: value for key, value in matplotlib.rcParamsDefault.items() if key != "backend"}
    # Without a font for some letter, matplotlib warns and draws a box in the PNG. The SVG has the letter.
    with one_at_a_time(), quietly(), matplotlib.rc_context(defaults | _STYLE):
        yield


class ReportFigure(Figure):
    """A figure that a notebook shows even if pyplot was never imported."""

    def _repr_png_(self) -> bytes:
        self.savefig(image := io.BytesIO(), format="png")
        return image.getvalue()


class _RoundPlaces(MaxNLocator):
    """Round ticks, without the two beyond the axes' ends, which take time to make and are never seen."""

    def __init__(self, whole: bool = False) -> None:
        super().__init__(6, steps=[1, 2, 5, 10], integer=whole, min_n_ticks=1 if whole else 2)

    def tick_values(self, vmin: float, vmax: float) -> list[float]:
        return [x for x in super().tick_values(vmin, vmax) if min(vmin, vmax) <= x <= max(vmin, vmax)]


class _RoundNumbers(Formatter):
    """Evenly spaced ticks with equal decimals, and without an offset in the corner."""

    def __call__(self, x: float, pos: int | None = None) -> str:
        return f"{x:z.10g}"

    def format_ticks(self, values: list[float]) -> list[str]:
        step = abs(values[1] - values[0]) if len(values) > 1 else 1
        decimals = max(0, -math.floor(math.log10(step or 1) + 1e-6))
        rounded = [round(value, decimals) for value in values]
        if decimals > 6 or max(map(abs, values), default=0) >= 1e9:
            return list(map(self, rounded))
        return [f"{value:z,.{decimals}f}" for value in rounded]


class Chart:
    """Draw on `axes`. An artist with a `label` goes in the legend; pass users' text through `labels`.

    `name` is that of the files, `note` stands in the figure under its title, and `caption` under it on the
    page. `height` is that of the axes, and a `wide` chart takes the page's full width.
    """

    def __init__(
        self,
        name: str,
        title: str,
        x: str = "",
        y: str = "",
        *,
        note: str = "",
        caption: str = "",
        height: float = 165,
        wide: bool = False,
    ) -> None:
        self.name, self.title, self.note, self.caption = name, title, note, caption
        self.height, self.wide, self._least_width = height, wide, 170.0
        self._figure = ReportFigure()
        self.axes = self._figure.add_subplot()
        self.axes.set_xlabel(folded(x, 80 if wide else 46))
        self.axes.set_ylabel(folded(y, 34))
        for axis in (self.axes.xaxis, self.axes.yaxis):
            axis.set_major_locator(_RoundPlaces())
            axis.set_major_formatter(_RoundNumbers())

    def _axis(self, side: Literal["x", "y"]) -> Axis:
        return self.axes.xaxis if side == "x" else self.axes.yaxis

    def name_ticks(
        self, side: Literal["x", "y"], names: Sequence[str], first: int = 0, letters: int = 26
    ) -> None:
        """Put names at 0, 1, 2 and so on, or from `first`: from the left or the top, with room for each."""
        texts = [folded(name, letters) for name in labels(names)]
        self._axis(side).set_ticks(range(first, first + len(texts)), texts)
        self._axis(side).grid(False)
        if side == "x":
            self.axes.set_xlim(first - 0.5, first + len(texts) - 0.5)
        else:
            self.axes.set_ylim(first + len(texts) - 0.5, first - 0.5)
            self.height = max(self.height, len(texts) * (5 + _LINE * max(map(_lines, texts))))

    def whole_ticks(self, side: Literal["x", "y"]) -> None:
        self._axis(side).set_major_locator(_RoundPlaces(whole=True))

    def log_scale(self, side: Literal["x", "y"]) -> None:
        self.axes.set(**{f"{side}scale": "log"})
        self._axis(side).set_major_locator(LogLocator(numticks=7))
        self._axis(side).set_minor_locator(NullLocator())
        self._axis(side).set_major_formatter("{x:g}")

    def interval_rows(
        self, names: Sequence[str], values: Sequence[float], intervals: Sequence[tuple[float, float]]
    ) -> None:
        """A named row for each value, with its interval as a bar."""
        self.height = max(55, 20 * len(names))
        self.name_ticks("y", names)
        self.bars(range(len(names)), values, intervals)

    def bars(
        self,
        rows: Sequence[int],
        values: Sequence[float],
        intervals: Sequence[tuple[float, float]],
        colour: str = COLOURS[0],
        label: str = "",
    ) -> None:
        """Values with their intervals, on some of the named rows."""
        ends = [end for low, high in intervals for end in (low, high, np.nan)]
        self.axes.plot(ends, np.repeat(rows, 3), color=colour, linewidth=2, solid_capstyle="round")
        self.axes.plot(values, rows, **DOTS, markersize=7, color=colour, label=label)

    def matrix(
        self, columns: Sequence[str], rows: Sequence[str], colours: np.ndarray, texts: Sequence[Sequence[str]]
    ) -> None:
        """Cells, each with an RGB colour and a text."""
        self.axes.grid(False)
        self.axes.spines[:].set_visible(False)
        edges = (np.arange(len(names) + 1) - 0.5 for names in (columns, rows))
        self.axes.pcolormesh(*edges, colours, edgecolors="white", linewidth=1)
        self.name_ticks("x", columns)
        self.name_ticks("y", rows)
        widest = max(width_of(text, _SIZE - 1) for row in texts for text in row)
        self._least_width = max(self._least_width, len(columns) * (widest + 5))
        for (i, j), light in np.ndenumerate(colours @ [0.3, 0.6, 0.1]):
            if texts[i][j]:
                ink = "white" if light < 0.5 else INK
                self.axes.text(j, i, texts[i][j], ha="center", va="center", color=ink, size=_SIZE - 1)

    def figure(self) -> Figure:
        """The finished figure. Call this or `picture`, once."""
        self._lay_out()
        return self._figure

    def picture(self) -> Picture:
        """The finished figure as SVG and as pixels."""
        below, beside = self._lay_out()
        figure, axes = self._figure, self.axes
        width = 72 * figure.get_figwidth()
        # Fixed places spare matplotlib from measuring every tick label again.
        axes.xaxis.set_label_coords(0.5, -below / self.height)
        axes.yaxis.set_label_coords(-beside / (width * axes.get_position().width), 0.5)
        return picture_of(figure, self.name)

    def _lay_out(self) -> tuple[float, float]:
        """Size the figure around its labels. Returns how far the x and y titles stand from the axes."""
        figure, axes = self._figure, self.axes
        self.height = max(self.height, width_of(axes.get_ylabel(), _SIZE))
        across, down = _tick_labels(axes.xaxis), _tick_labels(axes.yaxis)
        beside = 9 + _widest(down)
        left = _EDGE + beside + _LINE * _lines(axes.get_ylabel())
        right = 2.0 * _EDGE
        full = _WIDE if self.wide else _WIDTH
        inner = max(self._least_width, full - left - right, width_of(axes.get_xlabel(), _SIZE))
        below = 7 + _LINE * max((_lines(text.get_text()) for text in across), default=0)
        if len(across) * (_widest(across) + 5) > inner:
            axes.tick_params("x", labelrotation=45)
            for text in across:
                text.set(horizontalalignment="right", rotation_mode="anchor")
            below += 0.7 * _widest(across)
            left = max(left, _EDGE + 0.7 * _widest(across) - inner / len(across) / 2)
        else:
            right = max(right, _widest(across[-1:]) / 2)
            inner = max(self._least_width, full - left - right, width_of(axes.get_xlabel(), _SIZE))

        handles, keys = axes.get_legend_handles_labels()
        title, note = folded(self.title, int(full / 7)), folded(self.note, int(full / 5))
        keys = [folded(key, 48) for key in keys]
        key_width = max((width_of(key, _SIZE) for key in keys), default=0) + 3.3 * _SIZE
        needed = (width_of(title, 1.15 * _TITLE), width_of(note, _SIZE), key_width)
        width = max(left + inner + right, max(needed) + 2 * _EDGE)
        columns = max(1, min(len(keys), int((width - _EDGE) // key_width)))
        legend = math.ceil(len(keys) / columns) * (1 + _LINE * max(map(_lines, keys), default=0))
        bottom = _EDGE + legend + 4 * bool(keys) + below + _LINE * _lines(axes.get_xlabel())
        over = 9 + _LINE * _lines(note)
        height = bottom + self.height + over + 1.3 * _TITLE * _lines(title) + _EDGE

        figure.set_size_inches(width / 72, height / 72)
        figure.subplots_adjust(
            left / width, bottom / height, 1 - right / width, (bottom + self.height) / height
        )
        start = (_EDGE - left) / (width - left - right)
        axes.set_title(title, x=start, y=1, pad=over + 2, horizontalalignment="left")
        if note:
            axes.text(start, 1 + 6 / self.height, note, transform=axes.transAxes, color=MUTED, va="bottom")
        if keys:
            corner = (start, (_EDGE + legend - bottom) / self.height)
            axes.legend(handles, keys, loc="upper left", bbox_to_anchor=corner, ncols=columns)
        for text in figure.findobj(Text):
            if others := fallbacks(text.get_text()):
                text.set_fontfamily([FAMILY, *others])
        return below, beside


def _tick_labels(axis: Axis) -> list[Text]:
    """The labels of the ticks that are in view."""
    low, high = sorted(axis.get_view_interval())
    pairs = zip(axis.get_majorticklocs(), axis.get_majorticklabels(), strict=True)
    return [text for place, text in pairs if low <= place <= high]


def _lines(text: str) -> int:
    return text.count("\n") + 1 if text else 0


def _widest(texts: Sequence[Text]) -> float:
    return max((width_of(text.get_text(), _SIZE) for text in texts), default=0)


def colour(series: int) -> str:
    return COLOURS[series % len(COLOURS)]


def tint(strength: np.ndarray, full: str = COLOURS[0]) -> np.ndarray:
    """RGB colours from nearly white, at 0, to the full colour, at 1."""
    return 1 - (0.04 + 0.96 * strength[..., None]) * (1 - np.array(matplotlib.colors.to_rgb(full)))


def sample(count: int, most: int = MOST_DOTS) -> np.ndarray:
    """The positions of at most so many items: one from each even stretch, so that no pattern hides."""
    edges = np.linspace(0, count, min(count, most) + 1).round().astype(int)
    return np.random.default_rng(0).integers(edges[:-1], edges[1:])


def leading(merit: np.ndarray, most: int) -> tuple[np.ndarray, np.ndarray]:
    """The few items with the most merit, in order, and each item's place. The rest share a last place."""
    kept = np.sort(np.argsort(-merit, kind="stable")[:most])
    places = np.full(len(merit), len(kept))
    places[kept] = range(len(kept))
    return kept, places
