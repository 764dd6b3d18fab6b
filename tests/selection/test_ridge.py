import numpy as np
import pytest
from sklearn.kernel_ridge import KernelRidge
from sklearn.metrics import roc_auc_score

from detectpanel_py.selection.ridge import predict_leave_one_out
from tests.discovery.simulated import run_quick_discovery, simulate_cohort


@pytest.mark.parametrize(("feature_count", "sample_count"), [(60, 25), (12, 50)])
def test_predict_leave_one_out_ignores_held_out_targets(feature_count, sample_count):
    rng = np.random.default_rng(0)
    inputs = rng.normal(size=(feature_count, sample_count))
    targets = rng.normal(size=(2, 1, sample_count))
    train_masks = (np.arange(sample_count) % 5 > 0)[None]
    expected = predict_leave_one_out(inputs, targets, train_masks)
    targets[:, ~train_masks] += 100
    predictions = predict_leave_one_out(inputs, targets, train_masks)
    np.testing.assert_allclose(predictions[:, train_masks], expected[:, train_masks])


@pytest.mark.parametrize("strategy", ["original", "accurate"])
def test_predict_ridge_scores_comparator_matches_scikit_learn_on_the_same_splits(strategy):
    expression, metadata = simulate_cohort(features=200, shifts=[0.5] * 60)
    nested = run_quick_discovery(expression, metadata, strategy, min_auc=0.5, candidate_n=6).nested
    values = expression.T.to_numpy()
    y = metadata["y"].to_numpy(float)
    expected_aucs = []
    for split in nested.splits:
        training = values[split.analysis]
        standardised = (values - training.mean(axis=0)) / training.std(axis=0, ddof=1)
        centred_y = y[split.analysis] - y[split.analysis].mean()
        ridge = KernelRidge(alpha=0.3 * 200).fit(standardised[split.analysis], centred_y)
        expected_aucs.append(
            roc_auc_score(y[split.assessment], ridge.predict(standardised[split.assessment]))
        )
    row = nested.comparators.iloc[-1]
    assert row["model"] == "all features"
    assert row["AUC"] == pytest.approx(np.mean(expected_aucs))
    assert row["added_AUC"] < -0.1
