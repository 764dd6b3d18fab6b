"""The preference for markers whose effect repeats across the training studies."""

import numpy as np

from .batches import build_batch_indicators

_MIN_VARIANCE = 1e-12
_MIN_UNEXPLAINED_VARIANCE = 0.05
# Real markers differ somewhat between studies, so one that keeps this fraction of its effect agrees in full.
_FULL_AGREEMENT = 0.7
_MIN_AGREEMENT = 0.05


def shrink_to_common_effect(effects: np.ndarray, precisions: np.ndarray) -> np.ndarray:
    """Return the random-effects mean of `effects`, shrunk to zero as far as their disagreement explains it.

    The first axis is the studies, and `precisions` are inverse sampling variances, with 0 for a study that
    has no estimate. An effect that only one study shows gives about zero. Effects that differ only by
    chance give their fixed-effect mean. The between-study variance is DerSimonian and Laird's.
    """
    total_precision = np.maximum(precisions.sum(axis=0), _MIN_VARIANCE)
    fixed_mean = (precisions * effects).sum(axis=0) / total_precision
    excess_q = (precisions * (effects - fixed_mean) ** 2).sum(axis=0) - ((precisions > 0).sum(axis=0) - 1)
    q_per_variance = total_precision - (precisions**2).sum(axis=0) / total_precision
    between_variance = np.maximum(excess_q, 0) / np.maximum(q_per_variance, _MIN_VARIANCE)

    weights = precisions / (1 + precisions * between_variance)
    total_weight = np.maximum(weights.sum(axis=0), _MIN_VARIANCE)
    mean = (weights * effects).sum(axis=0) / total_weight
    excess_variance = 1 / total_weight - 1 / total_precision
    return mean * np.maximum(1 - excess_variance / np.maximum(mean**2, _MIN_VARIANCE), 0)


def compute_agreement(inputs: np.ndarray, targets: np.ndarray, studies: np.ndarray) -> np.ndarray:
    """Return how far each input's effect repeats across the studies, from near 0 (not at all) to 1.

    Args:
        inputs: (n_inputs, n_samples), standardised, and centred within each study.
        targets: (n_targets, n_samples), centred within each study.
        studies: (n_samples,) codes.
    """
    indicators = build_batch_indicators(studies)
    target_squares = (targets**2 @ indicators.T).T[..., None]  # study x target x 1
    products = np.array([(targets * indicator) @ inputs.T for indicator in indicators])
    total_squares = np.maximum(target_squares.sum(axis=0), _MIN_VARIANCE)
    pooled_slopes = products.sum(axis=0) / total_squares
    explained_variance = pooled_slopes**2 * total_squares / len(studies)
    unexplained_variance = np.maximum(inputs.var(axis=1) - explained_variance, _MIN_UNEXPLAINED_VARIANCE)

    slopes = products / np.maximum(target_squares, _MIN_VARIANCE)
    common_slopes = shrink_to_common_effect(slopes, target_squares / unexplained_variance)
    retained_variance = (common_slopes**2 * total_squares / len(studies)).sum(axis=0)
    retained = np.sqrt(retained_variance / np.maximum(explained_variance.sum(axis=0), _MIN_VARIANCE))
    return np.clip(retained / _FULL_AGREEMENT, _MIN_AGREEMENT, 1)
