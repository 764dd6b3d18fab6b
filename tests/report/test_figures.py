"""Every figure of a report can be pickled, and fits within its frame."""

import pickle

from matplotlib import style

import detectpanel_py as dp
from detectpanel_py.plotting import images
from detectpanel_py.report.inputs import load_report_contents
from detectpanel_py.report.page import build_sections, list_drawings
from tests.outcomes import cohorts


def assert_figures_fit(result, validations=()):
    drawings = list_drawings(build_sections(load_report_contents(result, validations)))
    assert drawings
    for drawing in pickle.loads(pickle.dumps(drawings)):
        with style.context(["default", images._RC_PARAMS]):
            ax = drawing(images._create_detached_axes)
            images._apply_tight_layout(ax)
            ax.figure.draw_without_rendering()
            extent = ax.figure.get_tightbbox()
        width, height = ax.figure.get_size_inches()
        assert 0 <= extent.x0 < extent.x1 <= width, ax.get_title()
        assert 0 <= extent.y0 < extent.y1 <= height, ax.get_title()


def test_list_drawings_fit_for_a_binary_outcome(awkward_fit, awkward_results):
    assert_figures_fit(awkward_fit, vars(awkward_results))


def test_list_drawings_fit_for_an_empty_panel(empty_panel_fit):
    assert_figures_fit(empty_panel_fit)


def test_list_drawings_fit_for_a_transfer_a_comparison_and_a_learning_curve(awkward_fit, make_awkward_cohort):
    counts, metadata = make_awkward_cohort(1)
    model = dp.transfer_model(awkward_fit, counts**1.1, paired_with=counts, preset="counts")
    comparison = dp.compare_panels({"panel": awkward_fit, "age": "age"}, counts, metadata, "group")
    curve = dp.learning_curve(counts, metadata, "group", "control", strategy="accurate", outer_repeats=1)
    assert_figures_fit(model, [comparison, curve])


def test_list_drawings_fit_for_a_multiclass_outcome():
    assert_figures_fit(cohorts.run_discovery("classes", *cohorts.simulate_cohort(), panel_size=[1, 2]))


def test_list_drawings_fit_for_a_survival_cross_validation():
    fit = cohorts.run_discovery("survival", *cohorts.simulate_cohort(), panel_size=[1, 2])
    assert_figures_fit(fit.nested)
