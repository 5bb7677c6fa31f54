"""A matplotlib figure with one pair of axes, in the report's style. Lengths are in points."""

import io
import math
import zlib
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, Literal, NamedTuple

import matplotlib
import numpy as np
from matplotlib.artist import Artist
from matplotlib.axis import Axis
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.layout_engine import ConstrainedLayoutEngine
from matplotlib.rcsetup import cycler
from matplotlib.text import Text
from matplotlib.ticker import Formatter, LogLocator, MaxNLocator, NullLocator

from declcv.core.fit_warnings import quietly
from declcv.core.locks import one_at_a_time
from declcv.report.figures.lettering import FAMILY, fallbacks, folded, folded_title, labels
from declcv.report.model import BLEND, Report

COLOURS = ("#23619e", "#d98a12", "#1f9476", "#c2669d", "#62b0e0", "#c8501e", "#7560b8", "#8a7a2a")
INK = "#1c2530"
MUTED = "#6b7683"
PALE = "#d3dae2"
REFERENCE: dict[str, Any] = {"color": MUTED, "linestyle": "--", "linewidth": 1, "zorder": 1.8}
"""The look of a line to compare with, such as a baseline."""
ACTUAL = "#a3adba"
"""The colour of actual values along a line, which no model has."""
DOTS: dict[str, Any] = {"linestyle": "none", "marker": "o", "markeredgewidth": 0}
MOST_DOTS = 1000

_PNG_DPI = 300
_PNG_COMPRESSION = {"compress_level": 1, "compress_type": zlib.Z_RLE}
"""A figure is mostly runs of one colour, which this packs quickly and well."""
_COLUMN_WIDTH = 320
_PAGE_WIDTH = 670
_LEAST_AXES_WIDTH = 170
_MARGINS = 24
"""The room that the layout's pads take, across or down."""
_FONT_SIZE = 9
_LINE_HEIGHT = 11.5
_STYLE: dict[Any, Any] = {
    "font.family": ["sans-serif"],
    "font.sans-serif": [FAMILY, "Verdana"],  # An SVG names both, for readers who lack the first.
    "font.size": _FONT_SIZE,
    "figure.constrained_layout.w_pad": 5 / 72,
    "figure.constrained_layout.h_pad": 4 / 72,
    "text.parse_math": False,
    "text.hinting": "none",
    **dict.fromkeys(("text.color", "axes.labelcolor", "xtick.labelcolor", "ytick.labelcolor"), INK),
    "axes.prop_cycle": cycler(color=COLOURS),
    "axes.edgecolor": MUTED,
    "axes.grid": True,
    "axes.axisbelow": True,
    "axes.titlesize": 10.5,
    "axes.titlepad": 8,
    "axes.titley": 1.0,  # Or else each drawing measures every tick label to find room for the title.
    "axes.titleweight": "bold",
    **dict.fromkeys(("axes.spines.top", "axes.spines.right", "xtick.bottom", "ytick.left"), False),
    **dict.fromkeys(("xtick.major.size", "ytick.major.size"), 0),
    "grid.color": "#e2e6eb",
    "lines.markersize": 5,
    "legend.frameon": False,
    "legend.borderpad": 0,
    "legend.borderaxespad": 0.6,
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
        """The figure as PNG, which is what a notebook asks an object for."""
        self.savefig(image := io.BytesIO(), format="png")
        return image.getvalue()


class Drawing(NamedTuple):
    """A figure as SVG, and its width in points."""

    svg: str
    width: float


class Picture(NamedTuple):
    """A saved figure. A wide one is also drawn in a `narrow` form, which the page shows on a phone."""

    full: Drawing
    png: bytes
    narrow: Drawing | None


class _RoundPlaces(MaxNLocator):
    """Round ticks, without the two beyond the axes' ends, which take time to make and are never seen."""

    def __init__(self, whole: bool = False) -> None:
        super().__init__(6, steps=[1, 2, 5, 10], integer=whole, min_n_ticks=1 if whole else 2)

    def tick_values(self, vmin: float, vmax: float) -> list[float]:
        """matplotlib's round places between two limits, without those that lie outside them."""
        return [x for x in super().tick_values(vmin, vmax) if min(vmin, vmax) <= x <= max(vmin, vmax)]


class _RoundNumbers(Formatter):
    """Evenly spaced ticks with equal decimals, and without an offset in the corner."""

    def __call__(self, x: float, pos: int | None = None) -> str:
        """One tick's number on its own, with no more digits than it needs."""
        return f"{x:z.10g}"

    def format_ticks(self, values: list[float]) -> list[str]:
        """The labels of an axis's ticks, all with the decimals that the step between them needs."""
        step = abs(values[1] - values[0]) if len(values) > 1 else 1
        decimals = max(0, -math.floor(math.log10(step or 1) + 1e-6))
        rounded = [round(value, decimals) for value in values]
        if decimals > 6 or max(map(abs, values), default=0) >= 1e9:
            return list(map(self, rounded))
        return [f"{value:z,.{decimals}f}" for value in rounded]


class Chart:
    """Draw on `axes`. An artist with a `label` goes in the legend; pass users' text through `labels`.

    `name` is that of the files. `note` stands in the figure, above the legend, and says what a reader of
    the saved file needs to know. `caption` stands under the figure on the page. `height` is that of the
    axes, and a `wide` chart takes the page's full width. A chart that is `on_request` is left out of the
    page and the folder, and only `Result.plot` draws it.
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
        on_request: bool = False,
    ) -> None:
        self.name = name
        self.title = title
        self.note = note
        self.caption = caption
        self.height = height
        self.wide = wide
        self.on_request = on_request
        self._least_axes_width: float = _LEAST_AXES_WIDTH
        self._figure = ReportFigure(layout="constrained")
        self._canvas = FigureCanvasAgg(self._figure)
        self.axes = self._figure.add_subplot()
        self.axes.set_xlabel(folded(x, 46))
        self.axes.set_ylabel(folded(y, 34))
        for axis in (self.axes.xaxis, self.axes.yaxis):
            axis.set_major_locator(_RoundPlaces())
            axis.set_major_formatter(_RoundNumbers())

    def add_note(self, sentence: str) -> None:
        """Add a sentence, without its full stop, to the note in the figure."""
        self.note = ". ".join(filter(None, (self.note, sentence)))

    def _axis(self, side: Literal["x", "y"]) -> Axis:
        return self.axes.xaxis if side == "x" else self.axes.yaxis

    def name_ticks(
        self, side: Literal["x", "y"], names: Sequence[str], first: int = 0, letters: int = 26
    ) -> None:
        """Label an axis with names, at 0, 1, 2 and so on or from `first`, from the left or the top.

        A name wraps after about so many `letters`. The chart grows to give each row's name room.
        """
        texts = [folded(name, letters) for name in labels(names)]
        self._axis(side).set_ticks(range(first, first + len(texts)), texts)
        self._axis(side).grid(False)
        if side == "x":
            self.axes.set_xlim(first - 0.5, first + len(texts) - 0.5)
        else:
            self.axes.set_ylim(first + len(texts) - 0.5, first - 0.5)
            most_lines = max(text.count("\n") + 1 for text in texts)
            self.height = max(self.height, len(texts) * (5 + _LINE_HEIGHT * most_lines))

    def whole_ticks(self, side: Literal["x", "y"]) -> None:
        """Put an axis's ticks at whole numbers only, as for a count."""
        self._axis(side).set_major_locator(_RoundPlaces(whole=True))

    def log_scale(self, side: Literal["x", "y"]) -> None:
        """Make an axis logarithmic, with plain numbers at a few ticks."""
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
        """Draw each value as a dot on a horizontal bar for its interval, at the heights in `rows`."""
        ends = [end for low, high in intervals for end in (low, high, np.nan)]
        self.axes.plot(ends, np.repeat(rows, 3), color=colour, linewidth=2, solid_capstyle="round")
        self.axes.plot(values, rows, **DOTS, markersize=7, color=colour, label=label)

    def matrix(
        self, columns: Sequence[str], rows: Sequence[str], colours: np.ndarray, texts: Sequence[Sequence[str]]
    ) -> None:
        """Draw a grid of cells with named columns and rows, each cell with an RGB colour and a text."""
        self.axes.grid(False)
        self.axes.spines[:].set_visible(False)
        edges = (np.arange(len(names) + 1) - 0.5 for names in (columns, rows))
        self.axes.pcolormesh(*edges, colours, edgecolors="white", linewidth=1)
        self.name_ticks("x", columns)
        self.name_ticks("y", rows)
        for (i, j), lightness in np.ndenumerate(colours @ [0.3, 0.6, 0.1]):
            if texts[i][j]:
                ink = "white" if lightness < 0.5 else INK
                self.axes.text(
                    j, i, texts[i][j], ha="center", va="center", color=ink, size=8, in_layout=False
                )
        cell_width = self._largest(self.axes.texts).width + 5
        self._least_axes_width = max(self._least_axes_width, len(columns) * cell_width)

    def figure(self) -> Figure:
        """The finished figure, large enough for its labels. Call this or `picture`, once."""
        self._fit(_PAGE_WIDTH if self.wide else _COLUMN_WIDTH)
        return self._figure

    def _fit(self, full_width: float) -> None:
        """Add the title and the legend, and give the figure this width, or more if its labels need it."""
        axes = self.axes
        _use_fallback_fonts(axes.findobj(Text))
        y_label = self._largest([axes.yaxis.label])
        left = self._largest(axes.get_yticklabels()).width + y_label.width + _MARGINS
        axes_width = max(self._least_axes_width, full_width - left)
        _use_fallback_fonts([axes.set_title(folded_title(self.title, int(axes_width / 6.5)))])
        axes_width = max(axes_width, self._largest([axes.title, axes.xaxis.label]).width)
        left = max(left, self._slant_crowded_labels(axes_width))
        legend = self._largest(self._add_legend(left + axes_width))
        above_and_below = ([axes.title], axes.get_xticklabels(), [axes.xaxis.label])
        text_height = sum(self._largest(texts).height for texts in above_and_below)
        width = max(left + axes_width, legend.width + _MARGINS / 2)
        height = max(self.height, y_label.height) + text_height + legend.height + 1.25 * _MARGINS
        self._figure.set_size_inches(width / 72, height / 72)

    def picture(self) -> Picture:
        """The finished figure as SVG and PNG, whose bytes depend on nothing but what is drawn."""
        figure = self.figure()
        full = self._laid_out_svg(self.name)
        png = io.BytesIO()
        figure.savefig(
            png, format="png", dpi=_PNG_DPI, metadata={"Software": None}, pil_kwargs=_PNG_COMPRESSION
        )
        narrow = None
        if self.wide:
            figure.legends.clear()
            self._fit(_COLUMN_WIDTH)
            narrow = self._laid_out_svg(f"{self.name}, narrow")
        return Picture(full, png.getvalue(), narrow)

    def _laid_out_svg(self, salt: str) -> Drawing:
        """Lay the figure out and draw it. `salt` keeps the SVG's ids apart from all others on a page."""
        figure = self._figure
        # Laid out once here, or else each format would do it again.
        ConstrainedLayoutEngine().execute(figure)
        figure.set_layout_engine(None)
        svg = io.StringIO()
        with matplotlib.rc_context({"svg.hashsalt": salt}):
            figure.savefig(svg, format="svg", metadata=dict.fromkeys(("Date", "Creator", "Format", "Type")))
        return Drawing(svg.getvalue(), 72 * figure.get_figwidth())

    def _largest(self, artists: Iterable[Artist]) -> "_Size":
        """The greatest width and the greatest height among the artists."""
        renderer = self._canvas.get_renderer()
        boxes = [artist.get_window_extent(renderer) for artist in artists]
        points_per_pixel = 72 / self._figure.dpi
        return _Size(
            points_per_pixel * max((box.width for box in boxes), default=0),
            points_per_pixel * max((box.height for box in boxes), default=0),
        )

    def _slant_crowded_labels(self, axes_width: float) -> float:
        """Slant the x axis's labels if they would touch. Returns the room that they then need on the left."""
        low, high = sorted(self.axes.get_xlim())
        texts = [text for text in self.axes.get_xticklabels() if low <= text.get_position()[0] <= high]
        if len(texts) * (self._largest(texts).width + 5) <= axes_width:
            return 0
        for text in texts:
            text.set(rotation=45, horizontalalignment="right", rotation_mode="anchor")
        return self._largest(texts[:1]).width

    def _add_legend(self, width: float) -> list[Artist]:
        """Put the note and the keys under the axes, in as many columns as fit. Returns the legend, if any."""
        handles, keys = self.axes.get_legend_handles_labels()
        if not keys and not self.note:
            return []
        keys = [folded(key, 48) for key in keys]
        samples = [Text(text=key, figure=self._figure) for key in keys]
        _use_fallback_fonts(samples)
        column_width = self._largest(samples).width + 3.3 * _FONT_SIZE
        legend = self._figure.legend(
            handles,
            keys,
            title=folded(self.note, int(width / 5.2)),
            loc="outside lower left",
            alignment="left",
            ncols=max(1, int(width // column_width)),
        )
        legend.get_title().set_color(MUTED)
        _use_fallback_fonts(legend.findobj(Text))
        return [legend]


class _Size(NamedTuple):
    width: float
    height: float


def _use_fallback_fonts(texts: Iterable[Text]) -> None:
    """Give each text that has letters which the usual font lacks an installed font that has them."""
    for text in texts:
        if families := fallbacks(text.get_text()):
            text.set_fontfamily([FAMILY, *families, "sans-serif"])


def colour(series: int) -> str:
    """The colour of the series with this number, from 0."""
    return COLOURS[series % len(COLOURS)]


def model_colour(report: Report, model: str) -> str:
    """The colour that a model has in every figure of the report. A blend is drawn in ink."""
    if report.blends and model == BLEND:
        return INK
    return colour([listed.name for listed in report.models].index(model))


def tint(strength: np.ndarray, full: str = COLOURS[0]) -> np.ndarray:
    """RGB colours from nearly white, at 0, to the full colour, at 1."""
    return 1 - (0.04 + 0.96 * strength[..., None]) * (1 - np.array(matplotlib.colors.to_rgb(full)))


def sample(count: int, most: int = MOST_DOTS) -> np.ndarray:
    """The positions of at most `most` of `count` items to draw, one at random from each even stretch.

    Every nth item could hide a pattern that repeats.
    """
    edges = np.linspace(0, count, min(count, most) + 1).round().astype(int)
    return np.random.default_rng(0).integers(edges[:-1], edges[1:])


def leading(priority: np.ndarray, most: int) -> tuple[np.ndarray, np.ndarray]:
    """The positions of the few items of highest priority, and each item's place among those.

    All other items share the place after the last. So a figure can show the commonest classes, say, and draw
    the rest as "others".
    """
    kept = np.sort(np.argsort(-priority, kind="stable")[:most])
    places = np.full(len(priority), len(kept))
    places[kept] = range(len(kept))
    return kept, places
