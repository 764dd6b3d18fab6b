import itertools

import numpy as np
import pandas as pd
import pytest

import detectpanel_py as dp
from detectpanel_py.metrics.cross_validation import (
    compute_nogueira_stability,
    compute_selection_inflation,
    estimate_mean_fold_auc,
)
from detectpanel_py.metrics.scored_samples import ScoredSamples
from tests.metrics.helpers import replicate_repeat


def compute_interval_width(sample_count, repeat_count=1, inflation=2):
    y_true = np.arange(sample_count) % 2 == 1
    score = np.random.default_rng(0).normal(size=sample_count) + 1.2 * y_true
    scored = replicate_repeat(ScoredSamples.from_single_repeat(y_true, score), repeat_count)
    _, low, high = estimate_mean_fold_auc(0.8, scored, inflation)
    return high - low


def test_estimate_mean_fold_auc_is_uncertain_for_perfect_folds():
    scored = ScoredSamples.from_single_repeat(np.arange(40) >= 20, np.arange(40))
    _, low, high = estimate_mean_fold_auc(1.0, scored, 1)
    assert 0.7 < low < 0.96
    assert high == 1


def test_estimate_mean_fold_auc_narrows_with_more_subjects():
    assert compute_interval_width(800) == pytest.approx(compute_interval_width(200) / 2, rel=0.15)


def test_estimate_mean_fold_auc_does_not_narrow_with_more_repeats():
    assert compute_interval_width(50, repeat_count=100) == pytest.approx(compute_interval_width(50))


def test_estimate_mean_fold_auc_widens_with_the_root_of_the_inflation():
    uninflated_width = compute_interval_width(800, inflation=1)
    assert compute_interval_width(800, inflation=4) == pytest.approx(2 * uninflated_width, rel=0.03)


def test_compute_selection_inflation_grows_with_weak_signal_and_optimism():
    assert compute_selection_inflation(0.8, 0.8) > compute_selection_inflation(0.95, 0.95)
    assert compute_selection_inflation(0.8, 0.95) > compute_selection_inflation(0.8, 0.8)


def test_compute_selection_inflation_is_maximal_for_an_unknown_auc():
    assert compute_selection_inflation(0.8, np.nan) == compute_selection_inflation(0.5, 1)


def test_compute_nogueira_stability_is_the_mean_kuncheva_index_for_equal_sizes():
    panels = [{0, 1, 2}, {0, 1, 3}, {0, 4, 5}, {0, 1, 2}]
    mean_overlap = np.mean([len(first & second) for first, second in itertools.combinations(panels, 2)])
    chance_overlap = 3 * 3 / 20
    selection_counts = np.bincount([marker for panel in panels for marker in panel])
    expected = (mean_overlap - chance_overlap) / (3 - chance_overlap)
    assert compute_nogueira_stability(selection_counts, 4, 20) == pytest.approx(expected)


def test_compute_nogueira_stability_is_one_for_identical_panels():
    assert compute_nogueira_stability(np.full(3, 4), 4, 20) == 1


def test_compute_nogueira_stability_is_nan_for_one_panel():
    assert np.isnan(compute_nogueira_stability(np.ones(3), 1, 20))


def test_nested_validate_panels_is_unbiased_and_covers_on_noise():
    sample_ids = [f"s{index}" for index in range(40)]
    metadata = pd.DataFrame({"y": np.arange(40) % 2}, sample_ids)
    rows = []
    for seed in range(60):
        noise = pd.DataFrame(np.random.default_rng(seed).normal(size=(100, 40)), columns=sample_ids)
        rows.append(dp.nested_validate_panels(noise, metadata, "y", preset="log").performance)
    results = pd.concat(rows)
    assert results["AUC"].mean() == pytest.approx(0.5, abs=0.04)
    assert ((results["AUC_low"] <= 0.5) & (results["AUC_high"] >= 0.5)).mean() >= 0.9


def test_discover_panel_interval_for_one_split_uses_its_held_out_samples(make_counts, quick_discovery):
    nested = quick_discovery(*make_counts(0, 100), splits=[(range(70), range(70, 100))]).nested
    scored = ScoredSamples.from_single_repeat(
        nested.predictions["observed"], nested.predictions["probability"]
    )
    expected = estimate_mean_fold_auc(nested.performance["AUC"][0], scored, nested.variance_inflation.factor)
    assert len(scored.y_true) == 30
    assert nested.performance.loc[0, ["AUC", "AUC_low", "AUC_high"]].tolist() == pytest.approx(expected)
