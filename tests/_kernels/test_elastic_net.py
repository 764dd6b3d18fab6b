import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.linear_model import LogisticRegression

from detectpanel_py._kernels.elastic_net import fit_elastic_net_path
from tests.discovery.simulated import simulate_cohort


@pytest.mark.parametrize("l1_ratio", [1.0, 0.4])
def test_fit_elastic_net_path_matches_scikit_learn(l1_ratio):
    expression, metadata = simulate_cohort(n=80, features=150)
    y = metadata["y"].to_numpy(int)
    weights = np.random.default_rng(0).uniform(1, 3, 80)
    weights[::9] = 0
    design = np.column_stack([np.ones(80), expression.T]).copy(order="C")
    path = list(fit_elastic_net_path(design, y, weights, 1, np.array([0.2, 0.05]), l1_ratio))
    coefficients, _ = path[-1]

    reference = LogisticRegression(
        C=1 / (0.05 * weights.sum()), l1_ratio=l1_ratio, solver="saga", tol=1e-9, max_iter=10**5
    )
    if reference.get_params().get("penalty") == "l2":  # Before scikit-learn 1.8, l1_ratio alone is ignored.
        reference.set_params(penalty="elasticnet")
    reference.fit(expression.T, y, sample_weight=weights)
    assert_allclose(coefficients[1:], reference.coef_[0], atol=2e-3)
    assert_allclose(coefficients[:1], reference.intercept_, atol=2e-3)
