"""One study, read on its own: its samples, its measurement scale and its features' symbols."""

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from ...config.settings import Settings
from ...data.alignment import align_samples
from ...data.assay import Assay
from ...data.identifiers import coerce_ids, match_ids
from ...data.mapping import map_features_to_symbols
from ...data.provenance import get_source_preset
from ...data.quality import NO_VALUES_REASON, flag_empty_samples
from ...data.scale import infer_preset, resolve_assay_spec
from ...data.single_input import require_one_assay
from ...data.source import is_anndata
from ...errors import InputError
from ...preprocessing.study_source import StudySource
from ...types import FeatureMap
from ..settings import resolve_unfiltered_settings


class Study(NamedTuple):
    """A study whose samples are aligned with its sample sheet.

    Attributes:
        assay: All its features, untransformed, with non-detects recoded.
        metadata: The sample sheet.
        dropped_samples: The `sample` and the `reason` of each sample that was left out.
        settings: The settings of its preset.
        source: Its transform. It has no `source_ids` or `fills` yet.
        is_preset_inferred: Whether the preset was inferred from the values.
        symbols: The table of `map_features_to_symbols`, for the features that have a value.
        has_feature_map: Whether `symbols` comes from a map, and not from the ids.
        measured_indices: The indices of the features that have a value.
    """

    assay: Assay
    metadata: pd.DataFrame
    dropped_samples: pd.DataFrame
    settings: Settings
    source: StudySource
    is_preset_inferred: bool
    symbols: pd.DataFrame
    has_feature_map: bool
    measured_indices: np.ndarray


def read_study(matrix: Any, metadata: Any, preset: str | None, feature_map: FeatureMap | None) -> Study:
    """Align and check one study. Samples that the sample sheet lacks, or that have no values, are dropped."""
    require_one_assay(matrix, "combine_studies")
    aligned = align_samples(matrix, metadata, _find_sample_id_column(matrix, metadata))
    # The hint advises the argument `layer`, which `combine_studies` does not have.
    assay = replace(aligned.source.load(samples=aligned.sample_indices), count_layer_hint="")
    declared_preset = preset or get_source_preset(matrix)
    preset = declared_preset or infer_preset(assay)
    settings = resolve_unfiltered_settings(preset=preset)
    method = settings.assay.transform_method
    missing_is_low = settings.assay.missing_is_low
    prior_count = settings.assay.prior_count or 0
    spec = resolve_assay_spec(assay, preset, method, missing_is_low, prior_count=prior_count)
    assay = spec.recode(assay)

    is_empty = flag_empty_samples(assay, method, missing_is_low)
    if is_empty.all():
        raise InputError("No sample has a value.", "Check how the matrix was read.")
    if is_empty.any():
        aligned = aligned.drop_samples(is_empty, NO_VALUES_REASON)
        assay = assay.take(samples=np.flatnonzero(~is_empty))

    value_counts = np.diff(assay.matrix.indptr) if spec.zero_is_undetected else len(assay.samples)
    measured_indices = np.flatnonzero(value_counts > assay.totals.feature_missing_count)
    symbols = map_features_to_symbols(assay.features, feature_map, "feature_map")
    symbols = symbols[symbols["position"].isin(measured_indices)]
    if feature_map is not None and symbols.empty:
        raise InputError("The feature map has no symbol for any feature.", "Use the column of gene symbols.")
    return Study(
        assay=assay,
        metadata=aligned.metadata,
        dropped_samples=aligned.build_dropped_table(),
        settings=settings,
        source=StudySource(preset, spec, method, float(prior_count), len(assay.features)),
        is_preset_inferred=declared_preset is None,
        symbols=symbols,
        has_feature_map=feature_map is not None,
        measured_indices=measured_indices,
    )


def _find_sample_id_column(matrix: Any, metadata: Any) -> Any:
    """Return the only column that holds the matrix's sample ids if the index does not, or else None."""
    if not isinstance(metadata, pd.DataFrame) or not (is_anndata(matrix) or isinstance(matrix, pd.DataFrame)):
        return None
    axes = [matrix.obs_names] if is_anndata(matrix) else matrix.axes

    def holds_sample_ids(values: Any) -> bool:
        ids = coerce_ids(values)
        return ids.is_unique and any(
            2 * (match_ids(ids, coerce_ids(axis).unique()) >= 0).sum() > min(len(ids), len(axis))
            for axis in axes
        )

    has_row_numbers = metadata.index.name is None and metadata.index.inferred_type == "integer"
    if not has_row_numbers:
        return None
    names = [name for name, values in metadata.items() if holds_sample_ids(values)]
    return names[0] if len(names) == 1 and not holds_sample_ids(metadata.index) else None
