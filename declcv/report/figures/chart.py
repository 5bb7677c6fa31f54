"""A small SVG chart. Labels are real text, which the browser draws with its own fonts.

Colours are classes of the page's style sheet: `c0` to `c7` for series, and `muted` for references.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
from markupsafe import Markup, escape
from numpy.typing import ArrayLike
from rich.cells import cell_len, set_cell_size

from declcv.errors import printable
from declcv.report.figures.axes import Axis, names

COLOURS = 8
MOST_DOTS = 1000
_WIDTH, _LETTER = 400, 6.6
Legend = Sequence[tuple[str, str]]
"""The classes that draw each key, and its label."""


@dataclass(frozen=True)
class Figure:
    kind: str
    title: str
    caption: str
    svg: Markup
    legend: Legend = ()


def tag(name: str, style: str = "", content: str = "", **attributes: float | str) -> Markup:
    """An element. Its content and attributes are escaped, unless they are already markup."""
    given = attributes | {"class": style} if style else attributes
    texts = {key: escape(v) if isinstance(v, str) else f"{round(v, 2):g}" for key, v in given.items()}
    pairs = "".join(f' {key.replace("_", "-")}="{text}"' for key, text in texts.items())
    return Markup(f"<{name}{pairs}>{escape(content)}</{name}>" if content else f"<{name}{pairs}/>")


def together(parts: Iterable[Markup]) -> Markup:
    return Markup().join(parts)


def colour(series: int) -> str:
    return f"c{series % COLOURS}"


def _label(text: str, most: int, style: str, **attributes: float | str) -> Markup:
    """Text of at most so many letters' width. If it is cut, pointing at it shows it all."""
    text = printable(text)
    if cell_len(text) > most:
        text = tag("title", content=text) + set_cell_size(text, most - 1) + "…"
    return tag("text", style, text, **attributes)


def _widest(axis: Axis, most: int) -> int:
    return min(most, max((cell_len(label) for _, label in axis.ticks), default=0))


class Chart:
    def __init__(self, x: Axis, y: Axis, height: float = 200, room: int = 16, grid: bool = True) -> None:
        """`height` is that of the plotted area, and `room` the most letters in a label to its left."""
        self.x, self.y, self._room = x, y, room
        self._left = 10 + _LETTER * _widest(y, room) + 20 * bool(y.title)
        self._width, self._top, self._bottom = _WIDTH - 14 - self._left, 8, 8 + height
        self._slanted = _LETTER * (_widest(x, 99) + 1) * len(x.ticks) > self._width
        self._height = self._bottom + 42 + self._slanted * 0.7 * _LETTER * _widest(x, 14)
        self._parts: list[Markup] = []
        self._draw_axes(grid)

    def _across(self, values: ArrayLike) -> np.ndarray:
        return self._left + self.x.share(values) * self._width

    def _down(self, values: ArrayLike) -> np.ndarray:
        return self._bottom - self.y.share(values) * (self._bottom - self._top)

    def _draw_axes(self, grid: bool) -> None:
        add, left, bottom = self._parts.append, self._left, self._bottom
        for value, text in self.y.ticks:
            y = self._down(value)[0]
            add(_label(text, self._room, "end", x=left - 6, y=y + 4))
            if grid and not self.y.named:
                add(tag("line", "grid", x1=left, x2=left + self._width, y1=y, y2=y))
        for value, text in self.x.ticks:
            x = self._across(value)[0]
            if self._slanted:
                add(
                    _label(text, 14, "end", transform=f"translate({x + 4:.1f} {bottom + 12:.1f}) rotate(-45)")
                )
            else:
                add(_label(text, 99, "middle", x=x, y=bottom + 16))
            if grid and not self.x.named:
                add(tag("line", "grid", x1=x, x2=x, y1=self._top, y2=bottom))
        add(tag("line", "axis", x1=left, x2=left + self._width, y1=bottom, y2=bottom))
        add(
            _label(
                self.x.title,
                int(self._width / _LETTER),
                "middle title",
                x=left + self._width / 2,
                y=self._height - 6,
            )
        )
        if self.y.title:
            turn = f"translate(12 {(self._top + bottom) / 2:.1f}) rotate(-90)"
            add(_label(self.y.title, int(bottom / _LETTER), "middle title", transform=turn))

    def _points(self, x: ArrayLike, y: ArrayLike) -> np.ndarray:
        """Places on the chart, without those that can't be told from the one before."""
        points = np.column_stack([self._across(x), self._down(y)])
        moved = np.diff(points.round(), axis=0, prepend=np.nan).any(axis=1)
        return points[moved]

    def line(self, x: ArrayLike, y: ArrayLike, style: str) -> None:
        points = " ".join(f"{a:.1f},{b:.1f}" for a, b in self._points(x, y).tolist())
        self._parts.append(tag("polyline", style, points=points))

    def dots(self, x: ArrayLike, y: ArrayLike, style: str, radius: float = 3.5) -> None:
        """Dots, of which those that all but cover each other are drawn once if there are too many."""
        points = shown = self._points(x, y)
        cell = 1.0
        while len(shown) > MOST_DOTS:
            shown, cell = points[np.unique(points // cell, axis=0, return_index=True)[1]], cell * 1.5
        circles = "".join(f'<circle cx="{a:.1f}" cy="{b:.1f}" r="{radius}"/>' for a, b in shown.tolist())
        self._parts.append(tag("g", style, Markup(circles)))

    def level(self, value: float, style: str, upright: bool = False) -> None:
        """A line right across the chart, at a value of y, or of x if it is upright."""
        if upright:
            x = self._across(value)[0]
            self._parts.append(tag("polyline", style, points=f"{x:.1f},{self._top} {x:.1f},{self._bottom}"))
        else:
            y, right = self._down(value)[0], self._left + self._width
            self._parts.append(tag("polyline", style, points=f"{self._left:.1f},{y:.1f} {right:.1f},{y:.1f}"))

    def band(self, interval: tuple[float, float], style: str) -> None:
        low, high = self._down(interval)
        self._parts.append(tag("rect", style, x=self._left, y=high, width=self._width, height=low - high))

    def cell(self, column: int, row: int, shade: float, text: str, hint: str) -> None:
        """A cell of a matrix, shaded from 0 to 1. Its text is left to the hint if there is no room."""
        (left, right), (top, bottom) = (
            self._across([column - 0.5, column + 0.5]),
            self._down([row - 0.5, row + 0.5]),
        )
        box = {"x": left + 0.5, "y": top + 0.5, "width": right - left - 1, "height": bottom - top - 1}
        title = tag("title", content=printable(hint))
        self._parts.append(tag("rect", "c0", title, fill_opacity=0.05 + 0.95 * shade, **box))
        if (size := min(12, (right - left - 2) / (0.58 * len(text)))) >= 8:
            style = "middle value" + " light" * (shade > 0.65)
            self._parts.append(
                tag("text", style, text, x=(left + right) / 2, y=(top + bottom) / 2 + 4, font_size=size)
            )

    def figure(self, kind: str, title: str, caption: str, legend: Legend = ()) -> Figure:
        box = f"0 0 {_WIDTH} {self._height:.0f}"
        svg = tag("svg", "chart", together(self._parts), viewBox=box, role="img", aria_label=printable(title))
        return Figure(kind, title, caption, svg, legend)


def matrix(x_title: str, columns: Sequence[str], y_title: str, rows: Sequence[str]) -> Chart:
    height = max(200, 22 * len(rows))
    return Chart(names(x_title, columns), names(y_title, rows, downwards=True), height, 14, grid=False)
