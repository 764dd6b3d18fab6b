"""Forward selection by ridge regression on correlations, for many sets of samples at once.

The search fits no model, so one pass yields a panel of every size. Three axes recur:

- a *set* is a weighting of the samples, such as an inner fold's training samples;
- a *path* is one run of forward selection on one set;
- a *target* is a response to explain. Several classes have several targets, over which a gain is summed.
"""

from typing import NamedTuple

import numpy as np

from .._kernels.forward_selection import MIN_VARIANCE, PathState, SufficientStatistics, run_paths

# The ridge penalty's two parts, in units of samples.
_WITHIN_CLASS_PENALTY = 75  # on a marker's variance within the classes
_MEDIAN_VARIANCE_PENALTY = 15  # on the median marker's variance: a marker that hardly varies is mostly noise

_SHARED_NOISE_SD = 1e3  # relative to the median marker's SD
_PRIOR_DEGREES_OF_FREEDOM = 4
_REWEIGHTING_ITERATIONS = 5
_MIN_UNEXPLAINED_VARIANCE = 0.05


class Paths(NamedTuple):
    """The result of forward selection."""

    selected: np.ndarray  # (n_paths, n_steps): the index of the input that each step added
    length: np.ndarray  # (n_paths,): the number of steps at which an input was available
    gain: np.ndarray  # (n_paths, n_steps): the cumulative variance explained
    correlation: np.ndarray  # (n_paths, n_steps, n_steps): between the selected inputs

    def take(self, path_indices: np.ndarray) -> "Paths":
        """Return the paths at these indices."""
        return Paths(*(array[path_indices] for array in self))


def _list_assay_markers(assay_codes: np.ndarray | None, marker_count: int) -> list[slice | np.ndarray]:
    """Return the input indices of each assay's markers."""
    if assay_codes is None:
        return [slice(marker_count)]
    return [np.flatnonzero(assay_codes == code) for code in np.unique(assay_codes)]


class ForwardSearch:
    """The moments of the inputs and the targets in each set, and forward selection on them.

    Args:
        inputs: (n_inputs, n_samples), standardised over all samples: the markers, then the covariate terms.
        input_scale: (n_inputs,): the SD by which each input was divided.
        covariate_count: The number of covariate terms.
        sample_weights: (n_sets, n_samples). A sample of weight zero is outside the set.
        targets: (n_targets, n_samples).
        assay_codes: (n_markers,): each marker's assay. Variances are compared only within an assay.

    Attributes:
        mean: (n_sets, n_inputs): each input's weighted mean.
        targets: (n_targets, n_sets, n_samples): the targets, made orthonormal within each set.
        target_correlation: (n_targets, n_sets, n_inputs).
        ridge: (n_sets, n_inputs): the penalty that is added to the diagonal of the correlation matrix.
    """

    def __init__(
        self,
        inputs: np.ndarray,
        input_scale: np.ndarray,
        covariate_count: int,
        sample_weights: np.ndarray,
        targets: np.ndarray,
        assay_codes: np.ndarray | None = None,
    ) -> None:
        self.inputs = inputs
        self.marker_count = len(inputs) - covariate_count
        self._sample_counts = np.count_nonzero(sample_weights, axis=1)[:, None]
        self._weights = sample_weights / sample_weights.sum(axis=1, keepdims=True)

        self.mean = self._weights @ inputs.T
        variance = self._weights @ (inputs * inputs).T - self.mean**2
        self._has_variance = variance > MIN_VARIANCE
        self._sd = np.sqrt(np.maximum(variance, MIN_VARIANCE))
        self._unscaled_sd = self._sd * input_scale  # in the units of the transformed values

        self.targets = self._orthonormalise(targets)
        self.target_correlation = self.compute_covariance(self.targets)
        self._within_variance = np.maximum(1 - (self.target_correlation**2).sum(axis=0), MIN_VARIANCE)
        self.ridge = self._compute_ridge(assay_codes)

    def _orthonormalise(self, targets: np.ndarray) -> np.ndarray:
        """Return the targets after centring and Gram-Schmidt orthonormalisation within each set."""
        basis: list[np.ndarray] = []
        for target in targets:
            residual = target - self._weights @ target[:, None]
            for earlier in basis:
                projection = (self._weights * residual * earlier).sum(axis=1, keepdims=True)
                residual = residual - earlier * projection
            variance = (self._weights * residual**2).sum(axis=1, keepdims=True)
            basis.append(residual / np.sqrt(np.maximum(variance, MIN_VARIANCE)))
        return np.array(basis)

    def _compute_ridge(self, assay_codes: np.ndarray | None) -> np.ndarray:
        variance = self._unscaled_sd**2
        median_variance = np.ones(variance.shape)
        for markers in _list_assay_markers(assay_codes, self.marker_count):
            median_variance[:, markers] = np.median(variance[:, markers], axis=1, keepdims=True)
        penalty = (
            _WITHIN_CLASS_PENALTY * self._within_variance
            + _MEDIAN_VARIANCE_PENALTY * median_variance / variance
        )
        ridge = penalty / self._sample_counts
        # Covariates are adjusted for almost in full, whatever their units.
        ridge[:, self.marker_count :] = 1 / self._sample_counts
        return ridge

    def compute_statistics(self) -> np.ndarray:
        """Return each input's likelihood-ratio statistic (n_sets, n_inputs) against the targets.

        Without an association, it is chi-squared with a degree of freedom for each target.
        """
        effective_sample_counts = 1 / (self._weights**2).sum(axis=1, keepdims=True)
        bartlett_correction = 2 + len(self.targets) / 2
        return -np.maximum(effective_sample_counts - bartlett_correction, 1) * np.log(self._within_variance)

    def shrink_inputs(self, factors: np.ndarray) -> None:
        """Raise the ridge so that each input's gain and weight alone are multiplied by its factor, up to 1.

        `factors` has the shape of `ridge`.
        """
        self.ridge = (1 + self.ridge) / factors - 1

    def compute_covariance(self, values: np.ndarray) -> np.ndarray:
        """Return the covariance (..., n_sets, n_inputs) of `values` (..., n_sets, n_samples) with the inputs.

        Each input is standardised within the set.
        """
        weighted = self._weights * values
        covariance = weighted @ self.inputs.T - weighted.sum(axis=-1, keepdims=True) * self.mean
        return covariance / self._sd * self._has_variance

    def compute_class_means(self, indicators: np.ndarray) -> np.ndarray:
        """Return the targets' means (n_sets, n_targets, n_classes). `indicators` is class x sample."""
        sums = (self._weights * self.targets) @ indicators.T
        class_weights = np.maximum(self._weights @ indicators.T, MIN_VARIANCE)
        return (sums / class_weights).swapaxes(0, 1)

    def _collect_statistics(self, set_indices: np.ndarray, zero_sum: bool) -> SufficientStatistics:
        """Return the kernel's statistics, with a path for each of `set_indices`."""
        shared_noise_sd = np.zeros((len(set_indices), len(self.inputs)))
        if zero_sum:
            marker_sd = self._unscaled_sd[set_indices, : self.marker_count]
            median_sd = np.median(marker_sd, axis=1, keepdims=True)
            shared_noise_sd[:, : self.marker_count] = _SHARED_NOISE_SD * median_sd / marker_sd
        return SufficientStatistics(
            sample_weights=np.ascontiguousarray(self._weights[set_indices]),
            mean=np.ascontiguousarray(self.mean[set_indices]),
            inverse_sd=np.ascontiguousarray((self._has_variance / self._sd)[set_indices]),
            target_correlation=np.ascontiguousarray(self.target_correlation.swapaxes(0, 1)[set_indices]),
            within_variance=np.ascontiguousarray(self._within_variance[set_indices]),
            shared_noise_sd=shared_noise_sd,
        )

    def select_inputs(
        self,
        target_covariance: np.ndarray,
        set_indices: np.ndarray,
        initial_inputs: np.ndarray,
        step_count: int,
        zero_sum: bool,
    ) -> Paths:
        """Run forward selection. Each step adds the marker that explains most variance under the ridge.

        Args:
            target_covariance: (n_targets, n_sets, n_inputs): each input's covariance with what to explain.
            set_indices: (n_paths,): the set of each path.
            initial_inputs: (n_paths, n_initial): the inputs that each path starts with.
            step_count: The number of inputs to select, including the initial ones.
            zero_sum: Whether to select for weights that sum to zero on the transformed scale. The markers
                then share a noise term so large that only such weights cancel it.
        """
        path_count = len(set_indices)
        input_count = len(self.inputs)
        statistics = self._collect_statistics(set_indices, zero_sum)
        is_marker = np.arange(input_count) < self.marker_count
        state = PathState(
            residual_covariance=np.ascontiguousarray(target_covariance.swapaxes(0, 1)[set_indices]),
            residual_variance=np.ascontiguousarray(
                1 + self.ridge[set_indices] + statistics.shared_noise_sd**2
            ),
            is_eligible=np.ascontiguousarray(self._has_variance[set_indices] & is_marker),
            cholesky_factor=np.empty((path_count, step_count, input_count)),
            correlation=np.empty((path_count, step_count, input_count)),
            selected=np.full((path_count, step_count), -1, np.int64),
            gain=np.empty((path_count, step_count)),
            length=np.zeros(path_count, np.int64),
        )
        state.selected[:, : initial_inputs.shape[1]] = initial_inputs[:, :step_count]
        run_paths(self.inputs, self.marker_count, statistics, state)
        correlation = np.take_along_axis(state.correlation, state.selected[:, None], axis=2)
        return Paths(state.selected, state.length, state.gain.cumsum(axis=1), correlation)

    def fit_weights(
        self, paths: Paths, set_indices: np.ndarray, input_counts: np.ndarray, zero_sum: bool
    ) -> tuple[np.ndarray, np.ndarray]:
        """Fit a ridge regression on the first `input_counts` (n_paths,) inputs of each path.

        The weights have a Student t prior, fitted by iterative reweighting, which relaxes the ridge for a
        strong marker. With `zero_sum`, the markers' weights sum to zero on the transformed scale.

        Returns:
            The weights per unit of `inputs`, of shape (n_paths, n_steps, n_targets), with zeros for unused
            steps; and the covariance of their predictions with the targets, (n_paths, n_targets, n_targets).
        """
        selected = set_indices[:, None], paths.selected  # Indexes an array of set x input.
        step_count = paths.selected.shape[1]
        is_used = np.arange(step_count) < np.minimum(input_counts, paths.length)[:, None]
        target_correlation = np.moveaxis(self.target_correlation[:, *selected] * is_used, 0, 2)
        input_correlation = paths.correlation * is_used[:, None] * is_used[:, :, None]
        is_used_marker = is_used * (paths.selected < self.marker_count)
        constraint = (is_used_marker / self._unscaled_sd[selected])[..., None]
        right_hand_sides = np.concatenate([target_correlation, constraint], axis=2)
        sample_counts = self._sample_counts[set_indices]

        prior_ridge = self.ridge[selected]
        ridge = prior_ridge
        for _ in range(_REWEIGHTING_ITERATIONS):
            solution = np.linalg.solve(
                input_correlation + ridge[:, None] * np.eye(step_count), right_hand_sides
            )
            weights, constraint_direction = np.split(solution, [-1], axis=2)
            if zero_sum:
                multiplier = (weights * constraint).sum(axis=1) / (constraint_direction * constraint).sum(
                    axis=1
                )
                weights = weights - constraint_direction * multiplier[:, None]
            explained = (weights * target_correlation).mean(axis=2).sum(axis=1, keepdims=True)
            unexplained = np.maximum(1 - explained, _MIN_UNEXPLAINED_VARIANCE)
            squared_t = sample_counts * prior_ridge * (weights**2).mean(axis=2) / unexplained
            ridge = prior_ridge * (_PRIOR_DEGREES_OF_FREEDOM + 1) / (_PRIOR_DEGREES_OF_FREEDOM + squared_t)
        return weights / self._sd[selected][..., None], target_correlation.swapaxes(1, 2) @ weights
