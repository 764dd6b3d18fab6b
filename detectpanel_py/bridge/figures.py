"""Plots for R: the tables of a chart, which ggplot2 draws, or else the pixels of a matplotlib figure."""

from typing import Any

import numpy as np
import pandas as pd

from ..plotting import style
from ..plotting.charts import Chart

_DOTS_PER_INCH = 300  # the default of ggsave


def build_chart_data(plot: Any) -> dict[str, Any]:
    """Return what r_compat/R/plots.R needs to draw a `Chart`, or one or more matplotlib axes."""
    if not isinstance(plot, Chart):
        return {"type": "image", "pixels": _render_pixels(np.ravel(plot)[0].figure)}
    parts = {"data": plot.data, **plot.details}
    return {
        "type": plot.chart_type,
        "texts": {name: style.to_plain_text(text) for name, text in plot.texts.items()},
        "colours": style.LINE_COLORS,
        "greys": {"dark": style.NEAR_BLACK, "medium": style.GREY, "light": style.LIGHT_GREY},
        **{name: _unescape_labels(part) for name, part in parts.items()},
    }


def _unescape_labels(part: Any) -> Any:
    """Return a table with its `label` column as plain text. Anything else is returned unchanged."""
    if not isinstance(part, pd.DataFrame) or "label" not in part:
        return part
    return part.assign(label=part["label"].map(style.to_plain_text).astype(object))


def _render_pixels(figure: Any) -> np.ndarray:
    """Close a figure, and return its pixels as a width x height array of RGBA integers."""
    from matplotlib import pyplot
    from matplotlib.backends.backend_agg import FigureCanvasAgg

    pyplot.close(figure)
    figure.set_dpi(_DOTS_PER_INCH)
    figure.patch.set_alpha(1)  # R reads one transparent pixel value as NA.
    canvas = FigureCanvasAgg(figure)
    canvas.draw()
    return np.asarray(canvas.buffer_rgba()).view(np.int32)[:, :, 0].T
