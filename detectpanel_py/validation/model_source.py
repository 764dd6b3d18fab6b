"""Resolution of the `fit_or_model` argument to a locked model and the fingerprint of its training samples."""

import os
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from .._utils.files import expand_user_path
from ..diagnostics.training_statistics import TrainingStatistics
from ..discovery.results import Discovery
from ..errors import Diagnostic, InputError, warn
from ..messages import Message, refer_to_type
from ..model.accessors import select_marker_rows
from ..model.history import get_latest_value
from ..model.panel_model import PanelModel
from ..serialization.manifest import MANIFEST_FILE, MODEL_FILE, read_manifest
from ..serialization.model_file import load_model
from ..serialization.result_file import is_exported_model
from ..serialization.sample_files import FINGERPRINT_FILE, read_training_samples, restore_history_samples
from .grouping import get_subject_ids
from .independence import TrainingFingerprint


class ModelSource(NamedTuple):
    """A locked model, with what is known of the discovery that produced it."""

    model: PanelModel
    training: TrainingFingerprint
    outcome_column: str | None  # in the discovery's metadata; None if not recorded


def build_training_statistics_table(model: PanelModel) -> pd.DataFrame:
    """Return a row for each marker, with a column for each field of `TrainingStatistics`."""
    return pd.DataFrame({name: select_marker_rows(model, model[name]) for name in TrainingStatistics._fields})


def _build_model_fingerprint(model: PanelModel) -> TrainingFingerprint:
    """Return what a model alone records of the discovery's samples."""
    # After a change, the model's statistics are no longer those of the discovery's samples.
    table = get_latest_value(model.history, "origin", build_training_statistics_table(model))
    statistics = TrainingStatistics(*(table[name].to_numpy(float) for name in TrainingStatistics._fields))
    training = TrainingFingerprint(
        samples=model.training_sample_names,
        outcome=model.training_outcome,
        probability=model.training_probability,
        statistics=statistics,
    )
    discovery_samples = get_latest_value(model.history, "discovery")
    if discovery_samples is None:
        return training
    return training._replace(
        samples=discovery_samples.values.columns,
        outcome=discovery_samples.outcome,
        subjects=discovery_samples.subjects,
        fingerprint=discovery_samples.values,
    )


def get_training_fingerprint(fit: Discovery) -> TrainingFingerprint:
    """Return what a discovery records of its samples, including their subject ids and values."""
    subject_ids = get_subject_ids(fit.nested.metadata, fit.nested.cohort["groups"])
    training = _build_model_fingerprint(fit.final_model)
    return training._replace(subjects=subject_ids, fingerprint=fit.fingerprint)


def _load_export(directory: Path, model: PanelModel) -> ModelSource:
    """Add the samples and the outcome column that an export records. An edited file raises `InputError`."""
    model = restore_history_samples(directory, model)
    manifest = read_manifest(directory) or {}
    outcome_column = manifest.get("cohort", {}).get("outcome")
    training = _build_model_fingerprint(model)
    exported_samples = read_training_samples(directory, model)
    if exported_samples is None:
        return ModelSource(model, training, outcome_column)
    training = training._replace(
        samples=exported_samples.sample_ids,
        outcome=exported_samples.outcome,
        probability=exported_samples.probability,
    )
    if exported_samples.fingerprint is not None:
        training = training._replace(fingerprint=exported_samples.fingerprint)
    return ModelSource(model, training, outcome_column)


def _load_source(path: Path) -> ModelSource:
    """Load a model from its file or its export directory."""
    model_path = path / MODEL_FILE if path.is_dir() else path
    directory = model_path.parent
    is_exported = is_exported_model(model_path)
    model = load_model(model_path)
    if is_exported:
        return _load_export(directory, model)
    if model_path.name == MODEL_FILE and (directory / FINGERPRINT_FILE).exists():
        warn(
            Diagnostic(
                "export_manifest_missing",
                f"The samples cannot be checked against {FINGERPRINT_FILE}, because no {MANIFEST_FILE} "
                "shows that it belongs to this model.",
                f"Restore the export's {MANIFEST_FILE}.",
            )
        )
    return ModelSource(model, _build_model_fingerprint(model), None)


def resolve_model(fit_or_model: object) -> ModelSource:
    """Return the model of a discovery, of a model file or of an export directory, or a model itself.

    Raises:
        InputError: `fit_or_model` is none of those, or its model has no markers.
    """
    if isinstance(fit_or_model, str | os.PathLike):
        source = _load_source(expand_user_path(fit_or_model))
    elif isinstance(fit_or_model, Discovery):
        training = get_training_fingerprint(fit_or_model)
        source = ModelSource(fit_or_model.final_model, training, fit_or_model.nested.cohort["outcome"])
    elif isinstance(fit_or_model, PanelModel):
        source = ModelSource(fit_or_model, _build_model_fingerprint(fit_or_model), None)
    else:
        raise InputError(
            Message(
                "An object of type ",
                refer_to_type(fit_or_model),
                " cannot be validated or changed: it is not a locked model.",
            ),
            "Give a discovery result, its export directory, or a loaded model.",
        )
    model = source.model
    if not model.features:
        raise InputError(
            "The model has no markers, so there is no panel to validate.", "Relax the discovery's filters."
        )
    recorded_column = get_latest_value(model.history, "outcome_column", model.data_spec.outcome.column)
    return source._replace(outcome_column=source.outcome_column or recorded_column)
