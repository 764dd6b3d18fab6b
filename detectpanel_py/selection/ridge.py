"""Ridge regression on all features: a comparator for a panel, and the preconditioner of forward selection."""

import numpy as np

_PENALTY = 0.3  # relative to the kernel, which is the mean product of two samples' standardised features
_INTERCEPT_VARIANCE = 100  # Added to the kernel, this leaves the intercept almost unpenalised.
_MAX_MULTIPLICATIONS = 2e9  # to form one split's Gram matrix
_MAX_VALUES = 20_000_000


def get_max_ridge_features(sample_count: int) -> int:
    """Return how many features a ridge model may use within the limits on time and memory.

    Beyond that number, the features of highest training AUC represent all of them.
    """
    max_in_dual_form = _MAX_MULTIPLICATIONS / sample_count**2
    max_in_primal_form = np.sqrt(_MAX_MULTIPLICATIONS / sample_count)
    return int(min(_MAX_VALUES / sample_count, max(max_in_dual_form, max_in_primal_form)))


def _build_kernel(inputs: np.ndarray) -> np.ndarray:
    """Return the samples' kernel matrix, with the penalty on its diagonal."""
    feature_count, sample_count = inputs.shape
    return inputs.T @ inputs / feature_count + _INTERCEPT_VARIANCE + _PENALTY * np.eye(sample_count)


def predict_leave_one_study_out(
    inputs: np.ndarray, targets: np.ndarray, train_masks: np.ndarray, studies: np.ndarray
) -> np.ndarray:
    """Return what `predict_leave_one_out` does, but predict each sample from the other `studies` alone."""
    kernel = _build_kernel(inputs)
    predictions = np.zeros(targets.shape)
    for set_index, train_mask in enumerate(train_masks):
        indices = np.flatnonzero(train_mask)
        inverse = np.linalg.inv(kernel[np.ix_(indices, indices)])
        set_targets = targets[:, set_index, indices]
        dual_coefficients = set_targets @ inverse
        for study in np.unique(studies[indices]):
            rows = np.flatnonzero(studies[indices] == study)
            residuals = np.linalg.solve(inverse[np.ix_(rows, rows)], dual_coefficients[:, rows].T).T
            predictions[:, set_index, indices[rows]] = set_targets[:, rows] - residuals
    return predictions


def predict_leave_one_out(inputs: np.ndarray, targets: np.ndarray, train_masks: np.ndarray) -> np.ndarray:
    """Return leave-one-out predictions of kernel ridge regression within each set of samples.

    The closed form is `target - (K^-1 target) / diag(K^-1)`. Each set's inverse is a Schur complement within
    the inverse for all samples, so one inversion serves every set.

    Args:
        inputs: (n_features, n_samples), standardised.
        targets: (n_targets, n_sets, n_samples). A value outside its set has no effect.
        train_masks: (n_sets, n_samples): the samples of each set.

    Returns:
        An array of the shape of `targets`, with 0 outside each set.
    """
    inverse = np.linalg.inv(_build_kernel(inputs))
    predictions = np.zeros(targets.shape)
    for set_index, train_mask in enumerate(train_masks):
        excluded_rows = inverse[~train_mask]
        correction = excluded_rows
        if len(excluded_rows):
            correction = np.linalg.inv(excluded_rows[:, ~train_mask]) @ excluded_rows
        set_targets = targets[:, set_index]
        masked_targets = set_targets * train_mask
        dual_coefficients = masked_targets @ inverse - masked_targets @ correction.T @ excluded_rows
        diagonal = inverse.diagonal() - (excluded_rows * correction).sum(axis=0)
        residuals = dual_coefficients[:, train_mask] / diagonal[train_mask]
        predictions[:, set_index, train_mask] = set_targets[:, train_mask] - residuals
    return predictions


def predict_ridge_scores(
    training_inputs: np.ndarray, targets: np.ndarray, new_inputs: np.ndarray, feature_count: int
) -> np.ndarray:
    """Fit a ridge regression, and return its scores (n_new[, n_targets]) for new samples.

    Args:
        training_inputs: (n_inputs, n_training), standardised.
        targets: (n_training[, n_targets]).
        new_inputs: (n_inputs, n_new), standardised in the same way.
        feature_count: The number of inputs that are features, which scales the penalty.
    """
    input_count, sample_count = training_inputs.shape
    penalty = _PENALTY * feature_count
    centred_targets = (targets - targets.mean(axis=0)).astype(training_inputs.dtype)
    if input_count < sample_count:
        gram = (training_inputs @ training_inputs.T).astype(float) + penalty * np.eye(input_count)
        coefficients = np.linalg.solve(gram, training_inputs @ centred_targets)
    else:
        gram = (training_inputs.T @ training_inputs).astype(float) + penalty * np.eye(sample_count)
        dual_coefficients = np.linalg.solve(gram, centred_targets).astype(training_inputs.dtype)
        coefficients = training_inputs @ dual_coefficients
    return (coefficients.T @ new_inputs).T
