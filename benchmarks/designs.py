"""Two-class populations from which a cohort, and then new patients, can be drawn."""

from functools import cache
from typing import NamedTuple, TypeAlias

import numpy as np
import pandas as pd
from cohorts import read_cohort

FEATURE_COUNT = 150
NEW_PATIENT_COUNT = 4000
# The fractions of a feature's variance that lie between and within subjects.
SUBJECT_VARIANCE = 0.6
VISIT_VARIANCE = 0.4

Tables: TypeAlias = tuple[pd.DataFrame, pd.DataFrame]
"""Values (features x samples), and metadata."""


class PublicCohort(NamedTuple):
    name: str
    outcome: str
    positive: str


class Design(NamedTuple):
    """A population, and the size of a cohort from it.

    Attributes:
        subject_count: The number of subjects in a cohort.
        prevalence: The proportion of cases.
        effects: The difference between the classes of each true marker, in SDs.
        is_skewed: Whether the values are log-normal instead of normal.
        visit_count: The number of samples of each subject.
        source: A public cohort to draw from, instead of simulating.
    """

    subject_count: int
    prevalence: float
    effects: tuple[float, ...] = ()
    is_skewed: bool = False
    visit_count: int = 1
    source: PublicCohort | None = None

    def __str__(self) -> str:
        size = f"{self.subject_count} x {self.visit_count}" if self.visit_count > 1 else self.subject_count
        signal = (
            self.source.name if self.source else f"{len(self.effects)} of {max(self.effects, default=0):g} SD"
        )
        skew = ", skewed" if self.is_skewed else ""
        return f"{size}, {self.prevalence:.0%} cases, {signal}{skew}"

    def draw_cohorts(self, seed: int) -> tuple[Tables, Tables]:
        """Return a cohort, and new patients with the same prevalence."""
        rng = np.random.default_rng([seed, self.subject_count, len(self.effects)])
        if self.source is not None:
            return self._split_public_cohort(self.source, rng)
        return self._simulate(rng, self.subject_count, self.visit_count, "s"), self._simulate_new_patients()

    def _split_public_cohort(self, source: PublicCohort, rng: np.random.Generator) -> tuple[Tables, Tables]:
        """Return a random cohort, and as many of the remaining samples as keep its prevalence."""
        values, y = _read_log_values(source)
        case_count = round(self.prevalence * self.subject_count)
        class_sizes = {0: self.subject_count - case_count, 1: case_count}
        shuffled = {label: rng.permutation(np.flatnonzero(y == label)) for label in class_sizes}
        size_ratio = min(len(shuffled[label]) / size for label, size in class_sizes.items())
        cohort_indices = np.concatenate([shuffled[label][:size] for label, size in class_sizes.items()])
        new_indices = np.concatenate(
            [shuffled[label][size : round(size_ratio * size)] for label, size in class_sizes.items()]
        )
        cohort = _build_tables(rng, values[:, cohort_indices], y[cohort_indices], cohort_indices, "s")
        new_patients = _build_tables(rng, values[:, new_indices], y[new_indices], new_indices, "s")
        return cohort, new_patients

    @cache  # noqa: B019
    def _simulate_new_patients(self) -> Tables:
        return self._simulate(np.random.default_rng(0), NEW_PATIENT_COUNT, 1, "new")

    def _simulate(
        self, rng: np.random.Generator, subject_count: int, visit_count: int, id_prefix: str
    ) -> Tables:
        subjects = np.repeat(np.arange(subject_count), visit_count)
        is_case = subjects < round(self.prevalence * subject_count)
        subject_levels = rng.normal(size=(FEATURE_COUNT, subject_count))[:, subjects]
        visit_noise = rng.normal(size=subject_levels.shape)
        values = np.sqrt(SUBJECT_VARIANCE) * subject_levels + np.sqrt(VISIT_VARIANCE) * visit_noise
        values[: len(self.effects)] += np.outer(self.effects, is_case)
        if self.is_skewed:
            values = np.exp(values / 2)
        return _build_tables(rng, values, is_case, subjects, id_prefix)


def _build_tables(
    rng: np.random.Generator, values: np.ndarray, y: np.ndarray, subjects: np.ndarray, id_prefix: str
) -> Tables:
    """Return labelled tables. The column "subgroup" marks a random quarter of the subjects."""
    sample_ids = [f"{id_prefix}{index}" for index in range(len(y))]
    feature_ids = [f"f{index}" for index in range(len(values))]
    is_in_subgroup = (rng.random(subjects.max() + 1) < 0.25)[subjects]
    metadata = {
        "y": y.astype(int),
        "subject": subjects,
        "subgroup": np.where(is_in_subgroup, "quarter", "rest"),
    }
    return pd.DataFrame(values, feature_ids, sample_ids), pd.DataFrame(metadata, sample_ids)


@cache
def _read_log_values(source: PublicCohort) -> tuple[np.ndarray, np.ndarray]:
    """Return a public cohort's most variable features on a log scale, and whether each sample is a case."""
    counts, metadata = read_cohort(source.name).values()
    values = counts.dropna().to_numpy(float)
    if values.max() > 50:  # These are counts, and not logarithms.
        values = np.log2(1e6 * values / values.sum(axis=0) + 1)
    most_variable = np.argsort(-values.var(axis=1))[: 2 * FEATURE_COUNT]
    is_case = metadata.loc[counts.columns, source.outcome] == source.positive
    return values[most_variable], is_case.to_numpy()


TUNING_DESIGNS = [
    Design(30, 0.5, (2.0,) * 3),
    Design(40, 0.5, (1.8,) * 3),
    Design(70, 0.4, (2.2,) * 3),
    Design(50, 0.5, (1.5,) * 5),
    Design(50, 0.5, (0.9,) * 4),
    Design(50, 0.5, (1.3,) * 4),
    Design(50, 0.5, (1.0,) * 8),
    Design(80, 0.3, (1.1,) * 3),
    Design(120, 0.5, (0.8,) * 5, is_skewed=True),
    Design(200, 0.5, (2.0,) * 3),
    Design(60, 0.5, source=PublicCohort("rnaseq_platelets", "group", "cancer")),
    Design(150, 0.5, source=PublicCohort("crc_wirbel", "group", "CRC")),
]
TEST_DESIGNS = [
    Design(44, 0.5, (1.7,) * 4),
    Design(50, 0.5, (1.15,) * 5),
    Design(60, 0.5, (1.4,) * 3, is_skewed=True),
    Design(64, 0.5, (0.6,) * 6),
    Design(110, 0.2, (1.2,) * 4),
    Design(48, 0.5, (1.0,) * 4, visit_count=3),
    Design(210, 0.5, (0.6,) * 4),
    Design(200, 0.5, (1.1,) * 6),
    Design(280, 0.25, (1.5,) * 3, is_skewed=True),
    Design(56, 0.5, source=PublicCohort("breast_er_tcga", "er", "positive")),
    Design(210, 0.7, source=PublicCohort("breast_er_tcga", "er", "positive")),
]
