"""Migration of the manifests of earlier releases, and reading of their tables."""

import io
import re
from pathlib import Path

import pandas as pd

from ...model.panel_model import PanelModel
from ..manifest import Manifest, read_export_file

_PREDICTIONS_FILE = "sample_level_predictions.csv"
# The files that those releases generated. Their manifests list attachments in the same way.
_GENERATED_NAME = re.compile(
    r"((nested|outer|sample_level|panel|feature_selection|excluded|filter|failed_outer|dropped|final|completed"
    r"|validation|temporal|studies|cohorts|permutation|design|model|comparison|plan|learning_curve|substitutes"
    r"|history_\d+)_(outer_summary|split_\w+|splits|predictions|selection_frequency|frequency|features"
    r"|performance|counts|sizes|samples|dropped_samples|model_coefficients|panel|subgroups|net_benefit|markers"
    r"|markers_by_class|overlap|per_study|pooled|parameter_stability|operating_\w+|transfer|table|null"
    r"|comparators|measures|characteristics|per_class|confusion|horizons|risk_groups|kaplan_meier|agreement"
    r"|pairs|coefficient_table|training_metrics|differences|scores)"
    r"|comparators|confounding|operating_table|sample_quality|markers_by_class|history|captions)\.csv"
    r"|assay_sheet\.(csv|txt)|(panel|result|fingerprint|history_samples)\.json|report\.html"
    r"|detectPanel_result\.rds|(figure|table)_\d\d\w*\.(svg|pdf|csv)"
)


def migrate_manifest(manifest: Manifest) -> Manifest:
    """Return a manifest of any version with the lists `already_there` and `attachments`."""
    if "attachments" in manifest and "already_there" in manifest:
        return manifest
    attachments = [name for name in manifest["files"] if not _GENERATED_NAME.fullmatch(name)]
    # Without `already_there`, an attachment may be a user's only copy of a file.
    return {"already_there": attachments, "attachments": attachments} | manifest


def read_legacy_predictions(directory: Path, model: PanelModel) -> pd.DataFrame | None:
    """Return the held-out predictions of a first-release export, which has no fingerprint, or None."""
    if not model.outcome.has_threshold:  # That release had only binary outcomes.
        return None
    content = read_export_file(directory, _PREDICTIONS_FILE)
    if content is None:
        return None
    return pd.read_csv(io.BytesIO(content), dtype={"sample": str}, keep_default_na=False)
