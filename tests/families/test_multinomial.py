"""Multinomial regression against R's nnet::multinom and statsmodels."""

import numpy as np
import pytest
from sklearn.metrics import roc_auc_score
from statsmodels.discrete.discrete_model import MNLogit

from detectpanel_py.families.multinomial import MultinomialFamily, compute_softmax
from tests.outcomes.recordings import (
    COHORT,
    R_RESULTS,
    VALUES,
    approx_array,
    compute_errors_per_unit,
    fit_recorded_panel,
)


@pytest.fixture(scope="module")
def model():
    return fit_recorded_panel("class", classes="all")


def test_fit_matches_multinom(model):
    table = model.odds_ratios()
    assert table["class"].tolist() == list("qqqrrr")
    coefficients = np.log(table["odds_ratio_per_unit"]).to_numpy()
    assert coefficients == approx_array(np.ravel(R_RESULTS["class_coefficients"]), 1e-4)


def test_compute_standard_errors_matches_multinom(model):
    errors = compute_errors_per_unit(model.odds_ratios(), "odds_ratio")
    assert errors == approx_array(np.ravel(R_RESULTS["class_errors"]), 1e-4)


def test_compute_standard_errors_with_subjects_is_at_least_clustered():
    model = fit_recorded_panel("class", COHORT["subject"], classes="all")
    regression = MNLogit(model.training_outcome, np.insert(model.training_inputs, 0, 1, axis=1))
    model_based = regression.fit(disp=False).bse
    cluster_options = {"groups": COHORT["subject"].to_numpy(), "use_correction": False}
    clustered = regression.fit(disp=False, cov_type="cluster", cov_kwds=cluster_options).bse
    assert (clustered > model_based).any()
    np.testing.assert_allclose(model.standard_errors[:, 1:], np.maximum(model_based, clustered), rtol=1e-6)


def test_apply_inverse_link_matches_multinom(model):
    assert model.predict(VALUES).to_numpy()[:4] == approx_array(R_RESULTS["class_probabilities"], 1e-4)


def test_training_auc_matches_scikit_learn(model):
    expected = roc_auc_score(COHORT["class"], model.predict(VALUES), multi_class="ovr")
    assert model.training_metrics["AUC"][0] == approx_array(expected)


@pytest.mark.parametrize("separation", [0, 2, 200])
def test_fit_intercept_reproduces_class_sizes_in_every_stacked_model(separation):
    family = MultinomialFamily(4)
    class_sizes = [5, 10, 20, 45]
    y = np.repeat(np.arange(4), class_sizes)
    noise = np.random.default_rng(0).normal(0, 3, (3, 80, 4))
    linear_predictors = noise + separation * family.encode_one_hot(y) + [0, 15, -15, 4]
    intercepts = family.fit_intercept(linear_predictors, y)
    expected_sizes = compute_softmax(linear_predictors + intercepts[:, None]).sum(axis=1)
    assert np.allclose(expected_sizes, class_sizes, atol=1e-3)
    assert np.allclose(intercepts[1], family.fit_intercept(linear_predictors[1], y), atol=1e-5)
    assert not intercepts[:, 0].any()
