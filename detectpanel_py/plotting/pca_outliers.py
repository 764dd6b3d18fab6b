"""`plot_pca_outliers`: the samples of an outlier table in its first two principal components."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from ..data.labels import categorize_values
from ..errors import InputError
from ..types import Label
from .axes import LegendEntry, add_legend_below, allocate_color, finish_axes
from .canvas import resolve_canvas
from .inputs import require_columns
from .point_labels import draw_point_labels, lay_out_point_labels
from .style import FIGURE_WIDTH, LIGHT_GREY, NEAR_BLACK, format_label, get_point_symbol

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MAX_NAMED_SAMPLES = 10
_MAX_GROUPS = 24
_LEGEND_COLUMNS = 3


def plot_pca_outliers(outliers: pd.DataFrame, *, ax: Axes | None = None) -> Axes:
    """Plot the first two components of `flag_pca_outliers` by group, and circle and name flagged samples.

    A sample can be flagged for a later component, and look ordinary in these two.

    Args:
        outliers: The table from `flag_pca_outliers`.
        ax: The axes to draw on. By default a new figure is made.

    Returns:
        The matplotlib axes.

    Examples:
        >>> ax = dp.plot_pca_outliers(dp.flag_pca_outliers(expression, metadata["group"], threshold=4))
    """
    required_columns = ["sample", "flagged", "PC1", "PC2"]
    require_columns(outliers, required_columns, argument="outliers", producer="flag_pca_outliers")
    codes, groups = categorize_values(outliers.get("group", np.full(len(outliers), np.nan)))
    if len(groups) > _MAX_GROUPS:
        raise InputError(
            f"There are {len(groups)} groups, and the plot can show {_MAX_GROUPS}.", "Merge some groups."
        )
    x = outliers["PC1"].to_numpy(float)
    y = outliers["PC2"].to_numpy(float)
    is_flagged = outliers["flagged"].to_numpy(bool)

    ax = resolve_canvas(ax)(FIGURE_WIDTH, 4.2 + 0.2 * (len(groups) // _LEGEND_COLUMNS))
    entries = _scatter_by_group(ax, x, y, codes, groups)
    if is_flagged.any():
        names = outliers["sample"].to_numpy()
        entries.append(_mark_outliers(ax, names[is_flagged], x[is_flagged], y[is_flagged]))
    is_legend_needed = bool(groups) or is_flagged.any()
    add_legend_below(
        ax,
        entries,
        only_if_overlaid=not is_legend_needed,
        ncols=_LEGEND_COLUMNS,
        columnspacing=0.8,
        handletextpad=0.2,
    )
    xlabel = _format_component_label(outliers, 1)
    ylabel = _format_component_label(outliers, 2)
    return finish_axes(ax, "Principal components", xlabel, ylabel)


def _scatter_by_group(
    ax: Axes, x: np.ndarray, y: np.ndarray, codes: np.ndarray, groups: list[Label]
) -> list[LegendEntry]:
    """Draw the groups in order of their names, then the samples without a group. Return their entries."""
    ordered_codes = sorted(np.unique(codes[codes >= 0]), key=lambda code: str(groups[code]))
    ordered_codes += list(np.unique(codes[codes < 0]))
    ungrouped_text = "No group" if groups else "Samples"
    entries = []
    for index, code in enumerate(ordered_codes):
        legend_text = format_label(groups[code], 16, 2) if code >= 0 else ungrouped_text
        color = LIGHT_GREY if code < 0 and groups else allocate_color(ax)
        mask = codes == code
        symbol = get_point_symbol(index)
        (points,) = ax.plot(x[mask], y[mask], symbol, color=color, markersize=5, markeredgewidth=0, alpha=0.8)
        entries.append((points, legend_text))
    return entries


def _mark_outliers(ax: Axes, names: np.ndarray, x: np.ndarray, y: np.ndarray) -> LegendEntry:
    """Circle the points, name the first few, and return their legend entry."""
    (rings,) = ax.plot(x, y, "o", color=NEAR_BLACK, markerfacecolor="none", markersize=10)
    named_points = list(zip(names, x, y, strict=True))[:_MAX_NAMED_SAMPLES]
    draw_point_labels(ax, lay_out_point_labels(named_points, ax.get_xlim(), ax.get_ylim()))
    return rings, f"Flagged ({len(names)})"


def _format_component_label(outliers: pd.DataFrame, number: int) -> str:
    """Return "PC1" or "PC2", with the explained variance if the table still has that attribute."""
    percentages = outliers.attrs.get("percent_variance", ())
    if len(percentages) < number:
        return f"PC{number}"
    return f"PC{number} ({percentages[number - 1]:.1f}% of variance)"
