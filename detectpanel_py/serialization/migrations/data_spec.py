"""Inference of a `DataSpec` from the stored steps of a model that was saved without one."""

import statistics

from ...data.assay_spec import AssaySpec
from ...data.detection import DELTA_CT_LIMITS
from ...data.scale import MAX_DELTA_CT_MEDIAN
from ...data.spec import DataSpec
from ..codec import Fields

_MAX_PROPORTION_PRIOR_COUNT = 0.01
_LINEAR_TRANSFORMS = ("log2", "log2_cpm")  # those whose input is on a linear scale


def _find_step(steps: list[Fields], *names: str) -> Fields:
    """Return the stored step with the first of `names` that occurs, or an empty dict."""
    for name in names:
        for step in steps:
            if step["step"] == name:
                return step
    return {}


def _estimate_typical_value(steps: list[Fields], marker_count: int, method: str) -> float | None:
    """Return the median training value of log or Ct data, to two digits, from the centres of the steps."""
    normalization = _find_step(steps, "reference_shift", "panel_level")
    if normalization:
        centres = normalization["centres"]
    else:
        centres = _find_step(steps, "standardise")["center"][:marker_count]
    if method in _LINEAR_TRANSFORMS or not len(centres):
        return None
    sign = -1 if method == "ct" else 1
    return float(f"{statistics.median(centres) * sign:.2g}")


def _infer_scale(transform: Fields, detection_limits: Fields, typical_value: float | None) -> str:
    match transform["method"]:
        case "ct":
            # Earlier releases took delta Ct for raw Ct if every training value was positive.
            is_small = typical_value is not None and typical_value < MAX_DELTA_CT_MEDIAN
            has_delta_limits = detection_limits.get("at_most") == DELTA_CT_LIMITS.at_most
            return "delta_ct" if is_small or has_delta_limits else "raw_ct"
        case "log2":
            is_proportion = transform.get("prior_count", 1) < _MAX_PROPORTION_PRIOR_COUNT
            return "proportion" if is_proportion else "linear"
        case "log2_cpm":
            return "counts"
        case _:
            return "untransformed"


def infer_data_spec(steps: list[Fields], marker_count: int) -> DataSpec:
    """Return what the stored steps of a model show of its training data."""
    transform = _find_step(steps, "transform", "plain_log")
    detection_limits = _find_step(steps, "not_detected")
    method = transform["method"]
    typical_value = _estimate_typical_value(steps, marker_count, method)
    assay_spec = AssaySpec(
        _infer_scale(transform, detection_limits, typical_value),
        zero_is_undetected=bool(detection_limits) and method in _LINEAR_TRANSFORMS,
        accepts_small_values=transform.get("accepts_small_values", method == "log2_cpm"),
        typical_value=typical_value,
    )
    return DataSpec(assay_spec)


def migrate_detection_limits(steps: list[Fields], data_spec: DataSpec) -> list[Fields]:
    """Return the stored steps, with zero and negative values as measurements if the scale is delta Ct."""
    if data_spec.assay.scale != "delta_ct":
        return steps
    lower_limit = {"at_most": DELTA_CT_LIMITS.at_most}
    return [step | lower_limit if step["step"] == "not_detected" else step for step in steps]
