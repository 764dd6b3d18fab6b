"""The opening of a user's new samples for a locked model: their matrices, covariates and studies."""

from contextlib import suppress
from dataclasses import replace
from typing import Any

import pandas as pd

from .._utils.formatting import format_names
from ..config.per_assay import get_assay_value
from ..data.alignment import build_sample_table
from ..data.assay_names import (
    get_assay_name,
    get_named_assays,
    is_mudata,
    qualify_feature,
    strip_assay_name,
)
from ..data.combined_table import prepare_prediction_table
from ..data.identifiers import match_ids
from ..data.provenance import is_combined_studies
from ..data.source import MatrixSource, is_anndata, open_source
from ..data.stacking import join_assays
from ..errors import InputError
from ..messages import Argument, Message
from ..types import Layers, Matrix, Metadata
from .accessors import get_study_column, has_several_assays
from .loading import label_view_messages, load_view_features
from .new_studies import assign_training_studies
from .original_values import convert_original_values
from .parameters import ModelParameters
from .views import list_assay_views


def _list_id_spellings(model: ModelParameters, features: Any) -> list[str]:
    """Return the ids of `features`, and those that they have within their assay or their original study."""
    ids = list(features)
    if model.assay_names:
        ids += map(strip_assay_name, features)
    for source in model.study_sources.values():
        ids += [source.source_ids[name] for name in features if name in source.source_ids]
    return ids


def _open_matrix(model: ModelParameters, newdata: Matrix, layer: Layers | None) -> MatrixSource:
    """Find the orientation by the markers or, if sample ids resemble those, by all training features."""

    def open_by_features(features: Any) -> MatrixSource:
        ids = pd.Index(_list_id_spellings(model, features), dtype=object)
        return open_source(newdata, layer, features=ids)

    if model.features:
        with suppress(InputError):
            return open_by_features(model.features)
    return open_by_features(model.training_features)


def open_named_assay(view: ModelParameters, matrix: Any, layer: Layers | None) -> MatrixSource:
    """Return the matrix of the view's assay with qualified ids, whether or not it has them already."""
    [name] = view.assay_names
    if get_named_assays(matrix) is not None:
        raise InputError("It holds several assays itself.", "Give one matrix for each assay.")
    source = _open_matrix(
        view, matrix, view.data_spec.assay.select_layer(matrix, get_assay_value(layer, name))
    )
    if source.features.isin(view.features or view.training_features).any():
        return source
    return replace(source, features=pd.Index([qualify_feature(name, id_) for id_ in source.features], object))


def _open_assays(model: ModelParameters, matrices: dict[str, Any], layer: Layers | None) -> MatrixSource:
    """Return the features that the model reads, from the assays that it uses. The others are not opened."""
    absent_assays = [name for name in model.assay_names if name not in matrices]
    if absent_assays:
        raise InputError(
            f"The new data lack the assay {format_names(absent_assays)}. They have {format_names(matrices)}.",
            f"Give each assay that the panel uses under its name: {format_names(model.assay_names)}.",
        )
    assays = {}
    for name, view in zip(model.assay_names, list_assay_views(model), strict=True):
        with label_view_messages(view):
            matrix, _ = prepare_prediction_table(
                matrices[name], None, _list_id_spellings(view, view.features), ()
            )
            assay = load_view_features(view, open_named_assay(view, matrix, layer))
        assays[name] = replace(assay, features=assay.features.map(strip_assay_name))
    return MatrixSource.from_assay(join_assays(assays))


def _open_plain_matrix(model: ModelParameters, newdata: Matrix, layer: Layers | None) -> MatrixSource:
    if not model.assay_names:
        layer = model.data_spec.assay.select_layer(newdata, layer)  # type: ignore[arg-type]
        return _open_matrix(model, newdata, layer)
    if not has_several_assays(model):
        return open_named_assay(model, newdata, layer)
    source = _open_matrix(model, newdata, layer)
    if not source.features.map(get_assay_name).isin(model.assay_names).any():
        raise InputError(
            f"The panel uses the assays {format_names(model.assay_names)}, but one matrix was given.",
            "Give the matrix of each assay under its name, or one matrix with ids such as "
            f"{model.features[0]!r}.",
        )
    return source


def has_obs(data: Any) -> bool:
    """Return whether `data`, or one of its assays, holds a sample sheet."""
    containers = [data, *(get_named_assays(data) or {}).values()]
    return any(is_anndata(container) or is_mudata(container) for container in containers)


def _read_sample_sheet(
    model: ModelParameters, newdata: Matrix, metadata: Metadata | None, samples: pd.Index
) -> pd.DataFrame | None:
    """Return the rows of `samples`, or None if the model needs no sample sheet or can do without one."""
    if not (model.covariates or model.studies):
        return None
    if metadata is None and not has_obs(newdata):
        if not model.covariates:
            return None
        raise InputError(
            f"The model uses the covariates {format_names(model.covariates)}.",
            Message("Pass them in ", Argument("metadata", ...), "."),
        )
    table = build_sample_table(newdata, metadata)
    row_indices = match_ids(samples, table.index)
    if (row_indices < 0).any():
        raise InputError(
            f"The sample sheet has no row for {format_names(samples[row_indices < 0])}.",
            f"Add a row with the {'covariates' if model.covariates else 'study'} of each of those samples.",
        )
    return table.iloc[row_indices]


def open_measurements(model: ModelParameters, newdata: Matrix, layer: Layers | None) -> MatrixSource:
    """Return the user's matrix, or the join of the assays that the panel uses, under the model's ids."""
    matrices = get_named_assays(newdata) if model.assay_names else None
    if matrices is not None:
        return _open_assays(model, matrices, layer)
    return _open_plain_matrix(model, newdata, layer)


def convert_study_values(
    model: ModelParameters, newdata: Matrix, source: MatrixSource, metadata: pd.DataFrame | None
) -> MatrixSource:
    """Return `source`, the opened `newdata`, as combined values if it is a study's original matrix.

    `metadata` is the result of `assign_training_studies`.
    """
    if metadata is None or not model.study_sources or is_combined_studies(newdata):
        return source
    studies = metadata[get_study_column(model)].unique()
    return convert_original_values(model, source, studies[0]) if len(studies) == 1 else source


def open_new_data(
    model: ModelParameters,
    newdata: Matrix,
    metadata: Metadata | None,
    layer: Layers | None,
    study: str | None = None,
) -> tuple[MatrixSource, pd.DataFrame | None]:
    """Return the user's unlabelled data under the model's ids, and the metadata in sample order.

    The metadata are None unless the model has covariates or maps studies.
    """
    markers = _list_id_spellings(model, model.features)
    newdata, metadata = prepare_prediction_table(newdata, metadata, markers, model.covariates)
    source = open_measurements(model, newdata, layer)
    table = _read_sample_sheet(model, newdata, metadata, source.samples)
    table = assign_training_studies(model, source.samples, table, study)
    return convert_study_values(model, newdata, source, table), table
