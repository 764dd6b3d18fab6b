"""Tests of whether a cohort repeats a model's training samples, from the model's summary statistics alone."""

import math
from typing import NamedTuple

import numpy as np

from .tied_values import estimate_tie_probabilities, find_informative_values

_MIN_SAMPLE_COUNT = 3
_MIN_SAMPLES_PER_MOMENT = 3
_MAX_DISCRETE_VALUE_COUNT = 10
_MOMENT_TOLERANCE = 1e-5
_MIN_RELATIVE_EIGENVALUE = 1e-6
_MAX_MOMENT_P_VALUE = 1e-5
_EXTREME_TOLERANCE = 1e-9  # in training SDs
_MAX_EXTREME_P_VALUE = 0.015  # an upper bound, which is far above the measured rate of false alarms
# A minimum that a cohort holds once may still be a detection limit that is seldom reached.
_DETECTION_LIMIT_PROBABILITY = 0.1


class TrainingStatistics(NamedTuple):
    """The training statistics of each marker, after the transform. `fill` is the imputed value."""

    center: np.ndarray
    scale: np.ndarray
    fill: np.ndarray
    minimum: np.ndarray
    maximum: np.ndarray


def matches_moments(training: TrainingStatistics, markers: np.ndarray, y: np.ndarray) -> bool:
    """Return whether the means and SDs of markers x samples are closer to training's than chance allows."""
    sample_count = len(y)
    if sample_count < _MIN_SAMPLE_COUNT:
        return False
    imputed = np.where(np.isnan(markers), training.fill[:, None], markers)
    z_scores = (imputed - training.center[:, None]) / training.scale[:, None]
    z_scores = z_scores[np.isfinite(z_scores).all(axis=1)]
    # Markers with few distinct values can reproduce any statistic.
    max_discrete_count = min(sample_count / 2, _MAX_DISCRETE_VALUE_COUNT)
    z_scores = z_scores[[len(np.unique(row)) > max_discrete_count for row in z_scores]]
    if len(z_scores) == 0:
        return False
    # In the training samples themselves, each row of these has the mean 0.
    moment_terms = np.vstack([z_scores, z_scores**2 - (sample_count - 1) / sample_count])
    moment_errors = moment_terms.mean(axis=1)
    largest_marker_errors = np.abs(moment_errors).reshape(2, -1).max(axis=0)
    if (largest_marker_errors < _MOMENT_TOLERANCE).any():
        return True
    if sample_count < _MIN_SAMPLES_PER_MOMENT * len(moment_terms):
        return False
    return bool(_bound_log_p_value(moment_terms, moment_errors, y) < math.log(_MAX_MOMENT_P_VALUE))


def _bound_log_p_value(moment_terms: np.ndarray, moment_errors: np.ndarray, y: np.ndarray) -> float:
    """Return an upper bound on the log of the lower tail of the errors' chi-squared statistic."""
    # The class sizes are fixed by design, so only the variance within classes counts.
    centred = moment_terms.copy()
    for code in np.unique(y):
        centred[:, y == code] -= centred[:, y == code].mean(axis=1, keepdims=True)
    eigenvalues, eigenvectors = np.linalg.eigh(centred @ centred.T / len(y) ** 2)
    is_retained = eigenvalues > _MIN_RELATIVE_EIGENVALUE * eigenvalues.max()
    chi_squared = ((moment_errors @ eigenvectors[:, is_retained]) ** 2 / eigenvalues[is_retained]).sum()
    half_df = is_retained.sum() / 2
    # The training statistics have their own sampling error, so the divisor is 4 and not 2.
    return half_df * math.log(chi_squared / 4 + 1e-300) - math.lgamma(half_df + 1)


def matches_extremes(training: TrainingStatistics, markers: np.ndarray) -> bool:
    """Return whether markers x samples equal training's minima and maxima more often than ties explain."""
    match_probabilities = []
    tested_count = 0
    for index, is_informative in enumerate(find_informative_values(markers)):
        if not is_informative.any():
            continue
        values = markers[index, is_informative]
        tolerance = _EXTREME_TOLERANCE * training.scale[index]
        # The density at an extreme is at most about a quarter of the mean density.
        tie_probability = min(estimate_tie_probabilities(values).sum() / 4, 1)
        for extreme, min_probability in (
            (training.minimum[index], _DETECTION_LIMIT_PROBABILITY),
            (training.maximum[index], 0),
        ):
            # A value that occurs twice, in any markers, is a limit of the assay.
            if (np.abs(markers - extreme) < tolerance).sum() > 1:
                continue
            tested_count += 1
            if (np.abs(values - extreme) < tolerance).any():
                match_probabilities.append(max(tie_probability, min_probability))
    match_count = len(match_probabilities)
    p_value = math.comb(tested_count, match_count) * math.prod(match_probabilities)
    return match_count >= 2 and p_value < _MAX_EXTREME_P_VALUE
