"""Drawing a figure as SVG and as pixels in one pass.

Most of the time of drawing goes into laying out ticks, text and the legend. Saving twice would do that twice.
"""

import io
import re
from typing import Any, NamedTuple

import matplotlib
import numpy as np
from matplotlib.backend_bases import GraphicsContextBase, RendererBase
from matplotlib.backends.backend_agg import RendererAgg
from matplotlib.backends.backend_svg import RendererSVG
from matplotlib.figure import Figure
from matplotlib.path import Path
from matplotlib.transforms import Affine2D, Transform
from PIL import Image

_DPI = 200
_ZOOM = _DPI / 72


class Picture(NamedTuple):
    """A figure that has been drawn. `width` is in points."""

    svg: str
    pixels: np.ndarray
    width: float

    def png(self) -> bytes:
        image = Image.fromarray(self.pixels).convert("RGB")
        image.save(file := io.BytesIO(), "png", compress_level=1, dpi=(_DPI, _DPI))
        return file.getvalue()


def picture_of(figure: Figure, name: str) -> Picture:
    """The result depends on nothing but what is drawn. `name` keeps the SVG's ids apart from others'."""
    figure.set_dpi(72)
    width, height = figure.bbox.size
    with matplotlib.rc_context({"svg.hashsalt": name}):
        blank = dict.fromkeys(("Date", "Creator", "Format", "Type"))
        vector = RendererSVG(width, height, svg := io.StringIO(), metadata=blank)
        raster = RendererAgg(int(width * _ZOOM), int(height * _ZOOM), _DPI)
        figure.draw(_TwoRenderers(vector, raster))
        vector.finalize()
    # One font family is quicker to look up than two, so the reader's fallback is added afterwards.
    text = re.sub(r"(<text style=\"[^\"]*')", r"\1, Verdana, sans-serif", svg.getvalue())
    return Picture(text, np.asarray(raster.buffer_rgba()), width)


class _TwoRenderers(RendererBase):
    """Passes paths, markers and text on to both. matplotlib reduces all else but images to those."""

    def __init__(self, vector: RendererSVG, raster: RendererAgg) -> None:
        super().__init__()
        self._vector, self._raster, self._zoom = vector, raster, Affine2D().scale(_ZOOM)

    def get_canvas_width_height(self) -> tuple[float, float]:
        return self._vector.get_canvas_width_height()

    def get_text_width_height_descent(self, s: str, prop: Any, ismath: Any) -> tuple[float, float, float]:
        width, height, descent = self._raster.get_text_width_height_descent(s, prop, ismath)
        return width / _ZOOM, height / _ZOOM, descent / _ZOOM

    def draw_path(
        self, gc: GraphicsContextBase, path: Path, transform: Transform, rgbFace: Any = None
    ) -> None:
        self._vector.draw_path(gc, path, transform, rgbFace)
        self._raster.draw_path(self._zoomed(gc), path, transform + self._zoom, rgbFace)

    def draw_markers(
        self,
        gc: GraphicsContextBase,
        marker_path: Path,
        marker_trans: Transform,
        path: Path,
        trans: Transform,
        rgbFace: Any = None,
    ) -> None:
        self._vector.draw_markers(gc, marker_path, marker_trans, path, trans, rgbFace)
        self._raster.draw_markers(
            self._zoomed(gc), marker_path, marker_trans + self._zoom, path, trans + self._zoom, rgbFace
        )

    def draw_text(self, gc: GraphicsContextBase, x: float, y: float, *text: Any, **options: Any) -> None:
        self._vector.draw_text(gc, x, y, *text, **options)
        self._raster.draw_text(self._zoomed(gc), x * _ZOOM, y * _ZOOM, *text, **options)

    def _zoomed(self, gc: GraphicsContextBase) -> GraphicsContextBase:
        """Widths of lines are in points already. Only the clipping needs converting to pixels."""
        zoomed = GraphicsContextBase()
        zoomed.copy_properties(gc)
        if (box := gc.get_clip_rectangle()) is not None:
            zoomed.set_clip_rectangle(box.transformed(self._zoom))
        return zoomed
