"""Detection of dead assays, which read background instead of their marker, from unpaired samples."""

from typing import NamedTuple

import numpy as np

UNDETECTED = "it was detected in too few samples"
NO_SPREAD = "its values vary far less than in training"
NO_SEPARATION = "it no longer separates the classes"
MIN_VALUE_COUNT = 3  # of a class, for its mean and SD

_MIN_SD = 1e-9
_MAX_CONSTANT_SD_RATIO = 1e-6
_MIN_SD_RATIO = 2.0
_SPREAD_Z = 2.5
_SELECTION_BIAS_Z = 3.0  # standard errors by which selection can inflate a marker's effect in training
_LOST_EFFECT_Z = 3.0
_CLEAR_EFFECT_Z = 3.0
_NULL_EFFECT_Z = 2.0
_MAX_DETECTION_P_VALUE = 1e-3
_MAX_EXPECTED_DETECTION_RATE = 0.8
# A marker that is often undetected can carry its signal in whether it is detected.
_MIN_DETECTION_RATE_FOR_SPREAD = 0.5
_MIN_DETECTION_RATE_FOR_EFFECT = 0.8


class ClassStatistics(NamedTuple):
    """Statistics of the detected values. Each field is classes x markers."""

    means: np.ndarray
    sds: np.ndarray
    counts: np.ndarray

    @property
    def is_usable(self) -> np.ndarray:
        """Return a mask of the classes x markers that have enough values for a mean and an SD."""
        return self.counts >= MIN_VALUE_COUNT


def find_dead_assays(
    training: ClassStatistics,
    new: ClassStatistics,
    reading_sds: np.ndarray,
    sample_count: int,
    expected_detection_rates: np.ndarray,
    has_highest_class: np.ndarray,
    reference_log_ratio: float,
) -> np.ndarray:
    """Return for each marker the reason why its assay is dead, or "".

    Args:
        training: The statistics of the training samples.
        new: The statistics of the new samples.
        reading_sds: The new SDs before normalisation, on a log scale, as classes x markers. Normalising a
            constant background gives it the spread of the references.
        sample_count: The number of new samples.
        expected_detection_rates: A lower bound from training for each marker.
        has_highest_class: Whether the new samples include the class in which each marker is highest.
        reference_log_ratio: The log of the training SD over the new SD outside the panel, or NaN.
    """
    degrees_of_freedom = np.where(new.is_usable, new.counts - 1, 0)
    detected_count = new.counts.sum(axis=0).astype(int)
    detection_rate = detected_count / sample_count
    with np.errstate(divide="ignore", invalid="ignore"):
        training_sd = _pool_sds(training.sds, degrees_of_freedom)
        new_sd = _pool_sds(new.sds, degrees_of_freedom)
        log_ratio = np.log(training_sd / np.fmin(new_sd, _pool_sds(reading_sds, degrees_of_freedom)))
        log_ratio_se = np.sqrt(0.5 / degrees_of_freedom.sum(axis=0) + 0.5 / (training.counts - 1).sum(axis=0))
        excess_log_ratio = log_ratio - _estimate_unit_log_ratios(
            np.log(training_sd / new_sd), reference_log_ratio
        )
        effect_z, lost_effect_z = _compute_effect_z_scores(training, new, training_sd, new_sd)

    is_constant = (new_sd < _MAX_CONSTANT_SD_RATIO * training_sd) & (detected_count >= 2 * MIN_VALUE_COUNT)
    is_narrow = is_constant | (excess_log_ratio - _SPREAD_Z * log_ratio_se > np.log(_MIN_SD_RATIO))
    has_clear_effect = effect_z > _CLEAR_EFFECT_Z
    has_no_spread = is_narrow & ~has_clear_effect & (detection_rate > _MIN_DETECTION_RATE_FOR_SPREAD)

    has_lost_effect = (lost_effect_z > _LOST_EFFECT_Z) & (effect_z < _NULL_EFFECT_Z)
    # If most markers are reversed, the labels or the scale are wrong, and the assays work.
    is_panel_reversed = (effect_z < -_NULL_EFFECT_Z).mean() > 0.5
    has_no_effect = has_lost_effect & (detection_rate > _MIN_DETECTION_RATE_FOR_EFFECT) & ~is_panel_reversed

    is_undetected = _flag_undetected(new, sample_count, expected_detection_rates, has_highest_class)
    reasons = np.select(
        [is_undetected, has_no_spread, has_no_effect], [UNDETECTED, NO_SPREAD, NO_SEPARATION], ""
    )
    return reasons.astype(object)


def _flag_undetected(
    new: ClassStatistics,
    sample_count: int,
    expected_detection_rates: np.ndarray,
    has_highest_class: np.ndarray,
) -> np.ndarray:
    """Return a mask of the markers that are detected too rarely, by a one-sided binomial test."""
    from scipy.special import bdtr

    detected_count = new.counts.sum(axis=0).astype(int)
    rates = np.minimum(expected_detection_rates, _MAX_EXPECTED_DETECTION_RATE)
    is_significant = bdtr(detected_count, sample_count, rates) < _MAX_DETECTION_P_VALUE
    # In its low classes a working assay can be near its detection limit, so any detection there suffices.
    is_testable = has_highest_class | (detected_count == 0)
    return ~new.is_usable.any(axis=0) & is_significant & is_testable


def _pool_sds(sds: np.ndarray, degrees_of_freedom: np.ndarray) -> np.ndarray:
    """Return each marker's within-class SD, from arrays of classes x markers."""
    variances = np.nansum(degrees_of_freedom * sds**2, axis=0) / degrees_of_freedom.sum(axis=0)
    return np.sqrt(variances).clip(_MIN_SD)


def _estimate_unit_log_ratios(log_ratios: np.ndarray, reference_log_ratio: float) -> np.ndarray:
    """Return for each marker the log SD ratio that a change of unit explains, from the other features."""
    estimates = np.full(len(log_ratios), reference_log_ratio)
    for index in range(len(log_ratios)):
        other_log_ratios = np.delete(log_ratios, index)
        if np.isfinite(other_log_ratios).any():
            # The lower median stays valid when half of the other assays are dead too.
            estimates[index] = np.fmin(
                estimates[index], np.nanquantile(other_log_ratios, 0.5, method="lower")
            )
    # Up to twice the training SD in the other features shows heavy tails more often than another unit.
    return estimates + np.clip(-estimates, 0, np.log(2))


def _compute_effect_z_scores(
    training: ClassStatistics, new: ClassStatistics, training_sd: np.ndarray, new_sd: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Return z scores of each marker's effect in the new samples: against 0, and of its loss since training.

    The effect is the standardised difference between the two classes that were furthest apart in training.
    """
    marker_indices = np.arange(training.means.shape[1])
    lowest = (training.means.argmin(axis=0), marker_indices)
    highest = (training.means.argmax(axis=0), marker_indices)
    training_effect = (training.means[highest] - training.means[lowest]) / training_sd
    training_se = np.sqrt(
        1 / training.counts[highest]
        + 1 / training.counts[lowest]
        + training_effect**2 / (2 * training.counts.sum(axis=0))
    )
    new_effect = (new.means[highest] - new.means[lowest]) / new_sd
    new_se = np.sqrt(1 / new.counts[highest] + 1 / new.counts[lowest])
    min_expected_effect = training_effect - _SELECTION_BIAS_Z * training_se
    return new_effect / new_se, (min_expected_effect - new_effect) / new_se
