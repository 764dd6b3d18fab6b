"""`load_settings`: the arguments that repeat an exported discovery."""

from __future__ import annotations

import math
from pathlib import Path
from typing import Any

from .._utils.files import expand_user_path
from ..config.fields import list_settings
from ..config.groups import ExecutionSettings
from ..discovery.provenance import NO_LIMIT, has_custom_splits
from ..discovery.results import Nested
from ..errors import Diagnostic, InputError, warn
from ..messages import Argument, InterfaceText, Message
from ..report.inputs import get_discovery_parts
from ..serialization.manifest import (
    MANIFEST_FILE,
    MODEL_FILE,
    RESULT_FILE,
    Manifest,
    is_intact,
    read_manifest,
)
from ..serialization.migrations.settings import migrate_settings
from ..serialization.model_file import load_model
from ..serialization.result_file import read_result
from ..types import FilePath


def _read_discovery_manifest(directory: Path) -> Manifest:
    """Return the manifest of the export in `directory`. Raise an `InputError` unless it has settings."""
    remedy = f"Give the directory to which a discovery was exported, or its {MANIFEST_FILE}."
    if not directory.exists():
        raise InputError(f"{directory} does not exist.", remedy)
    manifest = read_manifest(directory) if directory.is_dir() else None
    if manifest is None:
        raise InputError(f"{directory} is not an export of detectpanel-py.", remedy)
    if "settings" not in manifest or "outcome" not in manifest.get("cohort", {}):
        raise InputError(f"The {manifest['kind']} export in {directory} records no settings.", remedy)
    return manifest


def _read_nested(directory: Path) -> Nested | None:
    """Return the export's cross-validation; None without an intact result.json, which is often not shared."""
    if not is_intact(directory, RESULT_FILE):
        return None
    nested, _, _ = get_discovery_parts(read_result(directory))
    return nested


def _find_positive_argument(directory: Path, manifest: Manifest, nested: Nested | None) -> Any:
    """Return the `positive` that reproduces the outcome's coding.

    The manifest has only the positive class's name. Pooled labels, and the labels of an event, are in the
    stored outcome.
    """
    if nested is not None:
        return nested.outcome.positive_argument
    if is_intact(directory, MODEL_FILE):
        return load_model(directory / MODEL_FILE).outcome.positive_argument
    if manifest["settings"].get("time") is not None:
        finding = f"The export has neither {RESULT_FILE} nor {MODEL_FILE}, so its event label is unknown."
        remedy = Message("Pass ", Argument("positive"), " again if the discovery had it.")
        warn(Diagnostic("event_not_recorded", finding, remedy))
    return manifest.get("positive")


def _restore_infinity(value: Any) -> Any:
    """Return infinity for `NO_LIMIT`, which stands for it in JSON, and any other value unchanged."""
    if isinstance(value, dict):  # a value for each assay
        return {key: _restore_infinity(item) for key, item in value.items()}
    is_limit = isinstance(value, float) and abs(value) == NO_LIMIT
    return math.copysign(math.inf, value) if is_limit else value


def load_settings(path: FilePath) -> dict[str, Any]:
    """Read the settings of an exported discovery, from any release, as arguments for the current functions.

    With the same data, `discover_panel` repeats the discovery from them. `permutation_test`,
    `leave_one_study_out`, `validate_temporal` and `learning_curve` take them too. An export cannot hold your
    own `splits` or strategy object, so pass those again. If the settings include `study`, also give
    `leave_one_study_out` the argument `platform="different"`.

    Args:
        path: The directory of an exported discovery, nested validation, temporal validation or
            leave-one-study-out validation; or its run.json.

    Returns:
        A dict of `outcome`, `positive` and each setting that had a value, except `n_jobs` and `progress`.
        With several assays, a setting such as `preset` is itself a dict by assay name.

    Examples:
        >>> fit = dp.discover_panel(expression, metadata, "group", preset="log", panel_size=2)
        >>> settings = dp.load_settings(dp.export_results(fit, "results"))
        >>> dp.discover_panel(expression, metadata, **settings).final_panel == fit.final_panel
        True
    """
    location = expand_user_path(path)
    is_manifest_file = location.name == MANIFEST_FILE and location.is_file()
    directory = location.parent if is_manifest_file else location
    manifest = _read_discovery_manifest(directory)
    nested = _read_nested(directory)
    if nested is not None and has_custom_splits(nested):
        warn(
            Diagnostic(
                "splits_not_recorded",
                "The settings do not reproduce the outer splits of the exported run.",
                Message(
                    InterfaceText(
                        python="If that run had its own `splits`, pass them again.",
                        r="If that run had its own `splits`, pass them again.",
                        cli="Only Python and R accept your own splits.",
                    )
                ),
            )
        )
    arguments = {
        "outcome": manifest["cohort"]["outcome"],
        "positive": _find_positive_argument(directory, manifest, nested),
        **migrate_settings(manifest["settings"]),
    }
    execution_names = list_settings(ExecutionSettings)
    settings = {
        name: _restore_infinity(value)
        for name, value in arguments.items()
        if value is not None and name not in execution_names
    }
    if "studies_not_harmonised" in manifest.get("warning_codes", ()):
        settings["study"] = None  # Without it, combined studies are harmonised.
    return settings
