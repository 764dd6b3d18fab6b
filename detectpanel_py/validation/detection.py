"""The detection rates of a model's markers in a validation cohort."""

from collections.abc import Hashable

import pandas as pd

from ..diagnostics.marker_detection import build_detection_table
from ..diagnostics.technical_levels import build_technical_levels
from ..diagnostics.technical_variables import Role, assign_technical_roles
from ..outcomes import Outcome


def tabulate_detection(
    is_detected: pd.DataFrame,
    outcome: Outcome,
    predictions: pd.DataFrame,
    metadata: pd.DataFrame,
    roles: dict[Hashable, Role] | None = None,
) -> pd.DataFrame:
    """Return a validation's `marker_detection`.

    Args:
        is_detected: A mask of measured markers x scored samples.
        outcome: The outcome as it applies to these samples.
        predictions: The prediction table of the scored samples.
        metadata: Their sample sheet.
        roles: Its technical columns. By default they are inferred from the column names.
    """
    y = outcome.evaluator.extract_codes(predictions)
    if roles is None:
        roles = assign_technical_roles(metadata, list(outcome.extra_columns), y, outcome.labels)
    levels = build_technical_levels(metadata, roles, predictions["subject_code"].to_numpy())
    return build_detection_table(is_detected, y, outcome.labels, levels)
