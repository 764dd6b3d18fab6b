"""The base class of the steps that normalise a sample by the mean deviation of some features' levels."""

from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np

from .._kernels.compensated_sum import MEAN, summarise_rows
from ..data.studies import group_by_study
from .levels import compute_mean_shift, read_levels
from .samples import Samples
from .step import SampleStep

_CENTRING_ITERATIONS = 10


def fit_centres(levels: np.ndarray) -> np.ndarray:
    """Return each feature's mean level. With missing values, alternate with the samples' shifts."""
    centres = np.nan_to_num(summarise_rows(levels)[MEAN])
    # A marker is detected more often in samples with more material, which biases its plain mean.
    if np.isnan(levels).any():
        for _ in range(_CENTRING_ITERATIONS):
            centres = np.nan_to_num(summarise_rows(levels - compute_mean_shift(levels, centres))[MEAN])
    return centres


@dataclass(frozen=True, eq=False)
class CentredStep(SampleStep):
    """Normalises by a sample's shift: the mean deviation of the levels of `features` from their centres.

    Each study has its own centres. Otherwise a missing feature would move the shift by that study's offsets.

    Attributes:
        method: The transform method.
        features: The features that give the shift.
        centres: Each one's mean level in training.
        study_column: The sample-sheet column of studies; None without studies.
        study_centres: By study, the centres. They have the same mean as `centres`.
    """

    method: str
    features: list[str]
    centres: np.ndarray
    study_column: str | None = field(default=None, kw_only=True)
    study_centres: dict[str, np.ndarray] = field(default_factory=dict, kw_only=True)

    def add_studies(self, samples: Samples, column: str | None) -> Self:
        """Return the step with the centres of each study in `column` that it does not know yet."""
        if column is None or not self.features:
            return self
        study_centres = dict(self.study_centres)
        for study, indices in group_by_study(samples.get_labels(column)).items():
            if study not in study_centres:
                study_centres[study] = self._fit_study_centres(samples.take(indices))
        return replace(self, study_column=column, study_centres=study_centres)

    def _fit_study_centres(self, samples: Samples) -> np.ndarray:
        levels = read_levels(samples, self.features, self.method)
        is_measured = ~np.isnan(levels).all(axis=1)
        offsets = np.zeros(len(self.features))
        if is_measured.any():
            differences = fit_centres(levels[is_measured]) - self.centres[is_measured]
            offsets[is_measured] = differences - differences.mean()
        return self.centres + offsets

    def select_study(self, study: str) -> Self:
        if self.study_column is None:
            return self
        return replace(self, centres=self.study_centres[study], study_column=None, study_centres={})

    def compute_shift(self, samples: Samples) -> np.ndarray:
        """Return each sample's shift. A held-out study's own values provide its centres."""
        levels = read_levels(samples, self.features, self.method)
        if self.study_column is None:
            return compute_mean_shift(levels, self.centres)
        study_centres = self.add_studies(samples, self.study_column).study_centres
        shifts = np.empty(len(samples))
        for study, indices in group_by_study(samples.get_labels(self.study_column)).items():
            shifts[indices] = compute_mean_shift(levels[:, indices], study_centres[study])
        return shifts
