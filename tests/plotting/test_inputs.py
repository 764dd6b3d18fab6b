"""The arguments of the stand-alone plot functions."""

import inspect

import anndata
import pytest

import detectpanel_py as dp
from tests.plotting.helpers import compute_area


@pytest.fixture(scope="module")
def adata(awkward_expression):
    expression, metadata = awkward_expression
    return anndata.AnnData(obs=metadata, var=expression[[]], layers={"log": expression.T.to_numpy()})


@pytest.mark.parametrize(
    ("function_name", "expected_names"),
    [
        ("plot_marker_expression", ["expression", "metadata", "features", "outcome", "sample_id"]),
        ("plot_marker_roc", ["expression", "outcome", "features", "positive"]),
        ("plot_panel_heatmap", ["expression", "features", "metadata", "annotation_cols", "scale"]),
        ("plot_volcano", ["results", "feature_col", "lfc_col", "padj_col", "padj_cut", "lfc_cut"]),
        ("export_results", ["x", "path", "save_model"]),
    ],
)
def test_positional_parameters_match_detectpanel(function_name, expected_names):
    parameters = inspect.signature(getattr(dp, function_name)).parameters.values()
    names = [parameter.name for parameter in parameters if parameter.kind != parameter.KEYWORD_ONLY]
    assert names == expected_names


def test_plot_marker_expression_aligns_samples_by_id(awkward_expression, adata):
    expression, metadata = awkward_expression
    control_values = expression.loc["G5", metadata["group"] == "control"].tolist()
    plots = [
        dp.plot_marker_expression(expression, metadata[::-1], ["G5"], "group"),
        dp.plot_marker_expression(expression.T, metadata.reset_index(names="id"), "G5", "group", "id"),
        dp.plot_marker_expression(adata, features="G5", outcome="group", layer="log"),
    ]
    for (ax,) in plots:
        assert list(ax.lines[-1].get_ydata()) == control_values


def test_plot_marker_roc_agrees_for_anndata_and_a_reordered_series(awkward_expression, adata):
    expression, metadata = awkward_expression
    series_curve = dp.plot_marker_roc(expression, metadata["group"][::-1], "G5").lines[0]
    anndata_curve = dp.plot_marker_roc(adata, "group", "G5", layer="log").lines[0]
    assert compute_area(anndata_curve) == compute_area(series_curve)


def test_plot_panel_heatmap_reads_annotations_from_anndata(adata):
    ax = dp.plot_panel_heatmap(adata, ["G5", "G6"], annotation_cols="group", layer="log")
    assert len(ax.images) == 2


def test_load_feature_values_warns_of_an_unknown_feature(awkward_expression):
    expression, metadata = awkward_expression
    with pytest.warns(dp.PanelWarning, match="'g5'.*nearest: 'G5'"):
        axes = dp.plot_marker_expression(expression, metadata, ["G6", "g5"], "group")
    assert len(axes) == 1


@pytest.mark.parametrize("features", [["nothing"], []])
def test_load_feature_values_requires_a_known_feature(awkward_expression, features):
    expression, _ = awkward_expression
    with pytest.raises(dp.InputError, match="None of `features`"):
        dp.plot_panel_heatmap(expression, features)
