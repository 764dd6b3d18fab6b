import numpy as np
import pytest
from scipy.special import ndtr

from detectpanel_py.metrics.scored_samples import ScoredSamples
from detectpanel_py.metrics.thresholds import (
    choose_threshold,
    compute_target_thresholds,
    count_required_subjects,
    is_positive,
)


def compute_youden_index(y_true, probability, threshold):
    calls = is_positive(probability, threshold)
    return calls[y_true == 1].mean() + (~calls[y_true == 0]).mean() - 1


def test_choose_threshold_youden_maximises_the_index(random_predictions):
    y_true, probability = random_predictions
    threshold = choose_threshold(y_true, probability, "youden")
    assert threshold in [*probability[y_true == 1], probability.min()]
    max_index = max(compute_youden_index(y_true, probability, candidate) for candidate in probability)
    assert compute_youden_index(y_true, probability, threshold) == pytest.approx(max_index)


def test_choose_threshold_midpoint_is_halfway_to_the_next_probability(random_predictions):
    y_true, probability = random_predictions
    youden = choose_threshold(y_true, probability, "youden")
    lower_probabilities = probability[probability < youden]
    expected = (youden + lower_probabilities.max()) / 2 if len(lower_probabilities) else youden
    assert choose_threshold(y_true, probability, "midpoint") == expected


def test_choose_threshold_midpoint_detects_new_cases_that_youden_misses(make_counts, quick_discovery):
    def compute_mean_sensitivity(method):
        fits = [
            quick_discovery(*make_counts(seed, 20, effect=6), threshold_method=method) for seed in range(6)
        ]
        return np.mean([fit.nested.performance["sensitivity"][0] for fit in fits])

    assert compute_mean_sensitivity("youden") < 0.95
    assert compute_mean_sensitivity("midpoint") == 1


@pytest.mark.parametrize("threshold", [0.3, 1e-20, -1.5])
def test_is_positive_tolerates_only_rounding_error(threshold):
    values = np.array([threshold, np.nextafter(threshold, -np.inf), threshold - 1e-9 * abs(threshold)])
    assert is_positive(values, threshold).tolist() == [True, True, False]


@pytest.mark.parametrize(("rate_name", "sign"), [("sensitivity", -1), ("specificity", 1)])
def test_compute_target_thresholds_meets_the_target_on_average_or_with_confidence(rate_name, sign):
    rng = np.random.default_rng(0)
    y_true = np.arange(160) < 80
    cohorts = [ScoredSamples.from_single_repeat(y_true, rng.normal(size=160)) for _ in range(1500)]

    def compute_population_rates(confidence):
        thresholds = [
            compute_target_thresholds(cohort, cohort, rate_name, [0.9], confidence) for cohort in cohorts
        ]
        return ndtr(sign * np.concatenate(thresholds))

    assert compute_population_rates(None).mean() == pytest.approx(0.9, abs=0.004)
    assert 0.89 < np.mean(compute_population_rates(0.9) >= 0.9) < 0.97


def test_count_required_subjects_grows_with_confidence():
    assert count_required_subjects(0.95) == 19
    assert count_required_subjects(0.95, confidence=0.95) == 59
