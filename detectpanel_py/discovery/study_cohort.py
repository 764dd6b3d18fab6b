"""The division of a cohort into the studies that train a model, and those that cannot."""

from dataclasses import replace

import numpy as np
import pandas as pd

from .._utils.formatting import format_names
from ..cohort import Cohort
from ..data.disclosure import MIN_SUBJECT_COUNT
from ..data.dropped_samples import ONE_OUTCOME_STUDY_REASON, SMALL_STUDY_REASON, warn_samples_left_out
from ..data.identifiers import get_column
from ..data.studies import count_study_subjects, group_by_study, read_study_labels
from ..errors import InputError
from ..messages import Argument, Message
from ..outcomes import Outcome
from ..preprocessing.harmonise import require_shareable_study_names


def flag_uninformative_studies(outcome: Outcome, y_true: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """Return a mask of the samples whose study has no pair of different outcomes to compare."""
    mask = np.zeros(len(labels), bool)
    for indices in group_by_study(labels).values():
        residuals = outcome.family.compute_null_residuals(y_true[indices])
        mask[indices] = np.allclose(residuals, residuals[0])
    return mask


def _list_dropped(cohort: Cohort, mask: np.ndarray, reason: str) -> pd.DataFrame:
    """Warn of the samples in `mask`, and return their rows of `dropped_samples`."""
    samples = cohort.metadata.index[mask]
    if len(samples):
        warn_samples_left_out(samples, len(mask), reason)
    return pd.DataFrame({"sample": samples, "reason": reason}, dtype=object)


def assign_studies(cohort: Cohort, column: str) -> Cohort:
    """Return the cohort of the studies that can train a model, with each sample's study.

    A study with one class cannot tell a marker from a shift. It goes to `uninformative_studies`, so that it
    changes neither the panel nor the estimate. A study with too few subjects for its own scale is dropped.
    """
    if get_column(cohort.metadata, column, "study").name in cohort.outcome_columns:
        raise InputError(
            Message(Argument("study", column), " is the outcome."), "Name the column of studies instead."
        )
    labels = read_study_labels(cohort.metadata, column)
    require_shareable_study_names(labels, column)
    values = get_column(cohort.metadata, column, "study")
    if values.nunique() > len(set(labels)):  # A subset of the samples could prefer another spelling.
        metadata = cohort.metadata.copy()
        metadata[values.name] = labels
        cohort = replace(cohort, metadata=metadata)
    roles = cohort.data_spec.column_roles | {column: "study"}
    cohort = replace(cohort, studies=labels, data_spec=replace(cohort.data_spec, column_roles=roles))

    is_small = count_study_subjects(labels, cohort.subject_codes) < MIN_SUBJECT_COUNT
    is_uninformative = flag_uninformative_studies(cohort.outcome, cohort.y_true, labels) & ~is_small
    used_indices = np.flatnonzero(~is_small & ~is_uninformative)
    if len(used_indices) == len(labels):
        return cohort
    if not len(used_indices) or not cohort.has_enough_samples(used_indices):
        unusable_studies = sorted(set(labels[is_small | is_uninformative]))
        raise InputError(
            "The outcome cannot be told from the differences between the studies: "
            f"{format_names(unusable_studies)} have one class, no event, or fewer than {MIN_SUBJECT_COUNT} "
            "subjects, and too few other samples remain.",
            "Add a study in which the outcomes were measured together.",
        )
    dropped_tables = [
        cohort.dropped_samples,
        _list_dropped(cohort, is_small, SMALL_STUDY_REASON),
        _list_dropped(cohort, is_uninformative, ONE_OUTCOME_STUDY_REASON),
    ]
    return replace(
        cohort.take(used_indices),
        dropped_samples=pd.concat(dropped_tables, ignore_index=True),
        uninformative_studies=cohort.take(np.flatnonzero(is_uninformative))
        if is_uninformative.any()
        else None,
    )
