"""The default transform and filters for each type of assay."""

from math import inf
from typing import Any

from .validators import validate_choice

_SMALLEST_DETECTED_VALUE = 1e-12  # Any positive value counts as detected.
# Outside sequencing counts, a minimum abundance has no meaning, and neither has ranking by abundance.
_RANK_BY_DISCRIMINATION = {
    "min_mean": -inf,
    "min_median": -inf,
    "min_auc": 0.5,
    "preselection_weights": (0.0, 1.0),
}
# A species, transcript or protein that is absent from one class is often the best marker.
_KEEP_RARE_FEATURES = {**_RANK_BY_DISCRIMINATION, "min_detection": 0.05, "min_group_detection": 0.0}
_DETECTED_IF_MEASURED = {**_KEEP_RARE_FEATURES, "detection_threshold": -inf}
# MaxQuant and other pipelines write 0 for a protein that they did not detect.
_LINEAR_SCALE = {
    **_KEEP_RARE_FEATURES,
    "transform_method": "log2",
    "detection_threshold": _SMALLEST_DETECTED_VALUE,
    "missing_is_low": True,
}
_CT_SCALE = {**_DETECTED_IF_MEASURED, "transform_method": "ct"}

#: Each preset's values, by setting name.
PRESETS: dict[str, dict[str, Any]] = {
    "counts": {"transform_method": "log2_cpm"},
    "sparse_counts": {**_KEEP_RARE_FEATURES, "transform_method": "log2_cpm", "detection_threshold": 1.0},
    "proportion": {
        **_KEEP_RARE_FEATURES,
        "transform_method": "log2",
        "prior_count": 1e-5,
        "detection_threshold": _SMALLEST_DETECTED_VALUE,
    },
    "log": {**_DETECTED_IF_MEASURED, "transform_method": "none"},
    "intensity": _LINEAR_SCALE,
    "concentration": _LINEAR_SCALE,  # It differs only in accepting values as small as logarithms.
    "ct": _CT_SCALE,
    "raw_ct": _CT_SCALE,
    "delta_ct": _CT_SCALE,
}


def get_preset_values(preset: str | None) -> dict[str, Any]:
    """Return the values that `preset` sets, by setting name; empty for None."""
    if preset is None:
        return {}
    return PRESETS[validate_choice("preset", preset, PRESETS)]


def is_count_preset(preset: str | None) -> bool:
    """Return whether `preset` declares sequencing counts."""
    return get_preset_values(preset).get("transform_method") == "log2_cpm"


def is_linear_transform(transform_method: str) -> bool:
    """Return whether the transform takes the logarithm of linear amounts, where zero means not detected."""
    return transform_method in ("log2_cpm", "log2")
