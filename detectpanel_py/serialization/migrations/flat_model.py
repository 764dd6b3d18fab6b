"""Migration of the first release's model, which had flat fields and no preprocessing steps."""

import math

from ...data.detection import MAX_CYCLE
from ..codec import Fields

# The first release had none of these fields.
ADDED_OUTCOME_FIELDS = ("grey_zone", "cutoffs", "covariate_coefficients")

_UNCHANGED_OUTCOME_FIELDS = (
    "positive",
    "negative",
    "intercept",
    "standard_errors",
    "fit_method",
    "ridge_lambda",
    "threshold",
    "threshold_method",
)
_MAX_PLAUSIBLE_CT = 60
_MIN_LOG_INTENSITY = math.log2(100)  # Training values that all exceed this are intensities, and never 0.
_MIN_READS = 20
_MAX_DEPTH_RATIO = 1000  # A sample with this many times fewer reads than the mean is a blank.
_MIN_REFERENCE_SHIFT = -10.0


def _build_not_detected_steps(model: Fields) -> list[Fields]:
    """Return a step that treats as "not detected" only the values that training cannot have had."""
    markers = model["inputs"][: len(model["features"])]
    minimum = min((marker["minimum"] for marker in markers), default=0)
    method = model["transform_method"]
    if method == "ct":
        # The transform negates Ct values, so the lowest input is the latest cycle.
        is_raw_cycle = not model["references"] and -minimum <= _MAX_PLAUSIBLE_CT
        max_training_cycle = -minimum if is_raw_cycle else 0
        lower_limit = -MAX_CYCLE if model["accepts_small_values"] else 0.0
        upper_limit = max(MAX_CYCLE, max_training_cycle)
        return [{"step": "not_detected", "at_most": lower_limit, "above": upper_limit, "codes": []}]
    if method == "log2" and not model["references"] and minimum > _MIN_LOG_INTENSITY:
        return [{"step": "not_detected", "at_most": 0.0, "above": None, "codes": []}]
    return []


def _build_library_size_step(model: Fields) -> Fields:
    # No depths were stored. The rarest feature had at least one read, which bounds their mean from below.
    min_proportion = min(proportion for proportion in model["library_shares"] if proportion > 0)
    sample_count = dict(model["training_metrics"])["n"]
    mean_depth = 1 / min_proportion / sample_count
    min_reads = max(_MIN_READS, mean_depth / _MAX_DEPTH_RATIO)
    return {
        "step": "library_size",
        "shares": model["library_shares"],
        "incomplete_features": model["incomplete_features"],
        "largest_gap": model["largest_gap"],
        "least_reads": 0.0 if model["accepts_small_values"] else min_reads,
    }


def _build_normalization_steps(model: Fields) -> list[Fields]:
    """Return the transform and any normalization, in the order in which they apply."""
    method = model["transform_method"]
    transform = {
        "step": "transform",
        "method": method,
        "prior_count": model["prior_count"],
        "accepts_small_values": bool(model["accepts_small_values"]) and method != "ct",
    }
    if not model["references"]:
        return [_build_library_size_step(model), transform] if method == "log2_cpm" else [transform]
    reference_fields = {
        "method": method,
        "features": [reference["name"] for reference in model["references"]],
        "centres": [reference["center"] for reference in model["references"]],
        "chosen": False,
        "least_shift": _MIN_REFERENCE_SHIFT if method in ("log2_cpm", "ct") else None,
    }
    if method.startswith("log2"):
        return [{"step": "reference_ratio", **reference_fields}, transform]
    return [transform, {"step": "reference_shift", **reference_fields}]


def build_steps_of_flat_model(model: Fields) -> list[Fields]:
    """Return the stored steps that are equivalent to the flat fields of a version 1 model file."""
    steps = _build_not_detected_steps(model) + _build_normalization_steps(model)
    if model["covariates"]:
        columns = [covariate["name"] for covariate in model["covariates"]]
        levels = [covariate["levels"] for covariate in model["covariates"]]
        steps.append({"step": "covariates", "columns": columns, "levels": levels})
    fill_values = [entry["fill"] for entry in model["inputs"]]
    centers = [entry["center"] for entry in model["inputs"]]
    scales = [entry["scale"] for entry in model["inputs"]]
    steps.append({"step": "impute", "fill": fill_values})
    steps.append({"step": "standardise", "center": centers, "scale": scales})
    return steps


def migrate_version_1(content: Fields) -> Fields:
    """Return the content of a version 1 model file as that of version 2."""
    marker_count = len(content["features"])
    inputs = [
        entry | {"marker": entry["name"] if index < marker_count else None}
        for index, entry in enumerate(content["inputs"])
    ]
    return {
        "features": content["features"],
        "inputs": inputs,
        "steps": build_steps_of_flat_model(content),
        "outcome": {
            "kind": "two_classes",
            "coefficients": [entry["coefficient"] for entry in content["inputs"]],
            **dict.fromkeys(ADDED_OUTCOME_FIELDS),
            **{name: content[name] for name in _UNCHANGED_OUTCOME_FIELDS},
        },
        "training": {
            "metrics": content["training_metrics"],
            "warnings": content["warnings"],
            "correlation": content["correlation"],
            "often_undetected": False,
            "landmarks": None,
            "features": content["training_features"],
        },
    }
