"""How a report interprets the results of earlier releases, which lack something that cannot be restored.

The result classes are defined in higher layers, so their instances are annotated as `Any`.
"""

from typing import Any

import numpy as np
import pandas as pd

from ...data.splits import Split, build_stratified_splits
from ...model.accessors import find_dominant_slopes, select_marker_rows
from ...model.panel_model import PanelModel

_FAILED_SPLIT_SCORE = 0.5
_PARAMETER_TOLERANCE = 1e-6


def compute_legacy_observed(split_values: pd.Series, split_count: int) -> float:
    """Return the `observed` statistic of a permutation test that has no `analysis`.

    Args:
        split_values: The metric of each successful outer split.
        split_count: The number of outer splits. Those releases scored a failed one 0.5.
    """
    return _FAILED_SPLIT_SCORE + (split_values - _FAILED_SPLIT_SCORE).sum() / split_count


def _get_parameters(source: Any) -> tuple[list[str], list[float]]:
    """Return the markers of a model or a validation, and their coefficients followed by the threshold."""
    if isinstance(source, PanelModel):
        slopes = select_marker_rows(source, find_dominant_slopes(source).slopes)
        return list(source.features), [*slopes, source.threshold]
    return source.markers["marker"].tolist(), [*source.markers["coefficient"], source.threshold]


def has_same_parameters(validation: Any, model_or_validation: Any) -> bool:
    """Return whether a validation without an `identity` is of this model, or of this validation's model.

    The first release could not change a model, so the markers, coefficients and threshold identify it.
    """
    markers, parameters = _get_parameters(validation)
    expected_markers, expected_parameters = _get_parameters(model_or_validation)
    if markers != expected_markers:
        return False
    return np.allclose(parameters, expected_parameters, rtol=_PARAMETER_TOLERANCE, equal_nan=True)


def has_delong_interval(performance: pd.DataFrame) -> bool:
    """Return whether a performance table is from the first release, whose AUC had DeLong's interval."""
    return "sensitivity" in performance and "TP" not in performance


def make_legacy_splits(nested: Any) -> list[Split]:
    """Return the outer splits that the settings of `nested` gave while folds followed the class names."""
    settings = nested.settings
    return build_stratified_splits(
        nested.classes,
        settings["outer_v"],
        settings["outer_repeats"],
        settings["seed"],
        nested.subjects,
        nested.outcome.strata.required_codes,
    )
