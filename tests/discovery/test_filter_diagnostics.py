import numpy as np
import pandas as pd
import pytest

import detectpanel_py as dp
from detectpanel_py.messages import Argument

Y = np.arange(60) % 2


def simulate_on_off_marker(effect=0.8):
    """Return counts with ten moderate markers and VIRUS, which is absent from the controls, and metadata."""
    rng = np.random.default_rng(0)
    levels = rng.normal(9, 1, (100, 1)) + rng.normal(0, 0.5, (100, 60))
    levels[1:11] += effect * Y
    counts = pd.DataFrame(rng.poisson(2**levels)).rename(index="G{}".format, columns="S{}".format)
    counts.iloc[0] = rng.poisson(np.where(Y, 2000, 0.5))
    return counts.rename(index={"G0": "VIRUS"}), pd.DataFrame({"group": Y}, counts.columns)


def test_build_filtered_marker_warnings_suggests_settings_that_admit_the_marker():
    cohort = simulate_on_off_marker()
    fit = dp.discover_panel(*cohort, "group", allow_fallback=True)
    assert "VIRUS" not in fit.final_panel
    assert fit.nested.comparators["AUC"][0] == 1
    (warning,) = (warning for warning in fit.warnings if warning.code == "best_marker_filtered")
    assert "'VIRUS' (AUC 1.00)" in warning.finding

    suggested = {part.name: part.value for part in warning.remedy.parts if isinstance(part, Argument)}
    admitted = dp.discover_panel(*cohort, "group", **suggested)
    assert "VIRUS" in admitted.final_panel
    assert "best_marker_filtered" not in [warning.code for warning in admitted.warnings]


@pytest.mark.parametrize("strategy", ["accurate", "lasso"])
def test_discover_panel_admits_an_on_off_marker_with_other_strategies(strategy):
    fit = dp.discover_panel(*simulate_on_off_marker(), "group", strategy=strategy, outer_repeats=1)
    assert "VIRUS" in fit.final_panel


def test_require_successful_folds_names_the_filtered_marker():
    with pytest.raises(dp.InputError, match="filters removed 'VIRUS'"):
        dp.discover_panel(*simulate_on_off_marker(effect=0), "group")


def test_require_successful_folds_counts_the_features_that_each_filter_passed(make_counts, quick_discovery):
    with pytest.raises(dp.InputError) as raised:
        quick_discovery(*make_counts(6), min_mean=1e6)
    message = str(raised.value)
    assert "`min_mean` = 1e+06: 0" in message
    assert "`min_median` = 20: 30" in message
    assert "`min_detection` = 0.8: 30" in message
    assert "Lower `min_mean`" in message
