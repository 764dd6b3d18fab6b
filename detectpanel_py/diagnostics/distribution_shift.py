"""Statistics that compare new samples with a model's training samples. Arrays are features x samples.

A panel's markers change with the disease. Most other features do not, so a set of such reference features
shows the measurement scale of a sample whatever its class. Values are transformed, and NaN where undetected.
"""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from .._kernels.compensated_sum import COUNT, MEAN, MEDIAN, SD, summarise_rows
from ..records import stored_as

REFERENCE_FEATURE_COUNT = 100
MIN_BATCH_SIZE = 5
_MIN_FEATURE_COUNT = 8
_MIN_CLASS_VALUE_COUNT = 3
_MIN_CONTROL_DETECTION_RATE = 0.95
_NORMAL_IQR = 1.35  # in SDs
# An outlier lies this many SDs beyond the training range, in addition to a tolerance.
_MIN_OUTLIER_SDS = 2
_MAX_OUTLIER_SDS = 5
_LOG_SPREAD_TOLERANCE = 0.15
_WIDE_LOG_SPREAD_TOLERANCE = 0.25
_MIN_PROFILE_FEATURE_COUNT = 30
_MIN_PROFILE_DETECTION_RATE = 0.8
_MIN_PROFILE_SHIFT = 0.5  # in training SDs
_MEDIAN_CHI_SQUARE = 0.455  # with one degree of freedom
_MIXTURE_MARGIN_Z = 3
_LOG_SD_RATIO_TOLERANCE = 0.5


@stored_as("Usual")
class ReferenceRange(NamedTuple):
    """The minimum, 2.5% and 97.5% quantiles, maximum and robust SD of a per-sample statistic in training."""

    least: float
    low: float
    high: float
    greatest: float
    sd: float

    @classmethod
    def fit(cls, values: np.ndarray) -> "ReferenceRange":
        """Return the range of the finite `values`, or zeros if there are none."""
        finite_values = values[np.isfinite(values)]
        sorted_values = np.sort(finite_values) if len(finite_values) else np.zeros(1)
        tail_count = len(sorted_values) // 40
        quarter_count = len(sorted_values) // 4
        interquartile_range = sorted_values[-1 - quarter_count] - sorted_values[quarter_count]
        return cls(
            least=float(sorted_values[0]),
            low=float(sorted_values[tail_count]),
            high=float(sorted_values[-1 - tail_count]),
            greatest=float(sorted_values[-1]),
            sd=float(interquartile_range / _NORMAL_IQR),
        )

    def compare(self, values: np.ndarray, tolerance: float, outlier_sds: float) -> tuple[np.ndarray, float]:
        """Return the mask of outliers, and the shift of the median, which is 0 if within `tolerance`."""
        margin = outlier_sds * self.sd
        is_outlier = np.maximum(self.least - values, values - self.greatest) > tolerance + margin
        valid_values = values[~np.isnan(values)]
        valid_count = len(valid_values)
        if valid_count == 0:
            return is_outlier, 0.0
        median = float(np.median(valid_values))
        excess = max(self.low - median, median - self.high)
        is_shifted = valid_count >= MIN_BATCH_SIZE and excess > tolerance + margin / np.sqrt(valid_count)
        if is_shifted or 2 * is_outlier.sum() > valid_count:
            return is_outlier, median - (self.low + self.high) / 2
        return is_outlier, 0.0


class ShiftResult(NamedTuple):
    """How new samples differ from training. A statistic is 0 unless it exceeds its tolerance.

    Attributes:
        is_outlier: For each sample, whether it alone is on another scale.
        is_checked: For each sample, whether it has enough reference features for the check.
        level: The shift that all features share.
        log_spread_ratio: log2 of the ratio of the SDs across features.
        profile_shift: The typical feature-specific shift, in training SDs.
    """

    is_outlier: np.ndarray
    is_checked: np.ndarray
    level: float
    log_spread_ratio: float
    profile_shift: float


@stored_as("Landmarks")
@dataclass(frozen=True, eq=False)
class ShiftReference:
    """Training statistics of the reference features, and of the markers within each class.

    Attributes:
        features: The ids of the reference features.
        centres: Their means.
        sds: Their SDs.
        level: The range of the samples' median offsets from `centres`.
        spread: The range of the samples' log2 SD ratios across features.
        least_detected: The detected fraction of `features` below which a sample is a blank.
        marker_means: The markers' means, as classes x markers.
        marker_sds: The markers' SDs, as classes x markers.
        class_offsets: The class means minus `centres`, as classes x features. None if not recorded, and
            feature-specific shifts are then not tested.
        detection_rates: Each reference feature's detection rate. None if not recorded.
        sample_count: The number of training samples. 0 if not recorded.
    """

    features: list[str]
    centres: np.ndarray
    sds: np.ndarray
    level: ReferenceRange
    spread: ReferenceRange
    least_detected: float
    marker_means: np.ndarray
    marker_sds: np.ndarray
    class_offsets: np.ndarray | None = None
    detection_rates: np.ndarray | None = None
    sample_count: int = 0

    @classmethod
    def fit(cls, features: list[str], values: np.ndarray, markers: np.ndarray, y: np.ndarray) -> Self:
        """Return the statistics of the reference features' `values` and of the `markers`, for classes `y`."""
        summary = summarise_rows(values)
        rows = np.flatnonzero(summary[COUNT] >= 2)
        values = values[rows]
        centres = summary[MEAN, rows]
        sds = summary[SD, rows]
        level, spread = _compute_level_and_spread(values, centres, sds)
        marker_summary = _summarise_by_class(markers, y)
        return cls(
            features=[features[row] for row in rows],
            centres=centres,
            sds=sds,
            level=ReferenceRange.fit(level),
            spread=ReferenceRange.fit(spread),
            least_detected=_compute_blank_limit(values),
            marker_means=marker_summary[:, MEAN],
            marker_sds=marker_summary[:, SD],
            class_offsets=_summarise_by_class(values, y)[:, MEAN] - centres,
            detection_rates=summary[COUNT, rows] / len(y),
            sample_count=len(y),
        )

    def find_blanks(self, values: np.ndarray, is_present: np.ndarray) -> np.ndarray:
        """Return a mask of the samples in which almost none of the present features was detected."""
        if is_present.sum() < _MIN_FEATURE_COUNT:
            return np.zeros(values.shape[1], bool)
        return (~np.isnan(values[is_present])).mean(axis=0) < self.least_detected

    def find_failed_runs(self, values: np.ndarray, is_present: np.ndarray) -> np.ndarray:
        """Return a mask of the samples that lack every present feature which training nearly always had."""
        if self.detection_rates is None:
            is_control = is_present & (self.least_detected > 0)
        else:
            is_control = is_present & (self.detection_rates >= _MIN_CONTROL_DETECTION_RATE)
        return np.isnan(values[is_control]).all(axis=0) & is_control.any()

    def compare(
        self, values: np.ndarray, is_present: np.ndarray, level_tolerance: float, spread_factor: float = 1
    ) -> ShiftResult | None:
        """Return how new samples differ from training, or None if they have too few reference features.

        Args:
            values: The new samples' values of `features`.
            is_present: Whether the new data have each of `features`.
            level_tolerance: The common shift that is always tolerated.
            spread_factor: A factor for the log2 spread ratio that is always tolerated.
        """
        level, spread = _compute_level_and_spread(
            values[is_present], self.centres[is_present], self.sds[is_present]
        )
        is_checked = ~np.isnan(level)
        if not is_checked.any():
            return None
        outlier_sds, spread_tolerance = self._get_tolerances()
        outlier_sds *= np.sqrt(len(is_present) / is_present.sum())
        is_level_outlier, level_shift = self.level.compare(level, level_tolerance, outlier_sds)
        is_spread_outlier, spread_shift = self.spread.compare(
            spread, spread_factor * spread_tolerance, outlier_sds
        )
        is_outlier = is_level_outlier | is_spread_outlier
        profile_shift = self._compute_profile_shift((values - level)[:, is_checked & ~is_outlier])
        return ShiftResult(is_outlier, is_checked, level_shift, spread_shift, profile_shift)

    def _get_tolerances(self) -> tuple[float, float]:
        """Return the number of SDs that makes an outlier, and the log2 spread ratio that is tolerated."""
        # A model without a recorded sample count was locked with these limits, and its calls must not change.
        if self.sample_count == 0:
            return _MAX_OUTLIER_SDS, _WIDE_LOG_SPREAD_TOLERANCE
        # Statistics of few features have heavy tails.
        outlier_sds = _MIN_OUTLIER_SDS * np.sqrt(REFERENCE_FEATURE_COUNT / len(self.features))
        return min(outlier_sds, _MAX_OUTLIER_SDS), _LOG_SPREAD_TOLERANCE

    def _compute_profile_shift(self, values: np.ndarray) -> float:
        """Return the typical feature-specific shift in SDs, or 0 if sampling noise can explain it."""
        new_sample_count = values.shape[1]
        if self.class_offsets is None or new_sample_count == 0:
            return 0.0
        summary = summarise_rows(values)
        # The detected values of a feature near its detection limit are biased upwards.
        is_well_detected = summary[COUNT] >= _MIN_PROFILE_DETECTION_RATE * new_sample_count
        offsets = np.where(is_well_detected, summary[MEAN], np.nan) - self.centres
        variance = _compute_profile_variance(offsets, self.sds, self.class_offsets)
        # These are multiples of the variance of a mean, since features are correlated and have heavy tails.
        noise_variance = 4 / new_sample_count + 3 / self.sample_count
        return float(np.sqrt(variance)) if variance > _MIN_PROFILE_SHIFT**2 + noise_variance else 0.0


def _compute_blank_limit(values: np.ndarray) -> float:
    """Return the lower of a quarter of the 5th percentile and a tenth of the median detected fraction."""
    detected_fractions = np.sort((~np.isnan(values)).sum(axis=0)) / max(len(values), 1)
    fifth_percentile = detected_fractions[len(detected_fractions) // 20]
    median = detected_fractions[len(detected_fractions) // 2]
    return float(min(fifth_percentile / 4, median / 10))


def _compute_level_and_spread(
    values: np.ndarray, centres: np.ndarray, sds: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Return each sample's level and log2 spread ratio against training; NaN if it has too few features."""
    is_detected = ~np.isnan(values)
    detected_counts = is_detected.sum(axis=0)
    has_enough_features = detected_counts >= max(_MIN_FEATURE_COUNT, len(values) / 4)
    divisors = np.where(has_enough_features, detected_counts, np.nan)

    def compute_variance(matrix: np.ndarray) -> np.ndarray:
        mean = np.where(is_detected, matrix, 0).sum(axis=0) / divisors
        return np.where(is_detected, (matrix - mean) ** 2, 0).sum(axis=0) / divisors

    level = summarise_rows((values - centres[:, None]).T)[MEDIAN]
    with np.errstate(divide="ignore", invalid="ignore"):
        expected_variance = compute_variance(centres[:, None]) + sds**2 @ is_detected / divisors
        spread = np.log2(compute_variance(values) / expected_variance) / 2
    return np.where(has_enough_features, level, np.nan), spread


def _compute_profile_variance(offsets: np.ndarray, sds: np.ndarray, class_offsets: np.ndarray) -> float:
    """Return the robust variance of `offsets`, in SDs, that neither a common level nor a class explains."""
    is_usable = ~np.isnan(offsets) & (sds > 0)
    if is_usable.sum() < _MIN_PROFILE_FEATURE_COUNT:
        return np.nan
    predictors = np.vstack([np.ones(len(sds)), class_offsets])
    design = (predictors[:, is_usable] / sds[is_usable]).T
    z_scores = offsets[is_usable] / sds[is_usable]
    coefficients, *_ = np.linalg.lstsq(design, z_scores, rcond=None)
    residuals = z_scores - design @ coefficients
    return float(np.median(residuals**2) / _MEDIAN_CHI_SQUARE)


def _summarise_by_class(values: np.ndarray, y: np.ndarray) -> np.ndarray:
    """Return classes x statistics x features. A class with too few values gets the pooled statistics."""
    pooled = np.nan_to_num(summarise_rows(values))
    class_count = max(y.max() + 1, 2)
    by_class = np.array([summarise_rows(values[:, y == code]) for code in range(class_count)])
    return np.where(by_class[:, [COUNT]] >= _MIN_CLASS_VALUE_COUNT, by_class, pooled)


def _compute_distance_to_mixtures(points: np.ndarray) -> float:
    """Return the root mean square distance from zero to the nearest convex combination of the rows.

    The minimum is approximated by repeated line searches towards each row, in steps of a tenth.
    """
    nearest = points[0]
    step_sizes = np.linspace(0, 1, 11)[:, None, None]
    for _ in range((len(points) - 1) ** 2):
        mixtures = (nearest + step_sizes * (points - nearest)).reshape(-1, len(nearest))
        nearest = mixtures[(mixtures**2).sum(axis=1).argmin()]
    return float(np.sqrt((nearest**2).mean()))


def compare_with_class_mixtures(
    markers: np.ndarray, class_means: np.ndarray, class_sds: np.ndarray, training_size: int, tolerance: float
) -> tuple[bool, bool]:
    """Return whether the markers' means, and whether their SDs, fit no mixture of the training classes.

    `class_means` and `class_sds` are classes x markers, and `tolerance` is in training SDs.
    """
    summary = summarise_rows(markers)
    total_sds = np.sqrt((class_sds**2).mean(axis=0) + class_means.var(axis=0))
    is_usable = (summary[COUNT] >= MIN_BATCH_SIZE) & (total_sds > 0)
    if not is_usable.any():
        return False, False
    summary = summary[:, is_usable]
    class_sds = class_sds[:, is_usable]
    total_sds = total_sds[is_usable]
    margin = _MIXTURE_MARGIN_Z * np.sqrt(1 / summary[COUNT].mean() + 2 / training_size)
    distance = _compute_distance_to_mixtures((class_means[:, is_usable] - summary[MEAN]) / total_sds)
    with np.errstate(divide="ignore", invalid="ignore"):
        log_narrowing = np.median(np.log2(class_sds.min(axis=0) / summary[SD]))
        log_widening = np.median(np.log2(summary[SD] / np.maximum(total_sds, class_sds.max(axis=0))))
    # The SD of one marker varies widely if a class has a few extreme samples.
    max_log_ratio = _LOG_SD_RATIO_TOLERANCE + 2 * margin / np.sqrt(is_usable.sum())
    has_other_sds = max(log_narrowing, log_widening) > max_log_ratio and np.isfinite(log_narrowing)
    return bool(distance > tolerance + margin), bool(has_other_sds)


def follows_class_direction(markers: np.ndarray, class_means: np.ndarray) -> np.ndarray:
    """Return for each sample whether all its detected markers deviate in the direction of one class."""
    centre = class_means.mean(axis=0)
    # The shape is classes x markers x samples.
    sign_products = np.sign(class_means - centre)[:, :, None] * np.sign(markers - centre[:, None])
    contradicts_class = (sign_products < 0).any(axis=1)
    return ~contradicts_class.all(axis=0)
