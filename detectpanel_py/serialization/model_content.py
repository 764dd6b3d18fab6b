"""The sections of panel.json. The file is shareable, so they list the fields that it may hold.

Ordered items are lists and not objects, because other tools may reorder an object's keys.
"""

import math
from collections.abc import Sequence
from itertools import product
from typing import Any

import numpy as np
import pandas as pd

from ..data.assay_names import get_assay_name
from ..data.spec import DataSpec
from ..diagnostics.distribution_shift import ShiftReference
from ..diagnostics.sample_hashes import SampleHashes
from ..errors import Diagnostic
from ..model.accessors import has_several_assays
from ..model.history import Change
from ..model.panel_model import PanelModel
from ..model.parameters import build_coefficient_table
from ..model.training_scale import TrainingScale
from ..model.views import list_assay_views, select_study
from ..outcomes import OUTCOME_TYPES
from ..preprocessing.by_assay import ByAssay
from ..preprocessing.harmonise import Harmonise
from ..preprocessing.pipeline import find_step, get_step
from ..preprocessing.study_source import StudySource
from .codec import Fields, decode_step, encode_step, from_builtins, to_builtins, to_nullable_list
from .errors import build_newer_format_error
from .migrations.model_file import cap_legacy_ages

_OPTIONAL_OUTCOME_ARRAYS = ("grey_zone", "cutoffs", "covariate_coefficients")
_PER_SAMPLE_FIELDS = ("training_probability", "training_outcome", "training_sample_names")
_CHANGE_VALUES = (
    "kind",
    "description",
    "parent",
    "parent_features",
    "outcome_column",
    "n_samples",
    "prevalence",
    "targets",
)
_CHANGE_TABLES = ("markers", "agreement", "performance", "performance_before", "origin", "calibration")
_CHANGE_HASHES = ("origin_marks", "marks")


def _encode_array(values: Any) -> Any:
    return None if values is None else np.asarray(values, float).tolist()


def _decode_array(values: Any) -> np.ndarray | None:
    return None if values is None else np.array(values, float)


def _encode_float(value: float) -> float | None:
    return None if math.isnan(value) else float(value)


def _decode_float(value: float | None) -> float:
    return math.nan if value is None else float(value)


def _encode_table(table: pd.DataFrame | None) -> list[list[Any]] | None:
    """Return a [name, values] pair for each column."""
    if table is None:
        return None
    return [[name, to_nullable_list(column)] for name, column in table.items()]


def _decode_table(pairs: list[list[Any]] | None) -> pd.DataFrame | None:
    if pairs is None:
        return None
    columns = {}
    for name, values in pairs:
        columns[name] = [np.nan if value is None else value for value in values]
    return pd.DataFrame(columns)


def _encode_change(change: Change) -> Fields:
    stored = {name: change[name] for name in _CHANGE_VALUES}
    stored |= {name: _encode_table(change[name]) for name in _CHANGE_TABLES}
    stored |= {name: to_builtins(change[name]) for name in _CHANGE_HASHES}
    return stored


def _decode_change(stored: Fields) -> Change:
    fields = {name: stored[name] for name in _CHANGE_VALUES}
    fields |= {name: _decode_table(stored[name]) for name in _CHANGE_TABLES}
    fields |= {name: from_builtins(stored[name], list[SampleHashes]) for name in _CHANGE_HASHES}
    return Change(**fields)


def _encode_inputs(model: PanelModel) -> list[Fields]:
    minima, maxima = cap_legacy_ages(model)
    inputs = zip(model.input_names, model.input_markers, minima, maxima, strict=True)
    return [
        {"name": name, "marker": marker, "minimum": float(minimum), "maximum": float(maximum)}
        for name, marker, minimum, maximum in inputs
    ]


def _decode_inputs(inputs: list[Fields], input_names: list[str]) -> Fields:
    return {
        "input_markers": [entry["marker"] for entry in inputs],
        "minimum": pd.Series([entry["minimum"] for entry in inputs], input_names, float),
        "maximum": pd.Series([entry["maximum"] for entry in inputs], input_names, float),
    }


def _encode_outcome(model: PanelModel) -> Fields:
    """Return the section "outcome": the fields of the `Outcome`, the coefficients and the thresholds."""
    outcome_fields = to_builtins(model.outcome.remove_rare_labels())
    outcome_fields.pop("rare_labels", None)
    return {
        "kind": model.outcome.name,
        **outcome_fields,
        "intercept": model.coefficients[0].tolist(),
        "coefficients": model.coefficients[1:].tolist(),
        "standard_errors": _encode_array(model.standard_errors),
        "fit_method": model.fit_method,
        "ridge_lambda": _encode_float(model.ridge_lambda),
        "threshold": _encode_float(model.threshold),
        "threshold_method": model.threshold_method,
        **{name: _encode_array(model[name]) for name in _OPTIONAL_OUTCOME_ARRAYS},
    }


def _decode_outcome(stored: Fields, input_names: list[str]) -> Fields:
    if stored["kind"] not in OUTCOME_TYPES:
        raise build_newer_format_error("The model file", f"the outcome type {stored['kind']!r}")
    outcome = from_builtins(stored, OUTCOME_TYPES[stored["kind"]])
    coefficients = np.array([stored["intercept"], *stored["coefficients"]], float)
    return {
        "outcome": outcome,
        **outcome.class_fields,
        "coefficient_table": build_coefficient_table(input_names, coefficients, outcome),
        "standard_errors": _decode_array(stored["standard_errors"]),
        "fit_method": stored["fit_method"],
        "ridge_lambda": _decode_float(stored["ridge_lambda"]),
        "threshold": _decode_float(stored["threshold"]),
        "threshold_method": stored["threshold_method"],
        **{name: _decode_array(stored[name]) for name in _OPTIONAL_OUTCOME_ARRAYS},
    }


def _encode_training(model: PanelModel) -> Fields:
    metrics = model.training_metrics.to_dict("records")[0]
    return {
        "metrics": [[name, None if pd.isna(value) else value] for name, value in metrics.items()],
        "warnings": [to_builtins(warning.remove_patient_data()) for warning in model.warnings],
        "correlation": _encode_array(model.correlation),
        "often_undetected": bool(model.often_undetected),
        "max_imputed_weight": model.max_imputed_weight,
        "landmarks": to_builtins(model.landmarks),
        "features": list(model.training_features),
    }


def _decode_training(stored: Fields, input_count: int) -> Fields:
    shift_reference = None
    if stored["landmarks"] is not None:
        shift_reference = from_builtins(stored["landmarks"], ShiftReference)
    return {
        "training_metrics": pd.DataFrame([dict(stored["metrics"])]),
        "warnings": from_builtins(stored["warnings"], list[Diagnostic]),
        "correlation": np.array(stored["correlation"], float).reshape(input_count, input_count),
        "often_undetected": bool(stored["often_undetected"]),
        "max_imputed_weight": float(stored["max_imputed_weight"]),
        "landmarks": shift_reference,
        "training_features": np.array(stored["features"], object),
    }


def encode_model_content(model: PanelModel) -> Fields:
    """Return the sections of a model's file as JSON types."""
    content = {
        "data_spec": to_builtins(model.data_spec),
        "features": list(model.features),
        "inputs": _encode_inputs(model),
        "outcome": _encode_outcome(model),
        "names": model.marker_names,
        "steps": [encode_step(step) for step in model.steps],
        "training": _encode_training(model),
    }
    if model.training_scales:
        content["training_scales"] = to_builtins(model.training_scales)
    if model.studies:
        content["reference_study"] = model.reference_study  # for the reader; the steps define it
        content["study_sources"] = to_builtins(model.study_sources)
    if model.history:
        content["history"] = [_encode_change(change) for change in model.history]
    return content


def _validate_inputs(model: PanelModel) -> None:
    parameters = np.concatenate(
        [model.coefficients.ravel(), model.center, model.scale, model.fill, model.minimum, model.maximum]
    )
    markers = {marker for marker in model.input_markers if marker is not None}
    if markers != set(model.features) or not np.isfinite(parameters).all() or (model.scale <= 0).any():
        raise ValueError("its inputs are inconsistent")


def _validate_training_features(model: PanelModel) -> None:
    is_consistent = set(model.features) <= set(model.training_features)
    if model.transform_method == "log2_cpm" and not (model.references or model.self_normalising):
        is_consistent &= np.shape(model.library_shares) == model.training_features.shape  # type: ignore[arg-type]
    if not is_consistent:
        raise ValueError("its training features are inconsistent")


def _validate_shift_reference(reference: ShiftReference) -> None:
    has_feature_shapes = reference.centres.shape == reference.sds.shape == (len(reference.features),)
    if not has_feature_shapes or reference.marker_means.shape != reference.marker_sds.shape:
        raise ValueError("its reference statistics are inconsistent")


def _validate_assays(model: PanelModel) -> None:
    assay_names = set(model.assay_names)
    marker_assays = {get_assay_name(marker) for marker in model.features}
    is_consistent = assay_names == set(model.data_spec.assays)
    is_consistent &= (find_step(model.steps, ByAssay) is not None) == (len(assay_names) > 1)
    if not is_consistent or (assay_names and marker_assays and marker_assays != assay_names):
        raise ValueError("its assays are inconsistent")


def _validate_studies(model: PanelModel) -> None:
    """Check that every assay maps the same studies, and that each assay in each study has its scale."""
    for view in list_assay_views(model) if model.studies else []:
        step = get_step(view.steps, Harmonise)
        study_count = len(set(model.studies))
        is_consistent = step.studies == model.studies and step.features == view.features
        is_consistent &= step.offsets.shape == (len(view.features), study_count)
        is_consistent &= step.factors.shape == (study_count,) and bool((step.factors > 0).all())
        if not (is_consistent and np.isfinite(step.offsets).all() and np.isfinite(step.factors).all()):
            raise ValueError("its mapping of the studies is inconsistent")
    assays: Sequence[str | None] = model.assay_names if has_several_assays(model) else [None]
    studies: list[str | None] = [*model.studies] or [None]
    expected_keys = [key for key in product(assays, studies) if key != (None, None)]
    if [(scale.assay, scale.study) for scale in model.training_scales] != expected_keys:
        raise ValueError("its training scales are inconsistent")


def decode_model_content(content: Fields) -> PanelModel:
    """Return the model that the sections of a file of the current version describe.

    Raises:
        ValueError: If the sections contradict each other.
    """
    input_names = [entry["name"] for entry in content["inputs"]]
    fields = {
        **_decode_outcome(content["outcome"], input_names),
        **_decode_inputs(content["inputs"], input_names),
        **_decode_training(content["training"], len(input_names)),
        **dict.fromkeys(_PER_SAMPLE_FIELDS),
        "data_spec": from_builtins(content["data_spec"], DataSpec),
        "features": [str(name) for name in content["features"]],
        "marker_names": {str(feature): str(name) for feature, name in content["names"].items()},
        "steps": [decode_step(step) for step in content["steps"]],
        "history": [_decode_change(change) for change in content.get("history", [])],
        "training_scales": from_builtins(content.get("training_scales", []), list[TrainingScale]),
        "study_sources": from_builtins(content.get("study_sources", {}), dict[str, StudySource]),
    }
    model = PanelModel(**fields)
    _validate_inputs(model)
    if model.outcome.has_threshold and not 0 <= model.threshold <= 1:
        raise ValueError("its threshold is not a probability")
    _validate_assays(model)
    _validate_studies(model)
    for assay_view in list_assay_views(model):
        _validate_training_features(assay_view)
        for view in [select_study(assay_view, study) for study in model.studies] or [assay_view]:
            if view.landmarks is not None:
                _validate_shift_reference(view.landmarks)
    return model
