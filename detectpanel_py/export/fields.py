"""The copy of a result from which patient-level files are built.

It has only the `allowed_fields` that the registry lists, and no sample sheet, subject ids or dates.
"""

from typing import Any

import pandas as pd

from ..data.identifiers import get_column
from ..discovery.results import Nested
from ..errors import Diagnostic
from ..model.history import UsedSamples
from ..registry import get_result_type
from ..report.clinical_differences import build_cohort_details
from ..serialization.codec import Fields, get_exportable_fields
from ..serialization.migrations.texts import redact_legacy_design_table, redact_legacy_independence
from ..validation.results import DesignCheck, TemporalValidation, Validation
from .level_names import withhold_level_names

_MIN_SUBJECTS_PER_NAME = 2  # A subgroup or study of one subject may be named by the subject's id.


def _select_required_columns(nested: Nested) -> pd.DataFrame:
    """Return the columns of the sample sheet from which the result reads its classes and its studies."""
    outcome_column = get_column(nested.metadata, nested.cohort["outcome"], "outcome").name
    columns = [outcome_column, *nested.outcome.extra_columns]
    if nested.settings.get("study") is not None:
        columns.append(get_column(nested.metadata, nested.settings["study"], "study").name)
    return nested.metadata[columns]


def _rank_dates(result: TemporalValidation) -> Fields:
    """Return `samples` and `cutoff` with each date as its rank. Equal dates have equal ranks."""
    samples = result.samples
    dates = pd.to_numeric(samples["date"], errors="coerce")
    if dates.isna().any():
        dates = samples["date"]  # ISO dates sort as text.
    ranks = dates.rank(method="dense").astype(int)
    cutoff_rank = ranks[samples["side"] == "discovery"].max()
    return {
        "samples": samples[["sample", "date", "side"]].assign(date=ranks),
        "cutoff": f"date rank {cutoff_rank}",
    }


def _convert_confidential_fields(result: Any) -> Fields:
    """Return the exported values of the fields that hold the sample sheet, subject ids or dates."""
    converted: Fields = {}
    if isinstance(result, Nested | Validation):
        converted["details"] = result.details | build_cohort_details(result)
    if isinstance(result, Nested):
        converted["metadata"] = _select_required_columns(result)
    if isinstance(result, Validation):
        converted["metadata"] = pd.DataFrame(index=result.metadata.index)
        converted["independence"] = redact_legacy_independence(result.independence, result.warnings)
    if isinstance(result, TemporalValidation):
        converted |= _rank_dates(result)
    if isinstance(result, DesignCheck):
        converted["table"] = redact_legacy_design_table(result.table, result.warnings)
    if isinstance(result, UsedSamples):
        converted["subjects"] = None
    return converted


def _restrict_value(value: Any) -> Any:
    if isinstance(value, Diagnostic):
        return value.replace_fields(confidential_details="")
    if isinstance(value, list):
        return [_restrict_value(item) for item in value]
    if isinstance(value, dict):
        return {key: _restrict_value(item) for key, item in value.items()}
    return restrict_result(value)


def restrict_result(result: Any) -> Any:
    """Return a copy of a result with only what a patient-level file may hold.

    An object whose type has no `allowed_fields` is returned unchanged.
    """
    if get_result_type(result).allowed_fields is None:
        return result
    values = get_exportable_fields(result) | _convert_confidential_fields(result)
    restricted = type(result)(**{name: _restrict_value(value) for name, value in values.items()})
    return withhold_level_names(restricted, _MIN_SUBJECTS_PER_NAME)
