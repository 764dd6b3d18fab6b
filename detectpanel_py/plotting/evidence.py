"""How plots and reports present the evidence level of a result."""

from typing import TypeAlias

import pandas as pd

from ..discovery.results import Nested
from ..validation.results import (
    NON_INDEPENDENT_RUNGS,
    Evidence,
    StudyValidation,
    Validation,
)
from ..validation.tables import get_result_outcome

INTERNAL_ROLE = "internal"  # the role of the discovery's own row in `Evidence.table`
# The results that hold a table of held-out predictions themselves.
PredictionResult: TypeAlias = Nested | Validation | StudyValidation


def describe_evidence_level(result: PredictionResult) -> str:
    """Return the title line that says where the predictions of `result` come from."""
    if result.rung in NON_INDEPENDENT_RUNGS:
        return "NOT A VALIDATION: repeats discovery samples"
    return result.rung.capitalize()


def select_cohort_rows(evidence: Evidence) -> pd.DataFrame:
    """Return `evidence.table` without its cross-validation row if that is empty, as for a model alone."""
    table = evidence.table
    has_estimate = table[get_result_outcome(evidence).metric.name].notna()
    return table[(table["role"] != INTERNAL_ROLE) | has_estimate]
