"""The variance of an AUC, and intervals that keep their coverage in small cohorts and near an AUC of 1.

The variance is that of DeLong, DeLong and Clarke-Pearson (1988, Biometrics 44), in the form of Obuchowski
(1997, Biometrics 53) for subjects with several samples. `class_sizes` are the numbers of subjects that are
cases and controls.
"""

from statistics import NormalDist
from typing import TypeVar

import numpy as np

from .scored_samples import NO_INTERVAL, Interval, ScoredSamples

FloatOrArray = TypeVar("FloatOrArray", float, np.ndarray)

Z_95 = NormalDist().inv_cdf(0.975)
# DeLong's variance is smallest when a cohort happens to lack the subjects that are hard to classify. So each
# class gets a pseudo-subject of this weight, with the worst possible score. It was set by simulation.
PSEUDO_SUBJECT_WEIGHT = 0.2

_LOWER_QUANTILE = 0.025
_MIN_VARIANCE = 1e-20  # A smaller variance is rounding error.


def _compute_placements(scores: np.ndarray, reference_scores: np.ndarray) -> np.ndarray:
    """Return, for each of `scores`, the fraction of `reference_scores` below it. A tie counts as half."""
    reference_scores = np.sort(reference_scores)
    below = reference_scores.searchsorted(scores, "left")
    below_or_tied = reference_scores.searchsorted(scores, "right")
    return (below + below_or_tied) / (2 * len(reference_scores))


def count_subjects_by_class(y_true: np.ndarray, subjects: np.ndarray) -> tuple[int, int]:
    """Return the number of subjects with a case sample, and the number with a control sample."""
    return len(np.unique(subjects[y_true])), len(np.unique(subjects[~y_true]))


def compute_clustered_variance(
    y_true: np.ndarray, subjects: np.ndarray, case_influence: np.ndarray, control_influence: np.ndarray
) -> float:
    """Return Obuchowski's variance, from the influences (n_subjects,) as a case and as a control."""
    counts = np.array([*count_subjects_by_class(y_true, subjects), len(np.unique(subjects))])
    products = np.array(
        [
            case_influence @ case_influence,
            control_influence @ control_influence,
            2 * case_influence @ control_influence,
        ]
    )
    return float(products @ (counts / (counts - 1)))


def compute_auc_and_variance(
    y_true: np.ndarray, score: np.ndarray, subjects: np.ndarray
) -> tuple[float, float]:
    """Return the AUC and its variance. `y_true` is boolean, and `subjects` holds codes from 0.

    With one sample per subject, the variance is DeLong's. The AUC is NaN if a class is absent, and the
    variance is NaN unless each class has two subjects.
    """
    if y_true.all() or not y_true.any():
        return np.nan, np.nan
    case_placements = _compute_placements(score[y_true], score[~y_true])
    control_placements = 1 - _compute_placements(score[~y_true], score[y_true])
    auc = float(case_placements.mean())
    if min(count_subjects_by_class(y_true, subjects)) < 2:
        return auc, np.nan
    code_count = subjects.max() + 1
    case_sums = np.bincount(subjects[y_true], case_placements - auc, code_count)
    control_sums = np.bincount(subjects[~y_true], control_placements - auc, code_count)
    variance = compute_clustered_variance(
        y_true, subjects, case_sums / len(case_placements), control_sums / len(control_placements)
    )
    return auc, variance if variance > _MIN_VARIANCE else 0.0


def compute_hanley_mcneil_variance(
    auc: FloatOrArray, case_count: float, control_count: float
) -> FloatOrArray:
    """Return the variance of an AUC from the class sizes alone (Hanley and McNeil 1982, Radiology 143).

    In the numerator, the mean class size replaces both sizes.
    """
    mean_size = (case_count + control_count) / 2
    pair_correlations = (1 - auc) / (2 - auc) + auc / (1 + auc)
    return auc * (1 - auc) * (1 + (mean_size - 1) * pair_correlations) / (case_count * control_count)


def _compute_lower_limit(
    auc: float, variance: float, class_sizes: tuple[float, float], pseudo_weight: float
) -> float:
    """Return the 2.5% quantile of a beta distribution for the AUC.

    Its first two moments are those of a Bayesian bootstrap that includes the pseudo-subjects.
    """
    from scipy.special import betaincinv

    if auc <= 0:
        return 0.0
    mean = auc
    second_moment = auc**2 + variance
    for size in class_sizes:
        mean *= size / (size + pseudo_weight)
        second_moment *= size / (size + pseudo_weight) * (size + 1) / (size + pseudo_weight + 1)
    concentration = max(mean * (1 - mean) / (second_moment - mean**2) - 1, 1)
    return min(float(betaincinv(mean * concentration, (1 - mean) * concentration, _LOWER_QUANTILE)), auc)


def compute_auc_interval(
    auc: float,
    variance: float,
    class_sizes: tuple[float, float],
    pseudo_weight: float = PSEUDO_SUBJECT_WEIGHT,
) -> Interval:
    """Return `auc` with limits that differ even at an AUC of 1, and tend to DeLong's in large cohorts."""
    if np.isnan(auc + variance):
        return auc, np.nan, np.nan
    low = _compute_lower_limit(auc, variance, class_sizes, pseudo_weight)
    high = 1 - _compute_lower_limit(1 - auc, variance, class_sizes, pseudo_weight)
    return auc, low, max(high, auc)


def _average_observed(values: np.ndarray) -> float:
    """Return the mean of the values that are not NaN, or NaN if there are none."""
    observed = values[~np.isnan(values)]
    return float(observed.mean()) if len(observed) else np.nan


def compute_mean_auc_and_variance(scored: ScoredSamples) -> tuple[float, float]:
    """Return the AUC and its variance, each averaged over the repeats."""
    results = [
        compute_auc_and_variance(repeat.y_true, repeat.score, repeat.subjects)
        for repeat in scored.get_two_class_repeats()
    ]
    aucs, variances = np.array(results).reshape(-1, 2).T
    return _average_observed(aucs), _average_observed(variances)


def estimate_auc(scored: ScoredSamples, inflation: float = 1) -> Interval:
    """Return the AUC, averaged over the repeats, with its limits."""
    auc, variance = compute_mean_auc_and_variance(scored)
    class_sizes = count_subjects_by_class(scored.y_true, scored.subjects)
    small_sample_factor = 1 + 1 / max(min(class_sizes), 1)  # The variance is estimated, as in a t interval.
    return compute_auc_interval(auc, inflation * variance * small_sample_factor, class_sizes)


def compute_auc_influence(scored: ScoredSamples) -> np.ndarray:
    """Return each subject's influence (n_subjects,) on the AUC of one repeat."""
    is_case = scored.y_true
    case_placements = _compute_placements(scored.score[is_case], scored.score[~is_case])
    control_placements = -_compute_placements(scored.score[~is_case], scored.score[is_case])
    influence = np.empty(len(is_case))
    influence[is_case] = (case_placements - case_placements.mean()) / len(case_placements)
    influence[~is_case] = (control_placements - control_placements.mean()) / len(control_placements)
    return np.bincount(scored.subjects, influence)


def estimate_added_auc(
    difference: float, scored: ScoredSamples, other_score: np.ndarray, inflation: float = 1
) -> Interval:
    """Return the `difference` in AUC between `scored` and `other_score` (n_rows,), with paired limits."""
    repeats = scored.get_two_class_repeats()
    if not repeats:
        return NO_INTERVAL
    other_repeats = scored._replace(score=other_score).get_two_class_repeats()
    variances = [
        ((compute_auc_influence(repeat) - compute_auc_influence(other_repeat)) ** 2).sum()
        for repeat, other_repeat in zip(repeats, other_repeats, strict=True)
    ]
    class_sizes = count_subjects_by_class(scored.y_true, scored.subjects)
    return compute_difference_interval(difference, inflation * float(np.mean(variances)), class_sizes)


def compute_difference_interval(
    difference: float, variance: float, class_sizes: tuple[float, float]
) -> Interval:
    """Return a `difference` between two AUCs or concordances, with Wald limits clipped to [-1, 1]."""
    # Even two perfect models may differ on the pseudo-subjects.
    pseudo_subject_error = sum(PSEUDO_SUBJECT_WEIGHT / size for size in class_sizes)
    # One factor corrects the variance's bias, and the other allows for its being estimated.
    small_sample_factor = (1 + 1 / min(class_sizes)) ** 2
    margin = Z_95 * float(np.sqrt(variance * small_sample_factor + pseudo_subject_error**2))
    return difference, max(difference - margin, -1.0), min(difference + margin, 1.0)
