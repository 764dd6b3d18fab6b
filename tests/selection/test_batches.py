"""Selection within batches: confounded markers are avoided, and the model is calibrated for new batches."""

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score

import detectpanel_py as dp
from detectpanel_py.selection.batches import group_small_batches
from tests.discovery.simulated import run_quick_discovery, simulate_cohort

STRATEGY_NAMES = ["original", "accurate", "lasso"]
TRUE_SHIFTS = (1.0, 1.0, -1.0)
TRUE_MARKERS = {"f0", "f1", "f2"}


def simulate_small_batches(seed, sample_count, batch_size, is_matched):
    rng = np.random.default_rng(seed)
    batches = np.arange(sample_count) // batch_size
    y = np.arange(sample_count) % 2 if is_matched else rng.integers(0, 2, sample_count)
    batch_effects = rng.normal(0, 0.7, (15, batches.max() + 1))
    values = rng.normal(8, 1, (15, sample_count)) + batch_effects[:, batches]
    values[:3] += 1.2 * y
    sample_ids = [f"s{index}" for index in range(sample_count)]
    metadata = pd.DataFrame({"y": y, "run": [f"run{batch}" for batch in batches]}, sample_ids)
    return pd.DataFrame(values, [f"g{index}" for index in range(15)], sample_ids), metadata


def simulate_confounded_batches():
    """Return a cohort in which f3 to f22 depend on the batch, and each batch is 90% of one class."""
    expression, metadata = simulate_cohort(0, 300, shifts=TRUE_SHIFTS)
    is_first_batch = metadata["y"] ^ (np.random.default_rng(0).random(300) < 0.1)
    expression.iloc[3:23] += 4 * is_first_batch.to_numpy()
    return expression, metadata.assign(run=np.where(is_first_batch, "a", "b"))


@pytest.mark.parametrize("strategy", STRATEGY_NAMES)
def test_discover_panel_with_batch_finds_the_true_markers(strategy):
    expression, metadata = simulate_confounded_batches()
    settings = {"panel_size": 3, "min_auc": 0.5}
    assert set(run_quick_discovery(expression, metadata, strategy, **settings).final_panel) != TRUE_MARKERS
    fit = run_quick_discovery(expression, metadata, strategy, batch="run", **settings)
    assert set(fit.final_panel) == TRUE_MARKERS
    assert "within each level of “run”" in " ".join(fit.nested.methods.values())

    new_expression, new_metadata = simulate_cohort(5, 400, shifts=TRUE_SHIFTS)
    probability = fit.predict(new_expression)
    assert roc_auc_score(new_metadata["y"], probability) > 0.85
    assert fit.predict(new_expression.iloc[:, :1]).iloc[0] == probability.iloc[0]


@pytest.mark.parametrize("strategy", STRATEGY_NAMES)
@pytest.mark.parametrize(("batch_size", "is_matched"), [(2, True), (3, False)])
def test_discover_panel_with_small_batches_is_calibrated(strategy, batch_size, is_matched):
    expression, metadata = simulate_small_batches(0, 300, batch_size, is_matched)
    settings = {"preset": "log", "panel_size": 3, "outer_v": 2, "outer_repeats": 1, "groups": False}
    fit = dp.discover_panel(expression, metadata, "y", strategy=strategy, batch="run", **settings)
    new_expression, new_metadata = simulate_small_batches(1, 2000, 1, False)
    log_odds = fit.predict(new_expression, "link", check_scale=False).to_frame()
    slope = LogisticRegression(C=1e6).fit(log_odds, new_metadata["y"]).coef_.item()
    assert slope == pytest.approx(1, abs=0.25)


def test_encode_batches_rejects_complete_confounding():
    expression, metadata = simulate_cohort()
    metadata["run"] = pd.factorize(metadata["y"])[0]
    with pytest.raises(dp.InputError, match="classes together"):
        run_quick_discovery(expression, metadata, "accurate", batch="run")


def test_group_small_batches_joins_subjects_and_small_batches():
    batches = np.array([0, 0, 1, 1, 2, 2, *[3] * 20])
    subjects = np.array([0, 1, 1, 2, 3, 4, *range(5, 25)])
    assert group_small_batches(batches, subjects).tolist() == [0, 0, 0, 0, 1, 1, *range(2, 22)]
