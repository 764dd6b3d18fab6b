"""Summary statistics of an assay's values, from which its scale is inferred. They never use the outcome."""

from functools import cached_property

import numpy as np

from .assay import Assay

MAX_LOG_VALUE = 50  # above any log2 intensity or Ct
_SENTINELS = (99.0, 999.0, 9999.0, -99.0, -999.0, -9999.0)
_MAX_SAMPLED_VALUES = 4_000
_MAX_SAMPLED_FEATURES = 200
_MAX_SAMPLED_SAMPLES = 100
_MIN_VALUES_PER_FEATURE = 3
_MIN_ABUNDANT_FEATURES = 3
# Logarithms of abundant features vary by a few percent of their mean, and amounts by much more.
_MAX_LOG_VARIATION = 0.25
_MAX_LOG_SKEWNESS = 0.1  # Amounts that vary by more are skewed to the right.
_MIN_VALUES_FOR_SKEWNESS = 100
_MIN_LOG_MAXIMUM = 4
# Scaled counts are integer multiples of one step in each sample: they lie on a lattice.
_LATTICE_SAMPLE_COUNT = 8
_LATTICE_FEATURE_COUNT = 1_000
_LATTICE_VALUE_COUNT = 12
_MIN_LATTICE_VALUES = 4
_LATTICE_TOLERANCE = 1e-6  # relative; it allows for single precision
_MAX_LATTICE_DEVIATION = 0.05  # in steps
_MAX_SMALLEST_COUNT = 5_000


def _select_spaced_indices(length: int, max_count: int) -> np.ndarray:
    """Return at most `max_count` evenly spaced indices below `length`."""
    return np.linspace(0, length - 1, min(length, max_count)).astype(np.int64)


def _find_lattice_step(values: np.ndarray) -> float:
    """Return the largest step of which the sorted positive `values` are integer multiples, or NaN."""
    steps = values[0] / np.arange(1, _MAX_SMALLEST_COUNT + 1)
    for value in values[1:]:
        multiples = value / steps
        tolerance = np.minimum(_LATTICE_TOLERANCE * multiples, _MAX_LATTICE_DEVIATION)
        steps = steps[np.abs(multiples - multiples.round()) < tolerance]
    return float(steps[0]) if len(steps) else np.nan


class ValueProfile:
    """Statistics of an evenly spaced subset of an assay's values. Each is computed on first use."""

    def __init__(self, assay: Assay) -> None:
        self._assay = assay
        self._totals = assay.totals
        self.feature_count = len(assay.features)

    @cached_property
    def _sampled_values(self) -> np.ndarray:
        """Return a sorted subset of the values that are neither zero nor missing."""
        entries = self._assay.matrix.data
        values = np.asarray(entries[_select_spaced_indices(len(entries), _MAX_SAMPLED_VALUES)])
        return np.sort(values[~np.isnan(values)])

    @cached_property
    def sentinel(self) -> float | None:
        """Return a code such as 999 that is the only large value in the assay, or None."""
        extremes = np.concatenate([self._totals.minimum, self._totals.maximum])
        outliers = np.unique(extremes[np.isfinite(extremes) & (np.abs(extremes) > MAX_LOG_VALUE)])
        if len(outliers) != 1 or outliers[0] not in _SENTINELS:
            return None
        other_values = self._sampled_values[self._sampled_values != outliers[0]]
        return float(outliers[0]) if np.abs(other_values).max(initial=0) <= MAX_LOG_VALUE else None

    @cached_property
    def measurements(self) -> np.ndarray:
        """Return a sorted subset of the values, without zeros, missing values and the sentinel."""
        return self._sampled_values[self._sampled_values != self.sentinel]

    def get_quantile(self, probability: float) -> float:
        """Return a quantile of `measurements`, or NaN if there are none."""
        values = self.measurements
        return float(values[round(probability * (len(values) - 1))]) if len(values) else np.nan

    @cached_property
    def maximum(self) -> float:
        """Return the largest value other than the sentinel."""
        return float(self._totals.maximum.max()) if self.sentinel is None else self.get_quantile(1)

    @cached_property
    def has_negative_values(self) -> bool:
        return bool((self._totals.minimum < 0).any())

    @cached_property
    def is_integer(self) -> bool:
        return not self._totals.fractional_count.any()

    @cached_property
    def undetected_fraction(self) -> float:
        """Return the fraction of the values that are zero or missing."""
        detected_counts = self._totals.nonzero_count - self._totals.missing_count
        return float(1 - detected_counts.mean() / self.feature_count)

    @cached_property
    def small_integer_fraction(self) -> float:
        """Return the fraction of integers in the lower half of `measurements`."""
        lower_half = self.measurements[: (len(self.measurements) + 1) // 2]
        return float(np.mean(lower_half % 1 == 0)) if len(lower_half) else 0.0

    @cached_property
    def total_range(self) -> tuple[float, float]:
        """Return the 5th and 95th percentiles of the samples' totals."""
        lower, upper = np.quantile(self._totals.library_size, [0.05, 0.95])
        return float(lower), float(upper)

    def _sample_abundant_features(self) -> np.ma.MaskedArray:
        """Return the most abundant quarter of a subset of features x samples, masked where undetected."""
        rows = self._assay.get_dense_rows(_select_spaced_indices(self.feature_count, _MAX_SAMPLED_FEATURES))
        rows = rows[:, _select_spaced_indices(rows.shape[1], _MAX_SAMPLED_SAMPLES)]
        values = np.ma.masked_array(rows, np.isnan(rows) | (rows == 0) | (rows == self.sentinel))
        values = values[values.count(axis=1) >= _MIN_VALUES_PER_FEATURE]
        abundance_order = np.argsort(-values.filled(0).mean(axis=1))
        return values[abundance_order[: max(_MIN_ABUNDANT_FEATURES, len(values) // 4)]]

    @cached_property
    def is_logarithmic(self) -> bool:
        """Return whether the values are small, and vary as little or as symmetrically as logarithms do."""
        if not _MIN_LOG_MAXIMUM < self.maximum <= MAX_LOG_VALUE:
            return False
        if self.get_quantile(0.1) < self.maximum / 100 and self.undetected_fraction < 0.01:
            return False  # Logarithms that are often this close to zero would also reach it.
        values = self._sample_abundant_features()
        if len(values) == 0:
            return False
        means = values.mean(axis=1)
        standard_deviations = values.std(axis=1, ddof=1)
        if self.is_integer:  # Counts have at least the variance of a Poisson distribution.
            is_underdispersed = np.ma.median(standard_deviations**2 / means) < 0.5
            return bool(is_underdispersed and np.ma.median(means) > 3)
        z_scores = (values - means[:, None]) / standard_deviations[:, None]
        skewness = (z_scores**3).mean(axis=1)
        is_symmetric = (
            values.count() >= _MIN_VALUES_FOR_SKEWNESS and np.ma.median(skewness) < _MAX_LOG_SKEWNESS
        )
        return bool(np.ma.median(standard_deviations / means) < _MAX_LOG_VARIATION or is_symmetric)

    @cached_property
    def is_scaled_counts(self) -> bool:
        """Return whether each sample holds integers times a sample-specific factor, as CPM does."""
        sample_indices = _select_spaced_indices(len(self._assay.samples), _LATTICE_SAMPLE_COUNT)
        feature_indices = _select_spaced_indices(self.feature_count, _LATTICE_FEATURE_COUNT)
        subset = self._assay.take(feature_indices, sample_indices)
        sample_steps = []
        for sample_values in subset.get_dense_rows(np.arange(len(feature_indices))).T:
            distinct_values = np.unique(sample_values[sample_values > 0])
            if len(distinct_values) >= _MIN_LATTICE_VALUES:
                sample_steps.append(_find_lattice_step(distinct_values[:_LATTICE_VALUE_COUNT]))
        # Rounding gives steps that are powers of ten, and an instrument's resolution gives equal ones.
        exponents = np.log10(sample_steps)
        factors = np.array(sample_steps)[np.abs(exponents - exponents.round()) > _LATTICE_TOLERANCE]
        return 2 * len(factors) > len(sample_steps) and bool(factors.max() > 1.001 * factors.min())
