"""Whether an export of an earlier release is of the same cohort as a new one, judged by its tables.

Such an export has no comparable cohort hash. This applies if it has no intact result.json either.
"""

import io
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from ...model.panel_model import PanelModel
from ..manifest import MODEL_FILE, Manifest, is_intact, read_export_file
from ..model_file import load_model

_DECIMALS = 6  # Another release or machine may differ in the last digits.
_DISCOVERY_PREDICTIONS_FILE = "sample_level_predictions.csv"
_DESIGN_FILE = "design_table.csv"
_COMPARED_FILES = (
    _DISCOVERY_PREDICTIONS_FILE,
    "validation_predictions.csv",
    "cohorts_predictions.csv",
    _DESIGN_FILE,
)


def has_cohort_hash(manifest: Manifest) -> bool:
    """Return whether `subject` is the current cohort hash. Unversioned manifests have another, or none."""
    return "format_version" in manifest


def _select_cohort_values(file_name: str, content: bytes) -> list[Any]:
    """Return the values of a CSV file that depend only on the cohort."""
    table = pd.read_csv(io.BytesIO(content), dtype={"sample": str})
    if file_name == _DESIGN_FILE:
        describes_cohort = table["check"].str.endswith((" size", " balance"))
        return table["value"][describes_cohort].astype(float).round(_DECIMALS).tolist()
    columns = ["sample", "observed", "event", "time"]
    # A discovery may be repeated with other settings. A validation's scores are fixed by its model.
    if file_name != _DISCOVERY_PREDICTIONS_FILE:
        columns.append("probability")
    return sorted(table.filter(columns).round(_DECIMALS).to_numpy().tolist())


def _may_share_training_data(earlier_model: PanelModel, model: PanelModel) -> bool:
    """Return False if statistics that both models hold show that their training data differ."""
    if earlier_model.transform_method != model.transform_method:
        return True
    if earlier_model.references != model.references:
        return True
    has_same_features = np.array_equal(earlier_model.training_features, model.training_features)
    if earlier_model.library_shares is not None and has_same_features:
        return model.library_shares is None or np.allclose(earlier_model.library_shares, model.library_shares)
    shared_markers = [marker for marker in earlier_model.features if marker in model.features]
    return np.allclose(earlier_model.maximum[shared_markers], model.maximum[shared_markers])


def matches_legacy_export(
    directory: Path,
    manifest: Manifest,
    new_summary: Mapping[str, Any],
    new_files: Mapping[str, bytes],
    new_model: PanelModel | None,
) -> bool:
    """Return whether the export in `directory` is of the same cohort as a new export of the same kind.

    Args:
        directory: The earlier export.
        manifest: Its manifest.
        new_summary: The fields of the new manifest that describe the result.
        new_files: The new files, by name.
        new_model: The model that the new result is or holds, if any.
    """
    if new_summary["kind"] == "permutation":
        earlier_statistic = manifest.get("observed")
        if not isinstance(earlier_statistic, float) or new_summary["observed"] is None:
            return False
        return bool(np.isclose(earlier_statistic, new_summary["observed"]))
    file_name = next((name for name in _COMPARED_FILES if name in new_files), None)
    if file_name is None:
        return False
    content = read_export_file(directory, file_name)
    if content is None:
        return False
    if _select_cohort_values(file_name, content) != _select_cohort_values(file_name, new_files[file_name]):
        return False
    if new_model is None or not is_intact(directory, MODEL_FILE):
        return True
    return _may_share_training_data(load_model(directory / MODEL_FILE), new_model)
