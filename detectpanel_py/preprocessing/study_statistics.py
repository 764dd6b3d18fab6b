"""The moments of each feature in each training study, from which the harmonisation is estimated."""

from collections.abc import Iterable
from typing import NamedTuple, Self

import numpy as np

from ..data.studies import group_by_study

_MIN_VARIANCE = 1e-18


def compute_scale_factor(sds: np.ndarray, reference_sds: np.ndarray) -> float:
    """Return the median ratio of the SDs of the features that vary on both scales; 1 if none does."""
    varies = (sds**2 > _MIN_VARIANCE) & (reference_sds**2 > _MIN_VARIANCE)
    return float(np.median(sds[varies] / reference_sds[varies])) if varies.any() else 1.0


def _summarise_study(values: np.ndarray, outcomes: np.ndarray) -> tuple[np.ndarray, ...]:
    """Return each feature's count, mean, sum of squares, and sums of products with the centred `outcomes`."""
    is_observed = ~np.isnan(values)
    counts = is_observed.sum(axis=1)
    means = np.where(is_observed, values, 0).sum(axis=1) / np.where(counts, counts, np.nan)
    deviations = np.where(is_observed, values - means[:, None], 0)
    return counts, means, (deviations**2).sum(axis=1), deviations @ outcomes


class StudyStatistics(NamedTuple):
    """Moments within studies. The outcome is the family's null residuals, with a column for each score."""

    studies: list[str]  # the largest first
    case_mixes: np.ndarray  # (n_studies, n_columns): the mean outcome, minus that of all samples
    outcome_squares: np.ndarray  # (n_columns, n_columns): the sums of products of the outcome within studies
    counts: np.ndarray  # (n_features, n_studies): the number of observed values
    means: np.ndarray  # (n_features, n_studies)
    squares: np.ndarray  # (n_features, n_studies): the sum of squared deviations from the mean
    products: np.ndarray  # (n_features, n_studies, n_columns): the sum of deviation x outcome

    @classmethod
    def from_blocks(cls, blocks: Iterable[np.ndarray], labels: np.ndarray, residuals: np.ndarray) -> Self:
        """Summarise `blocks` of transformed features x samples, whose studies are `labels`."""
        indices_by_study = group_by_study(labels)
        studies = sorted(indices_by_study, key=lambda study: -len(indices_by_study[study]))
        study_indices = [indices_by_study[study] for study in studies]
        outcomes = residuals.reshape(len(labels), -1)
        study_means = np.array([outcomes[indices].mean(axis=0) for indices in study_indices])
        centred = [outcomes[indices] - mean for indices, mean in zip(study_indices, study_means, strict=True)]

        block_moments = []
        for block in blocks:
            by_study = map(_summarise_study, (block[:, indices] for indices in study_indices), centred)
            block_moments.append([np.stack(moment, axis=1) for moment in zip(*by_study, strict=True)])
        moments = map(np.concatenate, zip(*block_moments, strict=True))
        outcome_squares = np.vstack(centred).T @ np.vstack(centred)
        return cls(studies, study_means - outcomes.mean(axis=0), outcome_squares, *moments)

    def estimate_scale_factors(self) -> np.ndarray:
        """Return each study's scale relative to the first, with shape (n_studies,).

        One factor serves all features. A marker's own SD would include its effect, and so shrink it most
        in the studies where it works best.
        """
        sds = np.sqrt(self.squares / np.maximum(self.counts - 1, 1))
        return np.array([compute_scale_factor(study_sds, sds[:, 0]) for study_sds in sds.T])

    def pool_sds(self, factors: np.ndarray) -> np.ndarray:
        """Return each feature's SD within the studies, on the scale of the first."""
        degrees_of_freedom = np.maximum(self.counts - 1, 0).sum(axis=1)
        return np.sqrt((self.squares / factors**2).sum(axis=1) / np.maximum(degrees_of_freedom, 1))

    def estimate_effects(self, factors: np.ndarray) -> np.ndarray:
        """Return each feature's slopes (n_features, n_columns) on the outcome within the studies.

        A slope is shrunk to zero unless it exceeds the largest that chance gives among so many features.
        Otherwise the offsets of chance markers would encode each study's case mix, and look like signal.
        """
        products = (self.products / factors[:, None]).sum(axis=1)
        observed_fractions = np.maximum(self.counts.sum(axis=1), 1) / self.counts.max(axis=0).sum()
        slopes = products @ np.linalg.pinv(self.outcome_squares, 1e-10) / observed_fractions[:, None]
        explained_squares = (slopes * products).sum(axis=1)
        residual_squares = (self.squares / factors**2).sum(axis=1) - explained_squares
        residual_count = np.maximum(self.counts.sum(axis=1) - len(self.studies) - slopes.shape[1], 1)
        chi_squares = explained_squares / np.maximum(residual_squares / residual_count, _MIN_VARIANCE)
        chance_limit = 2 * np.log(len(slopes)) + slopes.shape[1]
        return slopes * (1 - (chance_limit / np.maximum(chi_squares, chance_limit)) ** 2)[:, None]
