"""The detection rates of a panel's markers, by class and by level of a technical variable."""

from typing import NamedTuple, Self

import numpy as np
import pandas as pd

from ..data.display_names import format_feature_label
from ..diagnostics.marker_detection import ALL_SAMPLES, find_detection_gaps
from ..discovery.results import Discovery
from ..validation.results import Validation
from .axes import add_exclusive_rows, finish_axes
from .canvas import Axes, Canvas
from .style import SMALL_FONT_SIZE, WIDE_FIGURE_WIDTH, format_label

_MAX_ROWS = 30
_MAX_LEVELS = 8
_MAX_RATE_FOR_WHITE_TEXT = 0.35
_MAX_LEVEL_LINE_LENGTH = 64  # Characters, shared among the columns.


class MarkerDetection(NamedTuple):
    """A result's `marker_detection`, with the markers under their display names."""

    table: pd.DataFrame

    @classmethod
    def from_result(cls, result: Discovery | Validation) -> Self | None:
        """Return the rates of `result`, or None if every marker is always detected or none were stored."""
        table = result.marker_detection
        if table is None or not len(table):
            return None
        names = result.final_model.marker_names if isinstance(result, Discovery) else result.marker_names
        return cls(table.assign(marker=[format_feature_label(marker, names) for marker in table["marker"]]))

    @property
    def by_class(self) -> pd.DataFrame:
        """The rows of all samples of a class."""
        return self.table[self.table["variable"] == ALL_SAMPLES]

    def list_variables(self) -> list[str]:
        """Return the technical variables. Those with a gap in detection come first, the largest one first."""
        variables = [*find_detection_gaps(self.table)["variable"], *self.table["variable"]]
        return [variable for variable in dict.fromkeys(variables) if variable != ALL_SAMPLES]

    def list_incomplete_markers(self) -> list[str]:
        """Return the markers that are undetected in some sample, in the order of the panel."""
        return self.by_class["marker"][self.by_class["detection_rate"] < 1].unique().tolist()


def _select_lowest(table: pd.DataFrame, column: str, max_count: int) -> pd.DataFrame:
    """Return the rows of the `max_count` values of `column` that have the lowest detection rates."""
    totals = table.groupby(column, sort=False)[["n_detected", "n"]].sum()
    return table[table[column].isin((totals["n_detected"] / totals["n"]).nsmallest(max_count).index)]


def _describe_selection(shown: pd.Series, available: pd.Series, noun: str) -> str:
    """Return a title line if `shown` has fewer distinct values than `available`, or else ""."""
    if shown.nunique() == available.nunique():
        return ""
    return f"\n(the {shown.nunique()} of {available.nunique()} {noun} with the lowest rates)"


def _draw_cell(ax: Axes, column: int, row: int, detected_count: int, sample_count: int) -> None:
    from matplotlib import colormaps
    from matplotlib.patches import Rectangle

    rate = detected_count / sample_count
    color = colormaps["Purples"](0.1 + 0.85 * (1 - rate))
    ax.add_patch(
        Rectangle((column - 0.5, row - 0.5), 1, 1, facecolor=color, edgecolor="white", linewidth=1.5)
    )
    text_color = "white" if rate < _MAX_RATE_FOR_WHITE_TEXT else "black"
    text = f"{detected_count}/{sample_count}"
    ax.text(column, row, text, ha="center", va="center", color=text_color, fontsize=SMALL_FONT_SIZE)


def draw_detection(detection: MarkerDetection, variable: str | None, canvas: Canvas) -> Axes:
    """Draw a cell for each class and each level of `variable`, under a heading for each marker.

    The first column has all samples. Markers that are always detected are omitted.
    """
    classes = detection.by_class["class"].unique().tolist()
    incomplete = detection.by_class[detection.by_class["marker"].isin(detection.list_incomplete_markers())]
    totals = _select_lowest(incomplete, "marker", max(_MAX_ROWS // (len(classes) + 1), 1))
    markers = totals["marker"].unique().tolist()
    by_level = detection.table[
        (detection.table["variable"] == variable) & detection.table["marker"].isin(markers)
    ]
    shown_levels = _select_lowest(by_level, "level", _MAX_LEVELS)
    levels = shown_levels["level"].unique().tolist()

    grouping = "" if variable is None else f" by {format_label(variable, 40, 1)}"
    title = f"Marker detection{grouping}"
    title += _describe_selection(totals["marker"], incomplete["marker"], "markers")
    title += _describe_selection(shown_levels["level"], by_level["level"], "levels")
    row_names = [name for _ in markers for name in ("", *classes)]
    extra_height = 0.3 + 0.17 * title.count("\n")
    ax = add_exclusive_rows(canvas, row_names, extra_height, WIDE_FIGURE_WIDTH, label_length=18)
    heading_rows = {marker: index * (len(classes) + 1) for index, marker in enumerate(markers)}
    for marker, row in heading_rows.items():
        ax.text(
            -0.48,
            row + 0.4,
            format_label(marker, 56, 1),
            va="bottom",
            weight="bold",
            fontsize=SMALL_FONT_SIZE,
        )
    for cell in pd.concat([totals, shown_levels]).to_dict("records"):
        column = 0 if cell["variable"] == ALL_SAMPLES else 1 + levels.index(cell["level"])
        row = heading_rows[cell["marker"]] + 1 + classes.index(cell["class"])
        _draw_cell(ax, column, row, cell["n_detected"], cell["n"])

    column_names = ["All samples", *levels]
    line_length = _MAX_LEVEL_LINE_LENGTH // len(column_names)
    ax.set_xticks(np.arange(len(column_names)), [format_label(name, line_length) for name in column_names])
    ax.set(xlim=(-0.5, len(column_names) - 0.5), ylim=(len(row_names) - 0.5, -0.5))
    ax.tick_params(length=0)
    ax.spines[:].set_visible(False)
    return finish_axes(ax, title, "Samples in which the marker was detected / all samples")
