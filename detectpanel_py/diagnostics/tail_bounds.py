"""Bounds on binomial tail probabilities, on the log scale."""

import math


def compute_neg_log_p_value(success_count: int, trial_count: int, probability: float) -> float:
    """Return Chernoff's lower bound on -log P(X >= success_count), X ~ Binomial(trial_count, probability)."""
    expected_count = trial_count * probability
    if success_count <= expected_count or probability <= 0:
        return 0.0
    bound = success_count * math.log(success_count / expected_count)
    failure_count = trial_count - success_count
    if failure_count:
        bound += failure_count * math.log(failure_count / (trial_count * (1 - probability)))
    return bound


def compute_log_binomial(n: int, k: int) -> float:
    """Return the logarithm of the binomial coefficient "n choose k"."""
    return math.lgamma(n + 1) - math.lgamma(k + 1) - math.lgamma(n - k + 1)
