"""The fields of run.json that describe a result."""

import math
from typing import Any

import numpy as np

from ..config.per_assay import list_assay_names
from ..discovery.provenance import NO_LIMIT, get_versions
from ..messages import render_message
from ..report.inputs import get_discovery_parts
from .cohort_identity import compute_cohort_hash
from .policy import require_export_spec
from .shareable import make_shareable

# Each is written if the result has it, and it is a single value.
_SCALAR_FIELDS = """
    note rung platform threshold threshold_method positive negative independent independence shift methods
    transform_method identity tier p_value observed n_permutations failed_splits null_failed_splits scheme
    measure specificity basis prevalence power finding prior_count fit_method ridge_lambda largest_gap
    accepts_small_values self_normalising often_undetected
"""
_COHORT_FIELDS = ("outcome", "groups", "samples", "positives", "subjects", "features", "missing_values")


def _to_json_types(value: Any) -> Any:
    """Return a scalar or a dict of scalars with None for NaN, and `NO_LIMIT` for infinity."""
    if isinstance(value, dict):
        return {name: _to_json_types(item) for name, item in value.items()}
    if isinstance(value, np.generic):
        value = value.item()
    if not isinstance(value, float) or math.isfinite(value):
        return value
    return None if math.isnan(value) else math.copysign(NO_LIMIT, value)


def build_summary(result: Any) -> dict[str, Any]:
    """Return the kind, main statistics, warnings and settings of a result, and the installed versions."""
    summary: dict[str, Any] = {
        "kind": require_export_spec(result).kind,
        "subject": compute_cohort_hash(result),
    }
    shareable = make_shareable(result)
    for name in _SCALAR_FIELDS.split():
        if name in shareable and np.isscalar(shareable[name]):
            summary[name] = render_message(shareable[name])
    summary["warnings"] = [render_message(warning) for warning in shareable.warnings]
    summary["warning_codes"] = [warning.code for warning in shareable.warnings]
    nested = get_discovery_parts(shareable).nested
    if nested is not None:
        summary["positive"] = nested.positive
        summary["negative"] = nested.negative
        summary["cohort"] = {name: nested.cohort[name] for name in _COHORT_FIELDS if name in nested.cohort}
        if nested.studies is not None:
            summary["cohort"]["studies"] = sorted(set(nested.studies))
        if len(nested.per_assay):
            summary["cohort"]["assays"] = list_assay_names(nested.settings)
        summary["settings"] = nested.settings
    summary["versions"] = get_versions()
    return _to_json_types(summary)
