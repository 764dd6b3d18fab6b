"""Method comparison statistics: linear mappings between two platforms' marker values, and their agreement.

Arrays of values are transformed markers x samples, with NaN where a marker was not detected.
"""

from collections.abc import Iterable
from typing import NamedTuple, Self

import numpy as np
import pandas as pd

from .._kernels.compensated_sum import MEAN, MEDIAN, SD, summarise_rows
from ..diagnostics.dead_assays import MIN_VALUE_COUNT, UNDETECTED, ClassStatistics
from ..metrics.delong import Z_95

MIN_CORRELATION = 0.7  # between a marker's paired measurements, for it to keep its full weight
_MAX_SLOPE_SAMPLE_COUNT = 1000  # The Passing-Bablok slope costs O(n²).
_TIE_TOLERANCE = 1e-9
_FULL_WEIGHT_CLASS_SIZE = 10
_KURTOSIS_FACTOR = 2  # by which the variance of a marker's log SD exceeds that of a normal sample's
_UNPAIRED_SIGNIFICANCE_LEVEL = 0.05
_PAIRED_SIGNIFICANCE_LEVEL = 0.2  # A mapping from pairs is precise, so a needless one costs little.
# An assay is dead if it misses this fraction of the pairs, where the original platform missed at most that.
_MIN_NEW_MISSING_FRACTION = 0.8
_MAX_ORIGINAL_MISSING_FRACTION = 0.2


class LinearMapping(NamedTuple):
    """For each marker, `original = intercept + slope * new`. Slopes are positive."""

    intercept: np.ndarray
    slope: np.ndarray
    is_fitted: np.ndarray  # whether the marker was detected often enough to have a mapping of its own
    correlation: np.ndarray  # of the paired measurements; NaN without pairs
    dead_reasons: np.ndarray  # why the marker's assay gives no signal, or ""

    @classmethod
    def create_identity(cls, marker_count: int) -> Self:
        return cls(
            intercept=np.zeros(marker_count),
            slope=np.ones(marker_count),
            is_fitted=np.ones(marker_count, bool),
            correlation=np.full(marker_count, np.nan),
            dead_reasons=np.full(marker_count, "", object),
        )

    @classmethod
    def join(cls, mappings: Iterable["LinearMapping"], marker_indices: Iterable[np.ndarray]) -> Self:
        """Return the mapping of a panel, from `mappings` of the disjoint markers at `marker_indices`."""
        order = np.argsort(np.concatenate(list(marker_indices)))
        return cls(*(np.concatenate(values)[order] for values in zip(*mappings, strict=True)))

    def take(self, marker_indices: np.ndarray) -> "LinearMapping":
        return LinearMapping(*(values[marker_indices] for values in self))

    @property
    def is_dead(self) -> np.ndarray:
        return self.dead_reasons != ""

    @property
    def is_identity(self) -> bool:
        """Whether the mapping leaves the values of every working assay as they are."""
        is_unchanged = (self.intercept == 0) & (self.slope == 1)
        return bool((is_unchanged | self.is_dead).all())

    @property
    def is_failed(self) -> np.ndarray:
        """For each marker, whether its assay is dead or correlates poorly with the original."""
        return (self.correlation < MIN_CORRELATION) | self.is_dead

    @property
    def weight_factor(self) -> np.ndarray:
        """The factor on each marker's coefficient: 0 if dead, its correlation if that is poor, or else 1."""
        return np.select([self.is_dead, self.is_failed], [0.0, np.maximum(self.correlation, 0)], 1.0)

    def map_to_original_scale(self, new: np.ndarray) -> np.ndarray:
        return self.intercept[:, None] + self.slope[:, None] * new


def _complete_mapping(
    intercept: np.ndarray, slope: np.ndarray, correlation: np.ndarray, dead_reasons: np.ndarray
) -> LinearMapping:
    """Give each marker whose intercept is NaN the median intercept and slope of the working assays."""
    is_fitted = ~np.isnan(intercept)
    is_donor = is_fitted & (dead_reasons == "")
    default_intercept = np.median(intercept[is_donor]) if is_donor.any() else 0.0
    default_slope = np.median(slope[is_donor]) if is_donor.any() else 1.0
    intercept = np.where(is_fitted, intercept, default_intercept)
    slope = np.where(is_fitted, slope, default_slope)
    return LinearMapping(intercept, slope, is_fitted, correlation, dead_reasons)


def _centre_rows(values: np.ndarray, mask: np.ndarray) -> np.ndarray:
    """Subtract each row's mean over `mask`, and set the entries outside it to 0."""
    masked = np.where(mask, values, 0)
    counts = np.maximum(mask.sum(axis=1, keepdims=True), 1)
    return (masked - masked.sum(axis=1, keepdims=True) / counts) * mask


def _correlate_rows(original: np.ndarray, new: np.ndarray) -> np.ndarray:
    """Return each marker's Pearson correlation over its complete pairs: 0 if constant, NaN if too few."""
    is_complete = ~np.isnan(original + new)
    original = _centre_rows(original, is_complete)
    new = _centre_rows(new, is_complete)
    norm_product = np.sqrt((original * original).sum(axis=1) * (new * new).sum(axis=1))
    correlation = (original * new).sum(axis=1) / np.where(norm_product > 1e-12, norm_product, np.inf)
    return np.where(is_complete.sum(axis=1) >= MIN_VALUE_COUNT, correlation, np.nan)


def _fit_passing_bablok(original: np.ndarray, new: np.ndarray) -> tuple[float, float]:
    """Return the intercept and slope of one marker's equivariant Passing-Bablok regression; NaN if too few.

    The slope is the median absolute slope between two samples. It allows for error in both measurements, in
    any units, and is robust to outliers.
    """
    is_complete = ~np.isnan(original + new)
    original = original[is_complete]
    new = new[is_complete]
    if len(original) < MIN_VALUE_COUNT:
        return np.nan, np.nan
    first, second = np.triu_indices(min(len(original), _MAX_SLOPE_SAMPLE_COUNT), 1)
    original_differences = np.abs(original[first] - original[second])
    new_differences = np.abs(new[first] - new[second])
    is_untied = (original_differences > _TIE_TOLERANCE) & (new_differences > _TIE_TOLERANCE)
    log_slopes = np.log(original_differences[is_untied] / new_differences[is_untied])
    slope = float(np.exp(np.median(log_slopes))) if is_untied.any() else 1.0
    return float(np.median(original - slope * new)), slope


def fit_mapping_from_pairs(original: np.ndarray, new: np.ndarray, *, is_relative: bool) -> LinearMapping:
    """Return each marker's Passing-Bablok regression, from samples that were measured on both platforms.

    If the values are relative to the panel's own mean (`is_relative`), one failed assay disturbs them all.
    The correlations are then computed after each sample's median disturbance is subtracted.
    """
    intercept, slope = np.transpose([_fit_passing_bablok(*rows) for rows in zip(original, new, strict=True)])
    correlation = _correlate_rows(original, new)
    if is_relative and (correlation < MIN_CORRELATION).any() and np.nanmedian(correlation) > 0:
        differences = new - original
        differences -= summarise_rows(differences)[MEAN, :, None]
        sample_disturbances = summarise_rows(differences.T)[MEDIAN]
        correlation = _correlate_rows(original, new - sample_disturbances)
    is_undetected = (
        np.isnan(intercept)
        & (np.isnan(original).mean(axis=1) <= _MAX_ORIGINAL_MISSING_FRACTION)
        & (np.isnan(new).mean(axis=1) >= _MIN_NEW_MISSING_FRACTION)
    )
    return _complete_mapping(intercept, slope, correlation, np.where(is_undetected, UNDETECTED, ""))


def has_systematic_difference(original: np.ndarray, new: np.ndarray) -> bool:
    """Test paired values for a constant or proportional bias in any marker.

    Each marker gets Bradley and Blackwood's F test of equal means and variances, which regresses the pairs'
    differences on their sums. Fisher's method combines the markers.
    """
    from scipy.special import chdtrc, fdtrc

    p_values = []
    for differences, sums in zip(original - new, original + new, strict=True):
        is_complete = ~np.isnan(differences)
        differences = differences[is_complete]
        if len(differences) < MIN_VALUE_COUNT:
            return True  # No bias can be ruled out.
        design = np.column_stack([np.ones(len(differences)), sums[is_complete]])
        fitted = design @ np.linalg.lstsq(design, differences)[0]
        degrees_of_freedom = len(differences) - 2
        residual_variance = ((differences - fitted) ** 2).sum() / degrees_of_freedom
        f_statistic = (fitted**2).sum() / 2 / max(residual_variance, 1e-24)
        p_values.append(max(fdtrc(2, degrees_of_freedom, f_statistic), 1e-300))
    combined_p_value = chdtrc(2 * len(p_values), -2 * np.log(p_values).sum())
    return bool(combined_p_value < _PAIRED_SIGNIFICANCE_LEVEL)


def _shrink_slopes(log_ratios: np.ndarray, variances: np.ndarray) -> np.ndarray:
    """Return slopes from log SD ratios and their sampling `variances`, by empirical Bayes shrinkage.

    An SD from a few samples is imprecise. So each ratio is shrunk towards their mean, and the mean towards 0.
    A marker whose ratio is not finite gets the common slope.
    """
    is_known = np.isfinite(log_ratios)
    known_count = is_known.sum()
    if not known_count:
        return np.ones(len(log_ratios))
    mean_ratio = log_ratios[is_known].mean()
    within_variance = variances[is_known].mean()
    between_variance = max(log_ratios[is_known].var(ddof=1) - within_variance, 0) if known_count > 1 else 0
    deviations = (log_ratios - mean_ratio) * between_variance / (between_variance + variances)
    mean_shrinkage = max(1 - within_variance / np.sqrt(known_count) / (mean_ratio**2 + 1e-12), 0)
    return np.exp(mean_ratio * mean_shrinkage + np.where(is_known, deviations, 0))


def compute_class_weights(counts: np.ndarray) -> np.ndarray:
    """Return equal weights for classes with these sample `counts`, reduced for a class that is small."""
    return np.minimum(counts, _FULL_WEIGHT_CLASS_SIZE)


class _ClassComparison:
    """Weighted averages over classes x markers, so that each class is compared with its training samples."""

    def __init__(self, training: ClassStatistics, new: ClassStatistics) -> None:
        self.training = training
        self.new = new
        self.weights = np.where(new.is_usable, compute_class_weights(new.counts), 0)

    def average_classes(self, values: np.ndarray) -> np.ndarray:
        """Return each marker's weighted mean over the classes in which its value is finite."""
        weights = np.where(np.isfinite(values), self.weights, 0)
        return np.where(weights > 0, weights * values, 0).sum(axis=0) / weights.sum(axis=0)

    def compute_variance_of_average(self, variances: np.ndarray) -> np.ndarray:
        return self.average_classes(variances * self.weights / self.weights.sum(axis=0))

    def compute_log_sd_ratios(self) -> tuple[np.ndarray, np.ndarray]:
        """Return each marker's log of the training SD over the new SD, and its sampling variance."""
        variances = 0.5 / (self.new.counts - 1) + 0.5 / np.maximum(self.training.counts - 1, 1)
        log_ratios = self.average_classes(np.log(self.training.sds / self.new.sds))
        return log_ratios, _KURTOSIS_FACTOR * self.compute_variance_of_average(variances)


@np.errstate(divide="ignore", invalid="ignore")
def fit_mapping_from_classes(
    training: ClassStatistics, new: ClassStatistics, dead_reasons: np.ndarray
) -> LinearMapping:
    """Return the mapping that matches unpaired class means and SDs. A dead assay gets the common slope."""
    comparison = _ClassComparison(training, new)
    log_ratios, variances = comparison.compute_log_sd_ratios()
    slope = _shrink_slopes(np.where(dead_reasons == "", log_ratios, np.nan), variances)
    intercept = comparison.average_classes(training.means - slope * new.means)
    return _complete_mapping(intercept, slope, np.full(len(slope), np.nan), dead_reasons)


def _compute_supported_fraction(z_scores: np.ndarray, correlation: np.ndarray) -> float:
    """Return the fraction of an estimated change to apply: 0 if not significant, and near 1 if clear."""
    from scipy.special import chdtri

    is_known = ~np.isnan(z_scores)
    if not is_known.any():
        return 0.0
    # Satterthwaite's degrees of freedom for a sum of correlated squares.
    degrees_of_freedom = is_known.sum() ** 2 / (correlation[np.ix_(is_known, is_known)] ** 2).sum()
    critical_value = chdtri(degrees_of_freedom, _UNPAIRED_SIGNIFICANCE_LEVEL) / degrees_of_freedom
    mean_square = np.mean(z_scores[is_known] ** 2)
    return float(1 - (critical_value / max(mean_square, critical_value)) ** 2)


@np.errstate(divide="ignore", invalid="ignore")
def shrink_mapping(
    mapping: LinearMapping, training: ClassStatistics, new: ClassStatistics, correlation: np.ndarray
) -> LinearMapping:
    """Shrink a mapping from unpaired samples towards the identity, by the joint evidence of all markers.

    `correlation` is between the markers. The sampling error of the training means counts too.
    """
    comparison = _ClassComparison(training, new)
    pivot = np.where(mapping.is_fitted, comparison.average_classes(new.means), training.means.mean(axis=0))
    shift = mapping.intercept + (mapping.slope - 1) * pivot
    shift_variance = comparison.compute_variance_of_average(
        training.sds**2 / training.counts + (mapping.slope * new.sds) ** 2 / new.counts
    )
    log_ratios, ratio_variance = comparison.compute_log_sd_ratios()
    shift_z_scores = np.where(mapping.is_dead, np.nan, shift / np.sqrt(shift_variance))
    ratio_z_scores = np.where(mapping.is_dead, np.nan, log_ratios / np.sqrt(ratio_variance))
    fraction = max(
        _compute_supported_fraction(shift_z_scores, correlation),
        _compute_supported_fraction(ratio_z_scores, correlation),
    )
    slope = mapping.slope**fraction
    intercept = fraction * shift + (1 - slope) * pivot
    # A dead assay keeps the mapping that takes its background into the training range.
    return mapping._replace(
        intercept=np.where(mapping.is_dead, mapping.intercept, intercept),
        slope=np.where(mapping.is_dead, mapping.slope, slope),
    )


def compute_limits_of_agreement(original: np.ndarray, new: np.ndarray) -> pd.DataFrame:
    """Return, for each row, the mean of `new - original` and its Bland-Altman 95% limits of agreement."""
    summary = summarise_rows(new - original)
    bias = summary[MEAN]
    margin = Z_95 * summary[SD]
    return pd.DataFrame({"bias": bias, "limit_low": bias - margin, "limit_high": bias + margin})
