"""The mapping of several studies to the scale of one of them, which allows for their case mix."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd

from ..config.settings import Settings
from ..data.disclosure import contains_date
from ..data.studies import group_by_study
from ..errors import InputError
from ..scoring.expression import InputExpression
from .samples import Samples
from .step import ExpressionContext, Inputs, MarkerStep
from .study_statistics import StudyStatistics, compute_scale_factor


def require_shareable_study_names(labels: np.ndarray, column: str) -> None:
    """Raise `InputError` if a study's name may not be stored in a model file."""
    if any(map(contains_date, set(labels))):
        raise InputError(
            f"The studies in column {column!r} are named by dates, which a model file may not hold.",
            "Rename them, as study1 and study2.",
        )


@dataclass(frozen=True, eq=False)
class Harmonise(MarkerStep):
    """Maps each value to the scale of the reference study, as `(value - offset) / factor`.

    Attributes:
        column: The sample-sheet column of studies.
        studies: The names of the training studies. The first is the reference.
        factors: (n_studies,): each study's scale, relative to the reference.
        features: The features that the step maps.
        offsets: (n_features, n_studies). It is NaN where a study has no value of a feature.
        means: (n_features,): the mean of the mapped training values.
        sds: (n_features,): their pooled SD within the studies.
        effects: (n_features, n_outcome_columns): the slope of the mapped values on the outcome.
    """

    name = "harmonise"

    column: str
    studies: list[str]
    factors: np.ndarray
    features: list[str]
    offsets: np.ndarray
    means: np.ndarray
    sds: np.ndarray
    effects: np.ndarray

    def __post_init__(self) -> None:
        if not self.features:  # JSON does not keep the shape of an empty array.
            object.__setattr__(self, "offsets", np.empty((0, len(self.studies))))

    @classmethod
    def is_enabled(cls, settings: Settings) -> bool:
        return False  # It needs every feature after the sample steps; see `from_statistics`.

    @classmethod
    def fit(cls, inputs: Inputs, training: Samples, settings: Settings) -> Self:
        raise TypeError("This step is not fitted on a panel. Use Harmonise.from_statistics.")

    @classmethod
    def from_statistics(cls, column: str, features: list[str], statistics: StudyStatistics) -> Self:
        """Return the step for the training studies that `statistics` summarise."""
        factors = statistics.estimate_scale_factors()
        effects = statistics.estimate_effects(factors)
        # Each study's mean on the reference's scale, as it would be with the case mix of all the studies.
        centres = statistics.means / factors - effects @ statistics.case_mixes.T
        means = centres[:, 0]
        offsets = (centres - means[:, None]) * factors
        sds = statistics.pool_sds(factors)
        return cls(column, statistics.studies, factors, features, offsets, means, sds, effects)

    @cached_property
    def _feature_index(self) -> pd.Index:
        return pd.Index(self.features, dtype=object)

    def _get_rows(self, features: list[str]) -> np.ndarray:
        rows = self._feature_index.get_indexer(features)
        if (rows < 0).any():
            raise KeyError(f"The step does not map {features[int(np.argmin(rows))]!r}.")
        return rows

    def select_features(self, features: list[str]) -> Self:
        """Return the step for these features alone."""
        rows = self._get_rows(features)
        return replace(
            self,
            features=list(features),
            offsets=self.offsets[rows],
            means=self.means[rows],
            sds=self.sds[rows],
            effects=self.effects[rows],
        )

    def select_studies(self, studies: list[str]) -> Self:
        """Return the step for these studies alone, of which the first must be the reference."""
        columns = [self.studies.index(study) for study in studies]
        return replace(self, studies=studies, factors=self.factors[columns], offsets=self.offsets[:, columns])

    def lock(self, training: Samples, markers: list[str]) -> Self:
        return self.select_features(markers)

    def get_mapping(self, study: str) -> tuple[np.ndarray, float]:
        """Return the offset of each of `features`, and the factor, of one of `studies`."""
        study_index = self.studies.index(study)
        return self.offsets[:, study_index], float(self.factors[study_index])

    def _estimate_mapping(
        self, values: np.ndarray, rows: np.ndarray, case_mix: np.ndarray | None = None
    ) -> tuple[np.ndarray, float]:
        """Return the offsets and the factor of a further study, from its `values` of the features at `rows`.

        `case_mix` is its mean outcome minus that of the training samples. None assumes that they are equal.
        """
        table = pd.DataFrame(values.T)
        factor = compute_scale_factor(table.std().to_numpy(), self.sds[rows])
        expected_means = self.means[rows] + (0 if case_mix is None else self.effects[rows] @ case_mix)
        return table.mean().to_numpy() - expected_means * factor, factor

    def add_study(self, study: str, values: np.ndarray, case_mix: np.ndarray) -> Self:
        """Return the step with the mapping of a study that did not train it; see `_estimate_mapping`."""
        offsets, factor = self._estimate_mapping(values, np.arange(len(self.features)), case_mix)
        return replace(
            self,
            studies=[*self.studies, study],
            factors=np.append(self.factors, factor),
            offsets=np.column_stack([self.offsets, offsets]),
        )

    def apply(self, inputs: Inputs, samples: Samples) -> Inputs:
        """Return the mapped inputs.

        A held-out study has no mapping yet, so its samples' values, without their outcomes, provide one.
        """
        rows = self._get_rows(inputs.names)
        mapped = np.empty_like(inputs.values)
        for study, columns in group_by_study(samples.get_labels(self.column)).items():
            values = inputs.values[:, columns]
            if study in self.studies:
                offsets, factor = self.get_mapping(study)
                offsets = offsets[rows]
            else:
                offsets, factor = self._estimate_mapping(values, rows)
            mapped[:, columns] = (values - offsets[:, None]) / factor
        return inputs.with_values(mapped)

    def describe(self) -> str:
        return (
            "Each study was mapped to the scale of the largest training study, by one factor for the "
            "study and an offset for each feature. The offsets allowed for the study's case mix."
        )

    def list_identity_terms(self) -> list[str]:
        numbers = np.concatenate([self.factors, self.offsets.ravel()])
        return [*self.studies, *(f"{number:.9g}" for number in numbers)]

    def build_expressions(
        self, inputs: list[InputExpression], context: ExpressionContext
    ) -> list[InputExpression]:
        return inputs  # The expression reads the scale of the reference study.
