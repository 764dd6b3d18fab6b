"""Reconstruction of a discovery's cohort and settings, from its result and its original matrix."""

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from .._utils.formatting import format_names
from ..cohort import Cohort
from ..config.per_assay import check_assay_arguments, get_assay_value, list_assay_names
from ..config.settings import Settings
from ..data.alignment import build_sample_table
from ..data.assay_labels import UNNAMED_ASSAY
from ..data.assay_names import get_named_assays, select_assay_features
from ..data.source import is_anndata
from ..discovery.inputs import read_cohort
from ..discovery.results import Discovery, Nested
from ..discovery.setting_catalog import collect_settings
from ..discovery.settings import resolve_settings
from ..errors import InputError, collect_warnings
from ..messages import Argument, FunctionName, Message
from ..model.panel_model import PanelModel
from ..selection.context import SelectionContext
from ..selection.strategies import STRATEGIES
from ..selection.strategy import Strategy
from ..selection.training import PanelChoice, Training
from ..types import FilePath, Layers, MarkerNames, Matrix, Metadata
from ..validation.independence import TrainingFingerprint
from ..validation.model_source import ModelSource, resolve_model
from .result_source import resolve_nested_result

_SAME_DATA_REMEDY = Message("Give ", Argument("counts"), " as the discovery had it.")


class RestoredDiscovery(NamedTuple):
    """A discovery, with a context in which other panels can be fitted to its samples."""

    source: ModelSource
    nested: Nested
    context: SelectionContext  # with the samples in the discovery's order


class _FixedPanelStrategy(Strategy):
    """A placeholder for a custom strategy, of which a result keeps only the name."""

    def choose(self, training: Training, size: int | None) -> PanelChoice:
        return self.weigh(training)


def _require_same_assays(nested: Nested, counts: Matrix) -> None:
    """Raise `InputError` unless `counts` has the discovery's assays, or one matrix if the discovery had."""
    expected_names = list_assay_names(nested.settings)
    names = list(get_named_assays(counts) or ())
    if set(names) != set(expected_names):
        expected, actual = (
            f"the assays {format_names(assay_names)}" if assay_names else "one unnamed matrix"
            for assay_names in (expected_names, names)
        )
        raise InputError(
            Message(f"The discovery had {expected}, but ", Argument("counts"), f" has {actual}."),
            _SAME_DATA_REMEDY,
        )


def _select_layer(matrix: Any, layer: str | None, discovery_layer: str | None) -> str | None:
    """Return the caller's `layer`, or else the discovery's if `matrix` has layers."""
    return layer or (discovery_layer if is_anndata(matrix) else None)


def _restore_assay_settings(
    values: dict[str, Any], model: PanelModel, counts: Matrix, layer: Layers | None
) -> dict[str, Any]:
    """Return the stored `values` that change for each assay: its layer, and the model's references."""
    matrices = get_named_assays(counts)
    check_assay_arguments({"layer": layer}, list(matrices or ()))
    if matrices is None:
        return {
            "layer": _select_layer(counts, get_assay_value(layer, UNNAMED_ASSAY), values.get("layer")),
            "reference_features": list(model.references) or values.get("reference_features", ()),
        }
    return {
        "preset": {name: values["preset"][name] for name in matrices},  # It sets the order of the assays.
        "layer": {
            name: _select_layer(matrix, get_assay_value(layer, name), values["layer"][name])
            for name, matrix in matrices.items()
        },
        "reference_features": {
            name: select_assay_features(model.references, name) or values["reference_features"][name]
            for name in matrices
        },
    }


def _restore_settings(nested: Nested, model: PanelModel, counts: Matrix, layer: Layers | None) -> Settings:
    """Return the discovery's settings, without forced markers and with the model's references fixed."""
    known_settings = collect_settings()
    values = {name: value for name, value in nested.settings.items() if name in known_settings}
    if values["strategy"] not in STRATEGIES:
        values["strategy"] = _FixedPanelStrategy()
    values |= _restore_assay_settings(values, model, counts, layer)
    values |= {"force": (), "sample_id": None, "progress": None}
    return resolve_settings(**values)


def _restore_metadata(nested: Nested, counts: Matrix) -> pd.DataFrame:
    """Return the discovery's sample sheet. An AnnData adds the studies that trained nothing."""
    study_column = nested.settings.get("study")
    if study_column is None or not is_anndata(counts):
        return nested.metadata
    table = build_sample_table(counts, None)
    if study_column not in table:
        return nested.metadata
    other_studies = table[~table[study_column].isin(nested.metadata[study_column])]
    return pd.concat([nested.metadata, other_studies]) if len(other_studies) else nested.metadata


def _matches_training(cohort: Cohort, sample_indices: np.ndarray, training: TrainingFingerprint) -> bool:
    """Return whether the samples at `sample_indices` have the training samples' outcomes and values."""
    if (sample_indices < 0).any() or not np.array_equal(
        cohort.y[sample_indices], np.asarray(training.outcome)
    ):
        return False
    if training.fingerprint is None:
        return True
    feature_indices = cohort.assay.features.get_indexer(training.fingerprint.index)
    if (feature_indices < 0).any():
        return False
    values = cohort.assay.get_dense_rows(feature_indices)[:, sample_indices]
    return np.allclose(values, training.fingerprint, equal_nan=True)


def restore_discovery(
    fit: Discovery | FilePath,
    counts: Matrix | None,
    metadata: Metadata | None,
    *,
    sample_id: str | None,
    layer: Layers | None,
    marker_names: MarkerNames | None,
) -> RestoredDiscovery:
    """Read a discovery's data again. The arguments are those of `substitutes`.

    Raises:
        InputError: `fit` is a model alone, or the data are missing or differ from the discovery's.
    """
    source = resolve_model(fit)
    nested = resolve_nested_result(fit)
    if nested is None or source.model.history:
        raise InputError(
            "The search for replacements needs a discovery, and this is a model alone.",
            Message("Give the result of ", FunctionName("discover_panel"), ", or its export directory."),
        )
    if counts is None:
        raise InputError(
            "The search for replacements needs all the features, and a discovery does not keep its matrix.",
            Message("Give that matrix again as ", Argument("counts"), "."),
        )
    _require_same_assays(nested, counts)
    settings = _restore_settings(nested, source.model, counts, layer)
    if marker_names is not None:
        settings = settings.replace(marker_names=marker_names)
    settings = settings.replace(sample_id=sample_id)
    if metadata is None and isinstance(fit, Discovery):  # An export does not keep the sample sheet.
        metadata = _restore_metadata(nested, counts)
    with collect_warnings() as warnings:
        cohort = read_cohort(
            counts, metadata, nested.cohort["outcome"], nested.outcome.positive_argument, settings
        )
        warnings.clear()  # The discovery has already issued them.

    sample_indices = cohort.assay.samples.get_indexer(source.training.samples)
    if not _matches_training(cohort, sample_indices, source.training):
        raise InputError(
            "These are not the discovery's data: its samples, their classes or their values differ.",
            _SAME_DATA_REMEDY,
        )
    cohort = replace(cohort.take(sample_indices), uninformative_studies=cohort.uninformative_studies)
    return RestoredDiscovery(source, nested, SelectionContext(cohort, settings))
