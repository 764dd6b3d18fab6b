import numpy as np
import pytest
from scipy.special import expit

from detectpanel_py.metrics.performance import compute_binary_metrics
from detectpanel_py.metrics.scored_samples import ScoredSamples
from tests.metrics.helpers import R_REFERENCE, compute_metrics, load_reference_cohort, replicate_repeat

pytestmark = pytest.mark.filterwarnings("error")


@pytest.mark.parametrize("name", R_REFERENCE["cohorts"])
def test_compute_binary_metrics_matches_proc_and_glm(name):
    row = compute_metrics(*load_reference_cohort(name))
    expected = dict(R_REFERENCE["cohorts"][name]["expected"])
    # The AUC's limits are wider than pROC's by design. test_delong.py checks their coverage.
    assert row["AUC"] == pytest.approx(expected.pop("AUC")[0], abs=1e-10)
    for metric_name, expected_interval in expected.items():
        interval = [row[metric_name + suffix] for suffix in ("", "_low", "_high")]
        tolerance = 1e-4 if "calibration" in metric_name else 1e-10
        assert interval == pytest.approx(expected_interval, abs=tolerance), metric_name


def test_compute_binary_metrics_matches_a_manual_calculation():
    case_scores = [0.1, 0.2, 0.72, 0.85, *[0.95] * 6]
    control_scores = [0.9, 0.8, 0.7, 0.6, *[0.3] * 16]
    row = compute_metrics(np.arange(30) < 10, case_scores + control_scores, prevalence=0.2)
    expected = {
        "TP": 8,
        "FN": 2,
        "FP": 4,
        "TN": 16,
        "LR_positive": 4,
        "LR_negative": 0.25,
        "PPV": 0.5,
        "NPV": 16 / 17,
        "sensitivity_at_specificity": 0.8,
        "partial_AUC": 0.65,
    }
    assert {name: row[name] for name in expected} == pytest.approx(expected)
    for name in ("LR_positive", "LR_negative", "PPV", "NPV", "partial_AUC"):
        assert row[f"{name}_low"] < row[name] < row[f"{name}_high"]
    lower_odds = row["LR_positive_low"] * 0.2 / 0.8
    assert row["PPV_low"] == pytest.approx(lower_odds / (1 + lower_odds))


def test_compute_binary_metrics_gives_an_infinite_likelihood_ratio_a_finite_limit():
    y_true = np.arange(40) < 20
    row = compute_metrics(y_true, 0.1 + 0.8 * y_true, prevalence=0.1)
    assert row["LR_positive"] == np.inf
    assert row["LR_negative"] == 0
    assert row["PPV"] == 1
    assert 3 < row["LR_positive_low"] < 10
    assert 0.1 < row["LR_negative_high"] < 0.3


def test_compute_binary_metrics_needs_a_prevalence_for_predictive_values():
    y_true = np.arange(20) < 10
    probability = [0.9] * 8 + [0.1] * 11 + [0.5]
    assert np.isnan(compute_metrics(y_true, probability)["PPV"])
    row = compute_metrics(y_true, probability, prevalence=0.01)
    assert row["PPV"] == pytest.approx(0.008 / 0.107)
    assert row["NPV"] == pytest.approx(0.891 / 0.893)


def test_compute_binary_metrics_gives_the_defined_metrics_for_one_class():
    row = compute_metrics([0, 0, 0, 0], [0.1, 0.2, 0.3, 0.8], prevalence=0.1)
    assert row["specificity"] == pytest.approx(0.75)
    assert row["brier"] == pytest.approx(0.195)
    assert np.isnan([row[name] for name in ("AUC", "sensitivity", "calibration_intercept", "PPV")]).all()


def test_compute_binary_metrics_intervals_do_not_narrow_with_copies_of_a_subject():
    y_true, probability = load_reference_cohort("plain")
    original = compute_metrics(y_true, probability)
    subjects = np.tile(np.arange(len(y_true)), 4)
    copied = compute_metrics(y_true[subjects], probability[subjects], subjects)
    assert copied["n"] == 240
    assert copied["n_subjects"] == 60
    for limit in ("AUC_low", "AUC_high", "sensitivity_low", "specificity_high"):
        assert copied[limit] == pytest.approx(original[limit])
    for name in ("calibration_slope", "calibration_intercept"):
        assert copied[name] - copied[f"{name}_low"] > 0.8 * (original[name] - original[f"{name}_low"])


def test_compute_binary_metrics_intervals_do_not_narrow_with_repeats():
    y_true = np.arange(80) < 40
    probability = expit(np.random.default_rng(0).normal(size=80) + y_true - 0.5)
    one_repeat = compute_metrics(y_true, probability)
    scored = replicate_repeat(ScoredSamples.from_single_repeat(y_true, probability), 3)
    three_repeats = compute_binary_metrics(scored, scored.score >= 0.5, y_true)
    for name, value in one_repeat.items():
        if name.endswith("_low") and np.isfinite(value):
            assert three_repeats[name] <= value + 1e-9, name
