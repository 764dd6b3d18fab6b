"""The confounding check of several studies: each study is tested by itself, and the results are combined."""

from collections import defaultdict
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from .._utils.formatting import format_names
from ..data.splits import build_stratified_splits
from ..data.studies import MAX_STUDY_COUNT
from ..errors import Diagnostic, InputError, Severity
from ..metrics.concordance import average_ignoring_nan
from .confounding import IN_FEW_STUDIES, NO_CONFOUNDING, ConfoundingRow, Contrast, get_severity
from .technical_variables import DEPTH, MISSINGNESS

_FOLD_COUNT = 5


def restrict_contrasts(contrasts: list[Contrast], indices: np.ndarray) -> list[Contrast]:
    """Return the contrasts that can be tested among the samples at the sorted `indices`: those of one study.

    A held-out study's batches never occur in its training samples, so the study gets its own `splits`.
    """
    restricted = []
    for contrast in contrasts:
        mask = np.isin(contrast.sample_index, indices)
        if not mask.any():
            continue
        study_contrast = contrast._replace(
            sample_index=indices.searchsorted(contrast.sample_index[mask]),
            repeat_id=contrast.repeat_id[mask],
            score=contrast.score[mask],
            pairs=contrast.pairs.subset(indices),
            null_residual=contrast.null_residual[indices],
            y=contrast.y[indices],
            subjects=contrast.subjects[indices],
        )
        classes = study_contrast.is_case.astype(int)
        try:
            splits = build_stratified_splits(classes, _FOLD_COUNT, 1, 0, study_contrast.subjects)
        except InputError:  # The study has fewer than two cases or controls of this contrast.
            continue
        restricted.append(study_contrast._replace(splits=splits))
    return restricted


def _combine_variable_rows(rows: Mapping[str, ConfoundingRow], study_count: int) -> tuple[Any, ...]:
    """Return the row of one variable from its `rows` by study, followed by the studies that it confounds."""
    confounded = {study: row for study, row in rows.items() if row.verdict != NO_CONFOUNDING}
    averaged = list((confounded or rows).values())
    worst = max(averaged, key=get_severity)
    is_minority = 0 < 2 * len(confounded) < study_count
    row = worst._replace(
        concordance_alone=float(average_ignoring_nan([row.concordance_alone for row in averaged])),
        concordance_within=float(average_ignoring_nan([row.concordance_within for row in averaged])),
        matched_pairs=sum(row.matched_pairs for row in averaged),
        verdict=IN_FEW_STUDIES if is_minority else worst.verdict,
    )
    return *row, format_names(confounded, MAX_STUDY_COUNT)


def combine_study_rows(rows_by_study: Mapping[str, list[ConfoundingRow]]) -> list[tuple[Any, ...]]:
    """Return a row for each variable that varies within a study, with the mean values of the studies.

    If the variable confounds any study, the means cover only those, and a last field names them. It overrides
    the estimate if it confounds at least half of the studies.
    """
    rows_by_variable: dict[str, dict[str, ConfoundingRow]] = defaultdict(dict)
    for study, rows in rows_by_study.items():
        for row in rows:
            rows_by_variable[row.variable][study] = row
    return [_combine_variable_rows(rows, len(rows_by_study)) for rows in rows_by_variable.values()]


def build_study_confounding_warnings(table: pd.DataFrame) -> list[Diagnostic]:
    """Return a diagnostic for each variable of a confounding table that confounds only a few studies."""
    diagnostics = []
    for row in table.to_dict("records"):
        if row["verdict"] != IN_FEW_STUDIES:
            continue
        name = row["variable"]
        finding = (
            f"The outcome is confounded with {name!r} in {row['studies']}, so the estimate there may partly "
            "reflect that variable. Most studies are not affected."
        )
        # A disease can also change the depth or the missingness, and most studies show no such artefact.
        severity: Severity = "note" if name.startswith((DEPTH, MISSINGNESS)) else "warning"
        remedy = "Check that the other studies give a similar estimate."
        values = {"variable": name, "alone": row["AUC_alone"], "within": row["AUC_within"]}
        diagnostics.append(Diagnostic("confounded", finding, remedy, severity=severity, values=values))
    return diagnostics
