"""Wald standard errors that allow for repeated samples of a subject."""

import numpy as np


def compute_wald_errors(
    information: np.ndarray, score_residuals: np.ndarray, subjects: np.ndarray | None
) -> np.ndarray:
    """Return the standard error of each parameter, shape (n_parameters,).

    With `subjects`, it is the larger of the model-based error and the cluster-robust (sandwich) one, because
    the latter alone is too small in small cohorts.

    Args:
        information: The observed information, shape (n_parameters, n_parameters).
        score_residuals: Each sample's contribution to the gradient, shape (n_parameters, n_samples).
        subjects: Each sample's subject code, or None if the samples are independent.
    """
    covariance = np.linalg.inv(information)
    variances = covariance.diagonal()
    if subjects is not None and len(score_residuals):
        subject_residuals = np.array([np.bincount(subjects, row) for row in score_residuals])
        robust_variances = ((covariance @ subject_residuals) ** 2).sum(axis=1)
        variances = np.maximum(variances, robust_variances)
    return np.sqrt(variances)
