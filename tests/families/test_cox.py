"""Cox regression against R's coxph and scikit-survival."""

import numpy as np
import pytest

from detectpanel_py.families.cox import CoxFamily
from tests.outcomes.recordings import (
    COHORT,
    R_RESULTS,
    SKSURV_RESULTS,
    TIED_FOLLOW_UP,
    VALUES,
    approx_array,
    compute_errors_per_unit,
    fit_recorded_panel,
)


@pytest.fixture(scope="module")
def model():
    return fit_recorded_panel("event", time=COHORT["time"])


def test_fit_matches_coxph(model):
    coefficients = np.log(model.hazard_ratios()["hazard_ratio_per_unit"]).to_numpy()
    assert coefficients == approx_array(R_RESULTS["coefficients"])


def test_fit_with_ridge_matches_scikit_survival():
    result = CoxFamily().fit(VALUES.to_numpy(), TIED_FOLLOW_UP, 5.0)
    assert result.coefficients[1:] == approx_array(SKSURV_RESULTS["ridge"])


def test_compute_standard_errors_matches_coxph(model):
    errors = compute_errors_per_unit(model.hazard_ratios(), "hazard_ratio")
    assert errors == approx_array(R_RESULTS["errors"])


def test_compute_standard_errors_with_subjects_is_at_least_clustered():
    model = fit_recorded_panel("event", COHORT["subject"], time=COHORT["time"])
    errors = compute_errors_per_unit(model.hazard_ratios(), "hazard_ratio")
    assert errors == approx_array(np.maximum(R_RESULTS["errors"], R_RESULTS["clustered_errors"]))
    assert np.greater(R_RESULTS["clustered_errors"], R_RESULTS["errors"]).any()


def test_fit_baseline_hazard_matches_survfit(model):
    survival = model.predict(VALUES, times=[3, 8]).to_numpy()
    assert survival[:4] == approx_array(R_RESULTS["survival"])


def test_compute_proportional_hazards_p_values_matches_cox_zph(model):
    assert model.outcome.proportional_p == approx_array(R_RESULTS["proportional_p"], 1e-6)
