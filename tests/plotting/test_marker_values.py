import numpy as np
import pytest

import detectpanel_py as dp
from detectpanel_py.plotting.marker_values import MarkerValues
from tests.deployment.simulated import simulate_log_values


def simulate_intensities(seed):
    """Return intensities in which the lowest 30% of G1 are undetected zeros, and their metadata."""
    log_values, metadata = simulate_log_values(seed, n=100, effect=2.5)
    intensities = 2**log_values
    intensities.loc["G1"] *= log_values.loc["G1"] > log_values.loc["G1"].quantile(0.3)
    return intensities, metadata


@pytest.mark.filterwarnings("ignore::detectpanel_py.PanelWarning")
def test_build_table_counts_undetected_samples_at_the_imputed_value():
    training_cohort = simulate_intensities(1)
    new_cohort = simulate_intensities(2)
    fit = dp.discover_panel(*training_cohort, "group", preset="intensity", force="G1", outer_repeats=1)
    validation = dp.validate_external(fit, *new_cohort)
    training_intensities, _ = training_cohort
    min_detected = training_intensities.loc["G1"].replace(0, np.nan).min()

    for result, (intensities, metadata) in [(fit, training_cohort), (validation, new_cohort)]:
        controls = intensities.loc["G1", metadata["group"] == "control"]
        undetected_count = (controls == 0).sum()
        assert undetected_count > 20
        marker_values = MarkerValues.from_result(result)
        row = marker_values.build_table().set_index("marker").loc["G1"]
        assert row["mean_control"] == pytest.approx(np.log2(controls.replace(0, min_detected) + 1).mean())
        assert row["n_imputed_control"] == undetected_count
        assert f"G1 in {undetected_count} control" in marker_values.describe_imputation()
