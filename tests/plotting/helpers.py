"""Ways to read what a plot shows."""

import io
import re
import warnings
from xml.etree import ElementTree

import matplotlib
import numpy as np


def render_figure_text(ax):
    """Return the figure's rendered text without white space. Text parsed as mathtext loses its "$"."""
    buffer = io.BytesIO()
    with matplotlib.rc_context({"svg.fonttype": "none"}), warnings.catch_warnings():
        warnings.simplefilter("error")
        warnings.filterwarnings("ignore", "Glyph")
        ax.figure.savefig(buffer, format="svg")
    elements = ElementTree.fromstring(buffer.getvalue()).iterfind(".//{*}text")
    text = "".join("".join(element.itertext()) for element in elements)
    return re.sub(r"\s", "", text)


def compute_area(line):
    """Return the area under a matplotlib line."""
    return np.trapezoid(line.get_ydata(), line.get_xdata())


def get_texts(artists):
    return [artist.get_text() for artist in artists]
