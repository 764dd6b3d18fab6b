import numpy as np
import pytest
from sklearn.metrics import roc_auc_score, roc_curve

from detectpanel_py.metrics.auc import build_roc_table, compute_auc


def test_compute_auc_matches_scikit_learn(random_predictions):
    assert compute_auc(*random_predictions) == pytest.approx(roc_auc_score(*random_predictions))


def test_build_roc_table_matches_scikit_learn(random_predictions):
    table = build_roc_table(*random_predictions)[["fpr", "sensitivity", "threshold"]]
    np.testing.assert_allclose(table.T, roc_curve(*random_predictions, drop_intermediate=False))
