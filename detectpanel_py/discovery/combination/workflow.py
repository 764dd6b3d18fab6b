"""`combine_studies`."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from itertools import permutations
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from ...data.source import open_source
from ...diagnostics.sample_profiles import get_profile_values
from ...errors import InputError
from ...messages import Message
from ...preprocessing.study_source import write_study_sources
from ...types import FeatureMap, Preset
from .arguments import attribute_to_study, index_by_study, list_studies, refer_to_preset
from .features import match_features, transform_study
from .losses import build_dropped_sample_table, build_study_table, warn_of_lost_features
from .sample_sheet import join_sample_sheets, warn_of_different_labels
from .study import Study, read_study
from .subjects import link_subjects

if TYPE_CHECKING:
    from anndata import AnnData

# The mean levels of two studies' features are reversed below this rank correlation and this z score.
_MAX_REVERSED_CORRELATION = -0.4
_MAX_REVERSED_Z_SCORE = -3.3


def combine_studies(
    studies: Mapping[str, Any] | Sequence[Any],
    *,
    feature_maps: Mapping[str, FeatureMap] | None = None,
    presets: Preset | Mapping[str, Preset] | None = None,
) -> AnnData:
    """Join studies that have their own feature ids, presets and platforms, for one discovery.

    Each study is transformed to a log scale by its preset, and the features that all studies measure are
    kept. Nothing is centred or scaled, and no outcome is used. `discover_panel` then harmonises the studies
    within each training split. Two steps use all the samples of a study. A gene takes its probe of highest
    variance, and a non-detect takes its feature's lowest value.

    A subject who appears in two studies is reported, and gets one id in the sample sheet.

    Args:
        studies: The studies, by name. Each is an AnnData, or a pair of a matrix and its sample sheet.
            Studies without names are numbered from 1.
        feature_maps: For each study that needs one, by name, a mapping from its feature ids to gene symbols.
        presets: The preset of each study, by name, or one preset for all. By default it is that of the
            study's file format, or else it is inferred from the values.

    Returns:
        An AnnData of the shared features. Its sample sheet has the column `study` and all the studies'
        columns, and its feature annotation has each study's original ids. The tables `studies`,
        `dropped_samples` and `shared_subjects` are stored with it.

    Examples:
        >>> first = (expression.iloc[:, :40], metadata.iloc[:40])
        >>> second = (expression.iloc[:1000, 40:], metadata.iloc[40:])
        >>> dp.combine_studies({"first": first, "second": second}, presets="log").shape
        (79, 1000)
    """
    from anndata import AnnData

    cohorts = _read_studies(studies, feature_maps, presets)
    shared = match_features(cohorts)
    matrices = {}
    sources = {}
    for name, study in cohorts.items():
        matrices[name], sources[name] = transform_study(study, shared.candidates[name], shared.names)
    _check_inferred_directions(cohorts, matrices)
    study_table = build_study_table(cohorts, shared)
    warn_of_lost_features(study_table)

    values = pd.concat(matrices.values(), axis=1, ignore_index=True)
    sample_sheet = join_sample_sheets({name: study.metadata for name, study in cohorts.items()})
    warn_of_different_labels(sample_sheet)
    original_ids = pd.Index(np.concatenate([study.assay.samples for study in cohorts.values()]), dtype=object)
    profile_values = get_profile_values(open_source(values).load())
    sample_sheet, shared_subjects = link_subjects(sample_sheet, original_ids, profile_values)

    combined = AnnData(
        np.ascontiguousarray(values.T),
        obs=sample_sheet,
        var=pd.DataFrame(index=values.index.astype(object)),
        uns={
            "studies": study_table,
            "dropped_samples": build_dropped_sample_table(cohorts),
            "shared_subjects": shared_subjects,
        },
    )
    write_study_sources(combined, sources)
    return combined


def _read_studies(studies: Any, feature_maps: Any, presets: Any) -> dict[str, Study]:
    tables = list_studies(studies)
    names = list(tables)
    maps_by_study = index_by_study(feature_maps, names, "feature_maps")
    if isinstance(presets, str):
        presets = dict.fromkeys(names, presets)
    presets_by_study = index_by_study(presets, names, "presets")
    cohorts = {}
    for name, (matrix, metadata) in tables.items():
        with attribute_to_study(name):
            cohorts[name] = read_study(matrix, metadata, presets_by_study.get(name), maps_by_study.get(name))
    return cohorts


def _check_inferred_directions(studies: Mapping[str, Study], matrices: Mapping[str, pd.DataFrame]) -> None:
    """Raise `InputError` if values that were inferred to be logarithms fall where another study's rise.

    On their own, delta Ct values cannot be distinguished from logarithms.
    """
    mean_levels = pd.DataFrame({name: values.mean(axis=1) for name, values in matrices.items()})
    correlations = mean_levels.corr(method="spearman")
    # The study that agrees least with the others is named, or the later one of two.
    names = correlations.sum().iloc[::-1].sort_values(kind="stable").index
    for name, other_name in permutations(names, 2):
        correlation = correlations.loc[name, other_name]
        z_score = correlation * np.sqrt(len(mean_levels) - 1)
        is_reversed = correlation < _MAX_REVERSED_CORRELATION and z_score < _MAX_REVERSED_Z_SCORE
        if is_reversed and studies[name].is_preset_inferred and studies[name].source.preset == "log":
            raise InputError(
                f"The features that are high in study {name!r} are low in study {other_name!r}, as if one of "
                "them held delta Ct values.",
                Message(
                    "Say what the values are: ",
                    refer_to_preset(name, "delta_ct"),
                    " or ",
                    refer_to_preset(name, "log"),
                    ".",
                ),
            )
