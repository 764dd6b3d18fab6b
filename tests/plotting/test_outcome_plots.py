"""Labels and colours of the plots that depend on the outcome type."""

from dataclasses import replace

import pytest

import detectpanel_py as dp
from detectpanel_py.plotting.dispatch import get_drawings
from detectpanel_py.plotting.images import render_image
from detectpanel_py.plotting.style import BLUE, ORANGE
from tests.outcomes import cohorts
from tests.plotting.helpers import get_texts


@pytest.fixture(scope="module")
def three_group_fit():
    return cohorts.run_discovery("survival", *cohorts.simulate_cohort(features=10), risk_groups=3)


@pytest.fixture(scope="module")
def repeated_class_fit():
    return cohorts.run_discovery("classes", *cohorts.simulate_cohort(features=10), outer_repeats=2)


def get_legend_colors(ax):
    legend = ax.get_legend()
    names = [text.partition(":")[0] for text in get_texts(legend.get_texts())]
    return {name: handle.get_color() for name, handle in zip(names, legend.legend_handles, strict=True)}


def test_kaplan_meier_runs_from_blue_for_low_risk_to_orange_for_high_risk(three_group_fit):
    colors = get_legend_colors(dp.plot(three_group_fit, "kaplan_meier"))
    assert (colors["Low risk"], colors["High risk"]) == (BLUE, ORANGE)


@pytest.mark.parametrize(
    ("column", "unit", "expected_label"),
    [
        ("time", None, "Follow-up time"),
        ("time", "years", "Follow-up time (years)"),
        ("os", None, "Follow-up time (column “os”)"),
    ],
)
def test_time_axis_names_the_unit_or_an_informative_column(three_group_fit, column, unit, expected_label):
    nested = three_group_fit.nested
    renamed = replace(nested, outcome=replace(nested.outcome, time=column, time_unit=unit))
    assert dp.plot(renamed, "horizons").get_xlabel() == expected_label


def test_confusion_matrix_shows_percentages_of_each_class(repeated_class_fit):
    ax = dp.plot(repeated_class_fit, "confusion")
    held_out = repeated_class_fit.nested.held_out
    breast_sensitivity = (held_out["predicted"][held_out["observed"] == "breast"] == "breast").mean()
    assert get_texts(ax.texts)[0] == f"{breast_sensitivity:.0%}"
    assert all(text.endswith("%") for text in get_texts(ax.texts))


def test_a_class_keeps_its_colour_if_another_class_is_absent(repeated_class_fit):
    expected_colors = get_legend_colors(dp.plot(repeated_class_fit, "pca"))
    del expected_colors["breast"]
    values, metadata = cohorts.simulate_cohort(1, features=10)
    metadata = metadata[metadata["kind"] != "breast"]
    validation = dp.validate_external(repeated_class_fit, values[metadata.index], metadata)
    for plot_type in ("roc", "calibration", "markers"):
        assert get_legend_colors(dp.plot(validation, plot_type)) == expected_colors


def test_quality_plot_of_a_complete_matrix_labels_the_row_of_each_class(repeated_class_fit):
    ax = dp.plot(repeated_class_fit, "quality")
    assert get_texts(ax.get_yticklabels()) == ["breast", "colon", "lung"]
    assert [round(line.get_ydata().mean()) for line in ax.lines] == [0, 1, 2]


def test_scatter_of_a_large_cohort_is_a_small_file(make_counts):
    fit = dp.discover_panel(*make_counts(0, 4000), "group", strategy="accurate", outer_repeats=1)
    svg = render_image(get_drawings(fit)["pca"]).content
    assert svg.count(b"<use") < 100
    assert b"<image" in svg
