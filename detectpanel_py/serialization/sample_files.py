"""The patient-level files from which a later validation recognises the samples that a model was fitted on.

They hold sample ids and some measurements, but no subject ids.
"""

import json
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from ..model.history import UsedSamples
from ..model.panel_model import PanelModel
from .codec import Fields, to_nullable_list
from .manifest import read_export_file
from .migrations.exports import read_legacy_predictions

FINGERPRINT_FILE = "fingerprint.json"
HISTORY_SAMPLES_FILE = "history_samples.json"
_CHANGE_SAMPLE_FIELDS = ("discovery", "samples")


class TrainingSamples(NamedTuple):
    """The record of a discovery's samples in an export."""

    sample_ids: Any
    outcome: Any  # class codes
    probability: Any  # of the final model, or held out if there is no fingerprint
    fingerprint: pd.DataFrame | None  # untransformed features x samples


def _format_json(content: Any) -> str:
    return json.dumps(content, ensure_ascii=False, allow_nan=False) + "\n"


def _encode_samples(values: pd.DataFrame, outcome: list[int] | None) -> Fields:
    return {
        "samples": values.columns.tolist(),
        "outcome": outcome,
        "features": values.index.tolist(),
        "values": [to_nullable_list(row) for row in values.to_numpy()],
    }


def _decode_values(stored: Fields) -> pd.DataFrame:
    return pd.DataFrame(np.array(stored["values"], float), stored["features"], stored["samples"])


def encode_fingerprint(fingerprint: pd.DataFrame, model: PanelModel) -> str:
    """Return the text of fingerprint.json, from a discovery's `fingerprint` and its final model."""
    content = _encode_samples(fingerprint, np.asarray(model.training_outcome).tolist())
    content["probability"] = np.asarray(model.training_probability).tolist()
    return _format_json(content)


def read_training_samples(directory: Path, model: PanelModel) -> TrainingSamples | None:
    """Return the discovery's samples in the export of `model`, or None if it does not record them."""
    content = read_export_file(directory, FINGERPRINT_FILE)
    if content is not None:
        stored = json.loads(content)
        fingerprint = _decode_values(stored)
        return TrainingSamples(stored["samples"], stored["outcome"], stored["probability"], fingerprint)
    predictions = read_legacy_predictions(directory, model)
    if predictions is None:
        return None
    return TrainingSamples(
        sample_ids=predictions["sample"].to_numpy(),
        outcome=predictions["observed"].to_numpy(),
        probability=predictions["probability"].to_numpy(),
        fingerprint=None,
    )


def encode_history_samples(model: PanelModel) -> str:
    """Return the text of history_samples.json: the samples of a changed model's discovery and changes."""
    entries = []
    for change in model.history:
        entry = {}
        for name in _CHANGE_SAMPLE_FIELDS:
            if change[name] is not None:
                entry[name] = _encode_samples(change[name].values, change[name].outcome)
        entries.append(entry)
    return _format_json(entries)


def restore_history_samples(directory: Path, model: PanelModel) -> PanelModel:
    """Return `model` with the samples of its history, if the export in `directory` has them."""
    content = read_export_file(directory, HISTORY_SAMPLES_FILE)
    if content is None:
        return model
    history = []
    for change, entry in zip(model.history, json.loads(content), strict=True):
        sample_fields: Fields = {
            name: UsedSamples(_decode_values(stored), stored["outcome"], subjects=None)
            for name, stored in entry.items()
        }
        history.append(replace(change, **sample_fields))
    return replace(model, history=history)
