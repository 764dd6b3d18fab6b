"""How much of an assay's strongest associations with the outcome exceeds what chance would give.

The best of 20,000 uninformative features looks stronger than an informative one among 20. A feature's
*reliability* is the proportion of its chi-squared statistic that such selection does not explain.
"""

from typing import NamedTuple

import numpy as np

_TOP_COUNT = 10  # the strongest features, from which an assay's reliability is estimated
_MIN_RELIABILITY = 0.02
_MIN_STATISTIC = 1e-9


class Reliability(NamedTuple):
    """Reliabilities from 0 to 1. Both arrays broadcast to the shape (..., n_features) of the statistics."""

    of_assay: np.ndarray
    of_features: np.ndarray  # the assay's, or more for a feature that stands out alone


class AssayNullModel(NamedTuple):
    """What determines the statistics that screening finds in assays without any signal.

    Attributes:
        feature_counts: (n_assays,): the number of features among which the candidates were chosen.
        inflation: The factor by which dependent samples inflate a chi-squared statistic.
    """

    feature_counts: np.ndarray
    inflation: float

    def estimate_reliability(
        self, assay_code: int, statistics: np.ndarray, degrees_of_freedom: int = 1
    ) -> Reliability:
        """Compare the chi-squared `statistics` (..., n_features) of one assay with their null quantiles.

        The features may be a subset of the assay, provided that they include its strongest ones.
        """
        from scipy.special import chdtri

        statistics = np.maximum(statistics / self.inflation, _MIN_STATISTIC)
        observed = np.sort(statistics)[..., -_TOP_COUNT:]
        tail_probabilities = (np.arange(observed.shape[-1]) + 0.5) / self.feature_counts[assay_code]
        expected = chdtri(degrees_of_freedom, tail_probabilities)
        of_assay = np.maximum(1 - expected.sum() / observed.sum(axis=-1, keepdims=True), _MIN_RELIABILITY)
        return Reliability(of_assay, np.maximum(of_assay, 1 - expected[0] / statistics))
