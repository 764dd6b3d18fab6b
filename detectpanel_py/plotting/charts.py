"""The plot specification: tables and texts that matplotlib draws here, and ggplot2 in r_compat/R/plots.R."""

from collections.abc import Callable
from typing import Any, NamedTuple, TypeVar

import pandas as pd

from .canvas import AS_CHART

Target = TypeVar("Target")


class Chart(NamedTuple):
    """A plot's content, independent of the library that draws it.

    `texts`, and any column named "label", are escaped as by `style.format_label`.

    Attributes:
        chart_type: Selects the R function that draws the chart.
        data: The main table. It has the columns of detectPanel's ggplot, to which R users add layers.
        texts: Titles and legend texts. R reads them by key.
        details: Further tables and numbers. R reads them by key.
    """

    chart_type: str
    data: pd.DataFrame
    texts: dict[str, str]
    details: dict[str, Any]


def draw_or_return_chart(chart: Chart, draw: Callable[[Chart, Target], Any], target: Target) -> Any:
    """Return `draw(chart, target)`, or `chart` itself if `target` is `AS_CHART`."""
    return chart if target is AS_CHART else draw(chart, target)
