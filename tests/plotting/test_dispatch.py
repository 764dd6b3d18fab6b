from typing import get_args

import numpy as np
import pandas as pd
import pytest
from matplotlib import pyplot

import detectpanel_py as dp
from detectpanel_py.plotting.dispatch import get_drawings
from detectpanel_py.types import PlotType
from tests.plotting.helpers import compute_area, render_figure_text


def get_bar_widths(ax):
    return [bar.get_width() for bar in ax.patches]


@pytest.mark.filterwarnings("ignore:Glyph")
@pytest.mark.parametrize(
    "name", ["fit", "empty", "model", "search", "external", "studies", "cohorts", "permutation", "design"]
)
def test_plot_draws_every_type_within_its_figure(plottable_results, name):
    result = plottable_results[name]
    for plot_type in get_drawings(result):
        ax = dp.plot(result, plot_type)
        assert render_figure_text(ax)
        ax.figure.draw_without_rendering()
        extent = ax.figure.get_tightbbox()
        frame = ax.figure.bbox_inches.padded(0.01)
        assert frame.contains(*extent.min), plot_type
        assert frame.contains(*extent.max), plot_type


def test_get_drawings_offers_only_declared_plot_types(plottable_results):
    for result in plottable_results.values():
        assert set(get_drawings(result)) <= set(get_args(PlotType))


def test_plot_uses_the_callers_axes_and_creates_no_figure(awkward_fit):
    plot_types = list(get_drawings(awkward_fit))
    figure, axes = pyplot.subplots(1, len(plot_types))
    for plot_type, ax in zip(plot_types, axes, strict=True):
        assert dp.plot(awkward_fit, plot_type, ax) is ax
    assert pyplot.get_fignums() == [figure.number]


def test_plot_roc_has_the_reported_area(awkward_fit, awkward_results):
    nested_curve = dp.plot(awkward_fit).lines[0]
    assert compute_area(nested_curve) == pytest.approx(awkward_fit.nested.performance["AUC"][0])
    temporal_curve = dp.plot(awkward_results.temporal).lines[0]
    assert compute_area(temporal_curve) == pytest.approx(awkward_results.temporal.performance["AUC"][0])
    study_curves = dp.plot(awkward_results.studies, "roc").lines[:3]
    study_aucs = awkward_results.studies.per_study["AUC"].tolist()
    assert [compute_area(curve) for curve in study_curves] == pytest.approx(study_aucs)


def test_plot_forest_shows_each_study_and_the_pooled_estimate(awkward_results):
    studies = awkward_results.studies
    expected = pd.concat([studies.per_study, studies.pooled])
    lines = dp.plot(studies).lines
    intervals = [line.get_xdata() for line in lines[0:8:2]]
    estimates = [line.get_xdata()[0] for line in lines[1:8:2]]
    assert np.allclose(intervals, expected[["AUC_low", "AUC_high"]])
    assert np.allclose(estimates, expected["AUC"])


@pytest.mark.parametrize("plot_type", ["feature_frequency", "panel_frequency"])
def test_plot_frequency_shows_the_table_values(awkward_fit, plot_type):
    expected = awkward_fit.nested[plot_type]["frequency"].tolist()
    assert get_bar_widths(dp.plot(awkward_fit, plot_type)) == expected


def test_plot_filters_shows_the_median_number_of_removed_features(run_awkward_discovery):
    nested = run_awkward_discovery(min_mean=600).nested
    expected_count = (30 - nested.filter_counts["min_mean"]).median()
    assert expected_count > 0
    bar_widths = get_bar_widths(dp.plot(nested, "filters"))
    assert bar_widths[0] == expected_count
    assert bar_widths[-1] == expected_count


def test_plot_panel_size_shows_the_size_table(run_awkward_discovery):
    fit = run_awkward_discovery(panel_size=[1, 2], outer_repeats=1)
    line = dp.plot(fit, "panel_size").lines[0]
    assert list(line.get_ydata()) == fit.nested.size_table["AUC"].tolist()


def test_plot_null_counts_every_permutation(awkward_results):
    assert sum(bar.get_height() for bar in dp.plot(awkward_results.permutation).patches) == 20


def test_plot_decision_curve_names_the_requested_prevalence(awkward_results):
    assert "prevalence of 10%" in dp.plot(awkward_results.external, "decision_curve").get_ylabel()


def test_plot_marks_training_samples_as_no_validation(training_set_validation):
    assert "NOT A VALIDATION" in dp.plot(training_set_validation).get_title()


def test_plot_lists_the_available_types_for_an_unavailable_one(awkward_fit, awkward_results):
    with pytest.raises(dp.InputError, match=r"several sizes.*'roc'.*'feature_frequency'"):
        dp.plot(awkward_fit, "panel_size")
    with pytest.raises(dp.InputError, match="types are 'null'"):
        dp.plot(awkward_results.permutation, "roc")


def test_plot_refuses_an_object_without_plots():
    with pytest.raises(dp.InputError, match="dict has no plot"):
        dp.plot({})


def test_plot_refuses_a_figure_as_axes(awkward_fit):
    with pytest.raises(dp.InputError, match="`ax` is of type Figure"):
        dp.plot(awkward_fit, ax=pyplot.figure())
