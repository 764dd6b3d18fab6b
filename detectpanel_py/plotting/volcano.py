"""`plot_volcano`: the fold changes and adjusted p-values of a differential expression table."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from ..config.validators import validate_integer, validate_number
from ..errors import InputError
from .axes import add_legend_below, allocate_color, finish_axes
from .canvas import Canvas, resolve_canvas
from .charts import Chart, draw_or_return_chart
from .inputs import require_columns
from .point_labels import draw_point_labels, lay_out_point_labels
from .style import FIGURE_WIDTH, LIGHT_GREY, REFERENCE_LINE_STYLE

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MAX_LABELS = 100
_MAX_VECTOR_POINTS = 2000  # A larger group is rasterised, which keeps vector files small.
_SYMBOLS = {"NS": "o", "Down": "v", "Up": "^"}  # By direction of change; "NS" is not significant.


def plot_volcano(
    results: pd.DataFrame,
    feature_col: str = "feature",
    lfc_col: str = "log2FoldChange",
    padj_col: str = "padj",
    padj_cut: float = 0.05,
    lfc_cut: float = 1,
    *,
    n_labels: int = 5,
    ax: Axes | None = None,
) -> Axes:
    """Plot fold change against adjusted p-value, and name up to `n_labels` of the most significant changes.

    A p-value of zero is drawn at the smallest positive one, and a missing one is not drawn.

    Args:
        results: A table of differential expression, such as the `results` of `run_deseq2`.
        feature_col: The column of feature names.
        lfc_col: The column of log2 fold changes.
        padj_col: The column of adjusted p-values.
        padj_cut: The adjusted p-value below which a feature is highlighted.
        lfc_cut: The absolute log2 fold change above which a feature is highlighted.
        n_labels: The maximum number of features to name.
        ax: The axes to draw on. By default a new figure is made.

    Returns:
        The matplotlib axes.

    Examples:
        >>> import pandas as pd
        >>> table = pd.DataFrame({"feature": ["A", "B"], "log2FoldChange": [2.5, 0.1], "padj": [0.001, 0.8]})
        >>> dp.plot_volcano(table).get_xlabel()
        'log2 fold change'
    """
    if isinstance(results, pd.DataFrame) and feature_col not in results and results.index.name == feature_col:
        results = results.reset_index()
    require_columns(results, [feature_col, lfc_col, padj_col], argument="results", producer="run_deseq2")
    padj_cut = validate_number("padj_cut", padj_cut, 1e-300, 1)
    lfc_cut = validate_number("lfc_cut", lfc_cut, 0)
    n_labels = validate_integer("n_labels", n_labels, 0, _MAX_LABELS)
    try:
        log_fold_change = pd.to_numeric(results[lfc_col]).to_numpy(float, na_value=np.nan)
        padj = pd.to_numeric(results[padj_col]).to_numpy(float, na_value=np.nan)
    except (TypeError, ValueError) as error:
        raise InputError(f"Columns {lfc_col!r} and {padj_col!r} must hold numbers: {error}.") from None
    is_significant = (padj < padj_cut) & (np.abs(log_fold_change) > lfc_cut)
    table = _build_volcano_table(results[feature_col].to_numpy(), log_fold_change, padj, is_significant)
    chart = _build_volcano_chart(table, lfc_cut, -np.log10(padj_cut), n_labels)
    return draw_or_return_chart(chart, _draw_volcano_chart, resolve_canvas(ax))


def _build_volcano_table(
    features: np.ndarray, log_fold_change: np.ndarray, padj: np.ndarray, is_significant: np.ndarray
) -> pd.DataFrame:
    """Return the table of detectPanel's volcano plot, without the features that have no position."""
    positive_padj = padj[padj > 0]
    min_padj = positive_padj.min() if len(positive_padj) else np.finfo(float).tiny
    plotted_padj = np.maximum(padj, min_padj)
    direction = np.where(log_fold_change > 0, "Up", "Down")
    table = pd.DataFrame(
        {
            "feature": features,
            "log2FoldChange": log_fold_change,
            "padj": padj,
            "padj_plot": plotted_padj,
            "neg_log10_padj": -np.log10(plotted_padj),
            "change": np.where(is_significant, direction, "NS"),
        }
    )
    return table[np.isfinite(log_fold_change) & np.isfinite(padj)].reset_index(drop=True)


def _build_volcano_chart(
    table: pd.DataFrame, x_threshold: float, y_threshold: float, max_labels: int
) -> Chart:
    x = np.append(table["log2FoldChange"], [-x_threshold, x_threshold])
    y = np.append(table["neg_log10_padj"], y_threshold)
    top_rows = table[table["change"] != "NS"].sort_values("padj", kind="stable").head(max_labels)
    points = top_rows[["feature", "log2FoldChange", "neg_log10_padj"]].itertuples(index=False)
    labels = lay_out_point_labels(points, (x.min(), x.max()), (y.min(), y.max()))
    return Chart(
        chart_type="volcano",
        data=table,
        texts={change: f"{change} ({(table['change'] == change).sum():,})" for change in _SYMBOLS},
        details={"names": labels, "x_threshold": x_threshold, "y_threshold": y_threshold},
    )


def _draw_volcano_chart(chart: Chart, canvas: Canvas) -> Axes:
    ax = canvas(FIGURE_WIDTH, 4.4)
    entries = []
    for change, symbol in _SYMBOLS.items():
        rows = chart.data[chart.data["change"] == change]
        (points,) = ax.plot(
            rows["log2FoldChange"],
            rows["neg_log10_padj"],
            symbol,
            color=LIGHT_GREY if change == "NS" else allocate_color(ax),
            markersize=4,
            markeredgewidth=0,
            alpha=0.8,
            rasterized=len(rows) > _MAX_VECTOR_POINTS,
        )
        entries.append((points, chart.texts[change]))
    ax.axhline(chart.details["y_threshold"], **REFERENCE_LINE_STYLE)
    ax.axvline(-chart.details["x_threshold"], **REFERENCE_LINE_STYLE)
    ax.axvline(chart.details["x_threshold"], **REFERENCE_LINE_STYLE)
    draw_point_labels(ax, chart.details["names"])
    add_legend_below(ax, entries, ncols=3, columnspacing=0.8, handletextpad=0.2, markerscale=1.5)
    return finish_axes(ax, "", "log2 fold change", "−log10 adjusted p-value")
