import numpy as np
import pytest
from scipy.special import expit

from detectpanel_py.metrics.delong import compute_auc_and_variance
from detectpanel_py.metrics.meta_analysis import compute_logit_auc, pool_aucs
from tests.metrics.helpers import R_REFERENCE

pytestmark = pytest.mark.filterwarnings("error")


@pytest.mark.parametrize("name", R_REFERENCE["poolings"])
def test_pool_aucs_matches_metafor_and_skips_nan(name):
    case = R_REFERENCE["poolings"][name]
    pooled = pool_aucs(np.array([*case["logits"], np.nan]), np.array([*case["variances"], np.nan]))
    assert pooled.pop("n_studies") == len(case["logits"])
    assert pooled == pytest.approx(case["expected"], abs=1e-7)


def test_pool_aucs_tau2_solves_the_paule_mandel_equation():
    rng = np.random.default_rng(0)
    heterogeneous_count = 0
    for study_count in rng.integers(2, 10, 300):
        logits = rng.normal(1.2, 0.7, study_count)
        variances = rng.uniform(0.02, 0.4, study_count)
        pooled = pool_aucs(logits, variances)
        if pooled["Q"] <= study_count - 1:
            assert pooled["tau2"] == 0
            continue
        heterogeneous_count += 1
        weights = 1 / (variances + pooled["tau2"])
        residuals = logits - weights @ logits / weights.sum()
        assert weights @ residuals**2 == pytest.approx(study_count - 1)
    assert heterogeneous_count > 200


def test_pool_aucs_tau2_has_a_closed_form_for_equal_variances():
    logits = np.array([0.2, 0.9, 1.4, 2.6, 3.0])
    assert pool_aucs(logits, np.full(5, 0.1))["tau2"] == pytest.approx(logits.var(ddof=1) - 0.1)


def test_pool_aucs_is_nan_for_one_study():
    assert np.isnan(pool_aucs(np.array([1.0]), np.array([0.1]))["AUC"])


def test_pool_aucs_has_no_prediction_interval_for_two_studies():
    pooled = pool_aucs(np.array([1.0, 1.0]), np.array([0.1, 0.1]))
    assert pooled["AUC"] == pytest.approx(expit(1))
    assert pooled["I2"] == pytest.approx(0)
    assert np.isnan(pooled["prediction_low"])


def test_compute_logit_auc_treats_a_perfect_study_as_having_one_tie():
    def compute_logit(score):
        auc, variance = compute_auc_and_variance(np.arange(25) >= 10, score, np.arange(25))
        return compute_logit_auc(auc, variance, (15, 10))

    separating_score = np.arange(25.0)
    tied_score = np.where(separating_score == 10, 9, separating_score)
    assert compute_logit(separating_score) == pytest.approx(compute_logit(tied_score), rel=0.01)
