"""Plots of how a panel was selected: filters, searched panels and selection frequencies."""

from collections.abc import Collection
from functools import partial
from typing import Any, Literal

import numpy as np

from ..data.display_names import format_panel_label
from ..discovery.provenance import describe_active_filters
from ..discovery.results import Nested
from ..selection.search_tables import Search, format_panel_name
from .axes import (
    ROW_LABEL_LENGTH,
    add_legend,
    add_legend_below,
    add_rows,
    allocate_color,
    finish_axes,
    has_earlier_result,
)
from .canvas import Axes, Canvas
from .charts import Chart, draw_or_return_chart
from .style import (
    GREY,
    LIGHT_GREY,
    NO_MARKER_TEXT,
    SMALL_FONT_SIZE,
    WIDE_FIGURE_WIDTH,
    format_assay_note,
    format_label,
    format_truncation_note,
)

_MAX_FEATURE_ROWS = 20
_MAX_PANEL_ROWS = 15
# Keyword arguments of `add_rows`.
_FEATURE_ROW_LAYOUT: dict[str, Any] = {"label_length": ROW_LABEL_LENGTH}
_PANEL_ROW_LAYOUT: dict[str, Any] = {"label_length": 48, "width": WIDE_FIGURE_WIDTH}
_NOT_FINAL_STATUS = "Other"


def _draw_frequencies(
    canvas: Canvas,
    nested: Nested,
    item_column: Literal["feature", "panel"],
    final_names: Collection[str],
    max_rows: int,
    layout: dict[str, Any],
) -> Axes:
    """Draw how often each feature or panel was selected, with `final_names` highlighted."""
    table = nested[f"{item_column}_frequency"]
    top_rows = table.head(max_rows)
    names = [format_panel_label(name, nested.marker_names) or "(no marker)" for name in top_rows[item_column]]
    is_final = top_rows[item_column].isin(final_names)
    status = np.where(is_final, "Final panel", _NOT_FINAL_STATUS) if is_final.any() else "Selected"
    # A ggplot does not grow with its labels, so the chart's labels have at most two lines.
    labels = [format_label(name, layout["label_length"], max_lines=2) for name in names]
    truncation_note = format_truncation_note(len(top_rows), len(table))
    chart = Chart(
        chart_type="frequency",
        data=top_rows.assign(label=labels, status=status),
        texts={
            "title": f"{item_column.capitalize()} selection frequency{truncation_note}",
            "frequency_label": "Proportion of outer splits",
            "empty": NO_MARKER_TEXT,
        },
        details={"item_column": item_column},
    )
    return draw_or_return_chart(chart, partial(_draw_frequency_chart, names=names, layout=layout), canvas)


def _draw_frequency_chart(chart: Chart, canvas: Canvas, *, names: list[str], layout: dict[str, Any]) -> Axes:
    statuses = chart.data["status"]
    ax, positions = add_rows(canvas, names, extra_height=0.45, **layout)
    color = allocate_color(ax)
    colors_with_alpha = [(color, 0.3 if status == _NOT_FINAL_STATUS else 1) for status in statuses]
    bars = ax.barh(positions, chart.data["frequency"], height=0.7, color=colors_with_alpha)
    bar_by_status = dict(zip(statuses, bars, strict=True))
    entries = [(bar_by_status[status], status) for status in sorted(bar_by_status)]
    add_legend_below(ax, entries, only_if_overlaid=len(entries) < 2, ncols=2)
    ax.set_xlim(0, 1)
    return finish_axes(ax, chart.texts["title"], chart.texts["frequency_label"])


def draw_feature_frequency(nested: Nested, final_panel: list[str] | None, canvas: Canvas) -> Axes:
    """Draw the proportion of outer splits that selected each feature."""
    final_names = final_panel or []
    return _draw_frequencies(canvas, nested, "feature", final_names, _MAX_FEATURE_ROWS, _FEATURE_ROW_LAYOUT)


def draw_panel_frequency(nested: Nested, final_panel: list[str] | None, canvas: Canvas) -> Axes:
    """Draw the proportion of outer splits that selected each panel."""
    final_names = [] if final_panel is None else [format_panel_name(final_panel)]
    return _draw_frequencies(canvas, nested, "panel", final_names, _MAX_PANEL_ROWS, _PANEL_ROW_LAYOUT)


def draw_searched_panels(search: Search, canvas: Canvas) -> Axes:
    """Draw the inner cross-validation AUC of the best panels of an exhaustive search."""
    best_panels = search.results.nlargest(_MAX_PANEL_ROWS, "mean_CV_AUC")
    ax, positions = add_rows(canvas, best_panels["panel"], extra_height=0.3, **_PANEL_ROW_LAYOUT)
    ax.locator_params(axis="x", nbins=4)
    (points,) = ax.plot(best_panels["mean_CV_AUC"], positions, "o", color=allocate_color(ax))
    add_legend(ax, [(points, "Search")], only_if_overlaid=True)
    title = "Searched panels" + format_truncation_note(len(best_panels), len(search.results))
    return finish_axes(ax, title, "Mean AUC over the inner splits\n(not a validation)")


def draw_filter_counts(nested: Nested, assay_name: str, canvas: Canvas) -> Axes:
    """Draw the number of features that each filter removes alone, and that all remove together."""
    passed_counts = nested.filter_counts
    descriptions = describe_active_filters(nested) | {"all": "all filters together"}
    # Splits x filters.
    removed_counts = passed_counts[["features"]].to_numpy() - passed_counts[list(descriptions)].to_numpy()
    medians = np.median(removed_counts, axis=0)
    maxima = removed_counts.max(axis=0)
    feature_count = int(passed_counts["features"].max())

    ax, positions = add_rows(canvas, descriptions.values(), extra_height=0.5)
    colors = [LIGHT_GREY] * (len(descriptions) - 1) + [allocate_color(ax)]
    bars = ax.barh(positions, medians, height=0.65, color=colors)
    add_legend(ax, [(bars[-1], f"of {feature_count:,} features")], only_if_overlaid=True, loc="upper right")
    last_tick = feature_count
    if has_earlier_result(ax):
        last_tick = max([feature_count, *map(int, ax.get_xticks())])
    ax.hlines(positions, removed_counts.min(axis=0), maxima, color=GREY, linewidth=1.2)
    for position, median, maximum in zip(positions, medians, maxima, strict=True):
        ax.annotate(
            f"{median:,.0f}",
            xy=(maximum, position),
            xytext=(4, 0),
            textcoords="offset points",
            va="center",
            fontsize=SMALL_FONT_SIZE,
        )
    ax.set_xlim(0, 1.25 * max(last_tick, 1))
    ax.set_xticks([0, last_tick], ["0", f"{last_tick:,}"])
    xlabel = "Features removed\n(median and range over the outer splits)"
    return finish_axes(ax, "Features removed by each filter" + format_assay_note(assay_name), xlabel)
