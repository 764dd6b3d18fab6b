import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

import detectpanel_py as dp
from tests.plotting.helpers import compute_area
from tests.report.fixtures import AWKWARD_MARKERS


@pytest.fixture(scope="module")
def training_aucs(awkward_expression):
    """Each marker's AUC in the direction that the training samples show."""
    expression, metadata = awkward_expression
    is_case = metadata["group"] != "control"
    aucs = np.array([roc_auc_score(is_case, expression.loc[marker]) for marker in AWKWARD_MARKERS])
    return np.maximum(aucs, 1 - aucs)


def compute_curve_areas(ax):
    return [compute_area(line) for line in ax.lines[: len(AWKWARD_MARKERS)]]


def test_plot_marker_roc_shows_a_reversed_marker_below_chance(
    run_awkward_discovery, awkward_expression, training_aucs
):
    expression, metadata = awkward_expression
    fit = run_awkward_discovery(force=AWKWARD_MARKERS)
    marker_table = dp.evaluate_markers(expression, metadata["group"])
    signs = dict(zip(AWKWARD_MARKERS, [1, 1, -1], strict=True))
    for direction in (fit, fit.final_model, marker_table, signs):
        ax = dp.plot_marker_roc(-expression, metadata["group"], AWKWARD_MARKERS, direction=direction)
        assert compute_curve_areas(ax) == pytest.approx(1 - training_aucs)


def test_plot_marker_roc_says_when_the_direction_comes_from_the_samples(awkward_expression, training_aucs):
    expression, metadata = awkward_expression
    ax = dp.plot_marker_roc(-expression, metadata["group"], AWKWARD_MARKERS)
    assert compute_curve_areas(ax) == pytest.approx(training_aucs)
    is_case = metadata["group"] != "control"
    assert "not a validation" in dp.plot_marker_roc(expression, is_case, AWKWARD_MARKERS).get_title()


def test_plot_marker_roc_refuses_a_feature_without_a_direction(awkward_fit, awkward_expression):
    expression, metadata = awkward_expression
    with pytest.raises(dp.InputError, match="has none for 'G9'"):
        dp.plot_marker_roc(expression, metadata["group"] != "control", ["G9"], direction=awkward_fit)


def test_plot_marker_roc_takes_a_suppressor_in_its_own_direction():
    rng = np.random.default_rng(0)
    y = np.arange(400) % 2
    shared_noise = rng.normal(size=400)
    marker = shared_noise + 2 * y
    suppressor = shared_noise + 0.8 * y + rng.normal(size=400) * 0.7
    values = pd.DataFrame({"marker": marker, "suppressor": suppressor}).T
    model = dp.fit_panel(values, y, ["marker", "suppressor"], transform_method="none")
    assert model.coefficients[2] < 0
    assert compute_area(dp.plot_marker_roc(values, y, "suppressor", direction=model).lines[0]) > 0.6
