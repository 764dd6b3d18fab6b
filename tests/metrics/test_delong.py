import numpy as np
import pytest
from scipy.special import ndtr

from detectpanel_py.metrics.delong import Z_95, compute_auc_and_variance, estimate_auc
from detectpanel_py.metrics.scored_samples import ScoredSamples
from tests.metrics.helpers import R_REFERENCE, load_reference_cohort

pytestmark = pytest.mark.filterwarnings("error")


@pytest.mark.parametrize("name", R_REFERENCE["cohorts"])
def test_compute_auc_and_variance_matches_proc(name):
    y_true, probability = load_reference_cohort(name)
    auc, variance = compute_auc_and_variance(y_true, probability, np.arange(len(y_true)))
    wald_interval = np.clip(auc + np.array([0, -Z_95, Z_95]) * np.sqrt(variance), 0, 1)
    expected = R_REFERENCE["cohorts"][name]
    assert variance == pytest.approx(expected["variance"])
    assert wald_interval.tolist() == pytest.approx(expected["expected"]["AUC"], abs=1e-10)


def test_compute_auc_and_variance_matches_the_variance_of_clustered_cohorts():
    rng = np.random.default_rng(0)
    subjects = np.repeat(np.arange(40), 4)
    y_true = np.tile([True, True, False, False], 40)
    results = []
    for _ in range(600):
        subject_effects = 2 * rng.normal(size=40)
        score = subject_effects[subjects] + rng.normal(size=160) + y_true
        results.append(compute_auc_and_variance(y_true, score, subjects))
    aucs, variances = np.transpose(results)
    assert variances.mean() == pytest.approx(aucs.var(), rel=0.15)


@pytest.mark.parametrize(
    ("case_count", "control_count", "shift"), [(15, 15, 2.3), (10, 90, 1.8), (50, 50, 2.9)]
)
def test_estimate_auc_covers_in_small_and_unbalanced_cohorts(case_count, control_count, shift):
    rng = np.random.default_rng(0)
    y_true = np.arange(case_count + control_count) < case_count
    scores = [rng.normal(size=len(y_true)) + shift * y_true for _ in range(800)]
    _, low, high = np.transpose(
        [estimate_auc(ScoredSamples.from_single_repeat(y_true, score)) for score in scores]
    )
    population_auc = ndtr(shift / 2**0.5)
    assert np.mean((low <= population_auc) & (population_auc <= high)) > 0.93
    assert np.mean(population_auc - low) < 0.2


def test_estimate_auc_lower_limit_falls_with_each_discordant_pair():
    y_true = np.arange(30) >= 15
    lower_limits = []
    for discordant_count in range(15):
        score = np.arange(30.0)
        score[15] = 14.5 - discordant_count
        lower_limits.append(estimate_auc(ScoredSamples.from_single_repeat(y_true, score))[1])
    assert (np.diff(lower_limits) < 0).all()


def test_estimate_auc_is_symmetric_and_uncertain_for_separated_classes():
    y_true = np.arange(20) >= 10
    auc, low, high = estimate_auc(ScoredSamples.from_single_repeat(y_true, np.arange(20.0)))
    assert auc == high == 1
    assert 0.7 < low < 0.9
    reversed_interval = estimate_auc(ScoredSamples.from_single_repeat(~y_true, np.arange(20.0)))
    assert reversed_interval == pytest.approx((0, 0, 1 - low))
