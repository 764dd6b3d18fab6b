import pandas as pd

import detectpanel_py as dp
from detectpanel_py.plotting.style import format_label
from tests.plotting.helpers import render_figure_text
from tests.report.fixtures import AWKWARD_MARKERS


def test_format_label_breaks_a_lineage_between_ranks():
    assert (
        format_label("k__Bacteria|p__Firmicutes|s__P micra", 26) == "k__Bacteria|p__Firmicutes|\ns__P micra"
    )


def test_format_label_keeps_the_end_of_a_long_name():
    lines = format_label("x" * 500 + "end", 20).split("\n")
    assert lines == ["x" * 19 + "…", "x" * 20, "x" * 20, "end"]


def test_format_label_keeps_marker_names_from_being_parsed_as_mathtext(awkward_fit, awkward_expression):
    expression, metadata = awkward_expression
    fold_changes = pd.DataFrame({"feature": ["_a$b^$"], "log2FoldChange": 2.0, "padj": 0.001})
    axes = [
        dp.plot(awkward_fit, "feature_frequency"),
        dp.plot_marker_roc(expression, metadata["group"], AWKWARD_MARKERS),
        dp.plot_marker_expression(expression, metadata, AWKWARD_MARKERS, "site")[0],
        dp.plot_panel_heatmap(expression, AWKWARD_MARKERS, metadata, ["site", "age"]),
        dp.plot_volcano(fold_changes),
    ]
    for ax in axes:
        assert "_a$b^$" in render_figure_text(ax)


def test_format_label_keeps_group_names_from_being_parsed_as_mathtext(awkward_expression):
    expression, metadata = awkward_expression
    ax = dp.plot_pca_outliers(dp.flag_pca_outliers(expression, metadata["site"]))
    assert "_$north$" in render_figure_text(ax)
