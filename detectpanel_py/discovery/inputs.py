"""From the arguments of a public function to a validated cohort and selection context."""

from dataclasses import fields, replace
from typing import Any

import pandas as pd

from .._utils.parallel import limit_threads
from ..cohort import Cohort, build_cohort
from ..cohort_loading import CohortOptions
from ..config.settings import Settings
from ..data.alignment import align_samples
from ..data.display_names import resolve_display_names
from ..data.provenance import is_combined_studies
from ..errors import InputError, collect_warnings
from ..messages import Argument, Message
from ..model.threshold_warnings import require_enough_subjects
from ..preprocessing.covariates import warn_of_covariate_values
from ..selection.context import SelectionContext
from ..types import Column, Labels, Matrix, Metadata
from .study_cohort import assign_studies


def build_cohort_options(settings: Settings) -> CohortOptions:
    """Return the options for building a cohort. Each is the setting of the same name."""
    return CohortOptions(**{field.name: settings.get_value(field.name) for field in fields(CohortOptions)})


def _read_study_table(counts: Any) -> pd.DataFrame:
    """Return the table of studies that `combine_studies` stored with `counts`; empty for other input."""
    if not is_combined_studies(counts) or "studies" not in counts.uns:
        return pd.DataFrame()
    return (
        pd.DataFrame(counts.uns["studies"]).astype({"study": object, "preset": object}).reset_index(drop=True)
    )


def read_cohort(
    counts: Matrix,
    metadata: Metadata | None,
    outcome: Column | None,
    positive: Labels | None,
    settings: Settings,
    *extra_columns: object,
) -> Cohort:
    """Align the measurements with the metadata, encode the outcome, and run the input checks.

    The first four arguments are those of `discover_panel`. `extra_columns` are the metadata columns that the
    caller uses besides those in `settings`, such as the study. The checks' warnings are issued, and are also
    kept in the cohort's `diagnostics`.
    """
    if settings.screening.features == ():
        raise InputError(
            Message(Argument("features"), " is empty."), "Name the candidates, or leave it out to admit all."
        )
    data = settings.data
    used_columns = (
        outcome,
        settings.outcome.time,
        settings.cross_validation.groups,
        settings.model.batch,
        settings.model.study,
        settings.model.covariates,
        *extra_columns,
    )
    check_clinical = data.markers is None and settings.screening.features is None
    with limit_threads(settings.execution.n_jobs), collect_warnings() as diagnostics:
        aligned = align_samples(
            counts,
            metadata,
            data.sample_id,
            settings.get_value("layer"),
            data.markers,
            data.clinical,
            used_columns,
        )
        cohort = build_cohort(
            aligned, outcome, positive, build_cohort_options(settings), check_clinical=check_clinical
        )
        if settings.model.study is not None:
            cohort = assign_studies(cohort, settings.model.study)
        warn_of_covariate_values(cohort, settings)
    require_enough_subjects(cohort, settings)
    display_names = resolve_display_names(data.marker_names, counts, cohort.assay.features)
    return replace(
        cohort,
        diagnostics=tuple(diagnostics),
        display_names=display_names,
        combined_studies=_read_study_table(counts),
    )


def build_context(
    counts: Matrix,
    metadata: Metadata | None,
    outcome: Column | None,
    positive: Labels | None,
    settings: Settings,
    *extra_columns: object,
) -> SelectionContext:
    """Read the cohort as `read_cohort` does, and check the settings against it."""
    return SelectionContext(
        read_cohort(counts, metadata, outcome, positive, settings, *extra_columns), settings
    )
