"""Plots as SVG or PDF files, rendered without pyplot and independently of the user's matplotlib style."""

import base64
import io
import threading
import warnings
from typing import TYPE_CHECKING, Any, NamedTuple, cast

from .canvas import Axes, Drawing

if TYPE_CHECKING:
    from matplotlib.figure import Figure

IMAGE_FORMATS = ("pdf", "svg")
_BITMAP_DPI = 200  # of rasterised points
_CSS_PIXELS_PER_INCH = 96
_RC_PARAMS: dict[str, Any] = {
    # Keep text as text, in both formats.
    "svg.fonttype": "none",
    "pdf.fonttype": 42,
    "svg.hashsalt": "detectpanel",  # Makes the element ids reproducible.
    "axes.titley": 1.0,  # Skips the slow automatic placement of titles.
}
_OMITTED_METADATA = {"svg": ("Date", "Creator", "Format", "Type"), "pdf": ("CreationDate",)}
_RC_PARAMS_LOCK = threading.Lock()  # matplotlib's rcParams are global to the process.


class Image(NamedTuple):
    """A rendered plot, with its `width` and `height` in CSS pixels."""

    content: bytes
    title: str
    width: int
    height: int

    @property
    def svg_data_uri(self) -> str:
        """The `src` that embeds an SVG image in a page."""
        return "data:image/svg+xml;base64," + base64.b64encode(self.content).decode()


def _create_detached_axes(width: float, height: float) -> Axes:
    """Return the axes of a new figure that pyplot does not track."""
    from matplotlib.backends.backend_svg import FigureCanvasSVG
    from matplotlib.figure import Figure

    return FigureCanvasSVG(Figure((width, height))).figure.subplots()


def _get_figure(ax: Axes) -> "Figure":
    return cast("Figure", ax.figure)  # `_create_detached_axes` makes no subfigures.


def _apply_tight_layout(ax: Axes) -> None:
    """Lay out the figure once. With a layout engine attached, `savefig` would draw it twice."""
    from matplotlib.layout_engine import TightLayoutEngine

    # The spines lie within the ticks, and measuring each one would compute the ticks again.
    for spine in ax.spines.values():
        spine.set_in_layout(False)
    aspect = ax.get_aspect()
    box_aspect = ax.get_box_aspect()
    # Compute the margins for free axes. Square axes then shrink within them.
    ax.set(aspect="auto", box_aspect=None)
    TightLayoutEngine(pad=0.4).execute(_get_figure(ax))
    ax.set(aspect=aspect, box_aspect=box_aspect)


def render_image(drawing: Drawing, image_format: str = "svg") -> Image:
    """Return `drawing` in one of `IMAGE_FORMATS`. Equal drawings give equal bytes."""
    from matplotlib import style

    buffer = io.BytesIO()
    with _RC_PARAMS_LOCK, style.context(["default", _RC_PARAMS]), warnings.catch_warnings():
        if image_format == "svg":
            warnings.filterwarnings("ignore", "Glyph .* missing")  # The browser's fonts draw the text.
        ax = drawing(_create_detached_axes)
        _apply_tight_layout(ax)
        figure = _get_figure(ax)
        metadata = dict.fromkeys(_OMITTED_METADATA[image_format])
        figure.savefig(buffer, format=image_format, dpi=_BITMAP_DPI, metadata=metadata)
    width, height = figure.get_size_inches() * _CSS_PIXELS_PER_INCH
    return Image(buffer.getvalue(), ax.get_title(), round(width), round(height))


def render_images(drawings: list[Drawing], image_format: str = "svg") -> dict[Drawing, Image]:
    """Return the image of each drawing."""
    return {drawing: render_image(drawing, image_format) for drawing in drawings}
