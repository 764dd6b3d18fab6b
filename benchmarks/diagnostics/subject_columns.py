"""The merging of samples into subjects from metadata columns and from sample ids."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from detectpanel_py.diagnostics.replicates import find_neighbours
from detectpanel_py.diagnostics.sample_profiles import get_profile_values
from detectpanel_py.diagnostics.subject_columns import infer_grouping_columns
from detectpanel_py.diagnostics.subject_ids import infer_id_groupings

from .discoveries import WHOLE, get_halves
from .trials import RealCohort, Trial

_ID_FORMATS = ("P{}_rep{}", "s{}.Replicate{}", "TCGA-AB-{:04d}-0{}A", "patient{}-{}", "K{}_visit{}")


def _is_refinement(codes: np.ndarray, subjects: np.ndarray) -> bool:
    """Return whether each group of `codes` lies within one of the `subjects`."""
    return bool(pd.Series(subjects).groupby(codes).nunique().max() == 1)


def run_cohort_trials(cohort: RealCohort) -> Iterator[Trial]:
    rng = np.random.default_rng(0)
    for half, _ in get_halves(cohort):
        half_cohort = half.read()
        neighbours = find_neighbours(get_profile_values(half_cohort.assay))
        y = half_cohort.y.astype(int)
        metadata = half_cohort.metadata
        subjects = pd.factorize(metadata.get("subject", metadata.index))[0]
        id_groupings = infer_id_groupings(metadata.index, y, neighbours)
        is_flagged = not all(_is_refinement(codes, subjects) for codes, _ in id_groupings)
        yield Trial("subjects from ids", f"as published, {half.view}", False, is_flagged)

        # Without their names, columns must be judged by their values.
        unnamed = metadata.drop(columns=[*half_cohort.outcome_columns, "subject"], errors="ignore")
        unnamed = unnamed.set_axis([f"v{index}" for index in range(unnamed.shape[1])], axis=1)
        is_flagged = any(True for _ in infer_grouping_columns(unnamed, y, [], [], neighbours))
        yield Trial("subject columns", f"other columns without names, {half.view}", False, is_flagged)
        if half.view != WHOLE:
            continue

        rows = rng.permutation(np.arange(len(y)).repeat(2))
        repeated = unnamed.iloc[rows].assign(code=[f"k{row}" for row in rows])
        names = [column.name for column in infer_grouping_columns(repeated, y[rows], [], [], None)]
        yield Trial("subject columns", "an unnamed column of subjects", True, "code" in names)
        visits = pd.Series(rows).groupby(rows).cumcount() + 1
        for id_format in _ID_FORMATS:
            sample_ids = pd.Index(map(id_format.format, rows, visits))
            groupings = infer_id_groupings(sample_ids, y[rows], None)
            is_flagged = any(_is_refinement(rows, codes) for codes, _ in groupings)
            yield Trial("subjects from ids", "replicate, visit and barcode ids", True, is_flagged)
