"""The loading of new samples for a locked model: which features it reads, and how they are recoded."""

from collections.abc import Collection
from contextlib import AbstractContextManager, nullcontext
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from .._utils.formatting import format_unknown_names
from ..data.assay import Assay
from ..data.assay_names import label_assay_messages
from ..data.identifiers import match_ids
from ..data.source import MatrixSource
from ..data.stacking import stack_assays
from ..errors import InputError
from ..messages import FunctionName, Message
from ..preprocessing.samples import Samples
from .accessors import has_several_assays
from .new_studies import assign_training_studies
from .parameters import ModelParameters
from .views import list_assay_views


class LoadedSamples(NamedTuple):
    samples: Samples
    absent_assays: dict[str, np.ndarray]  # by assay name, the mask of the samples that have no value in it


def label_view_messages(view: ModelParameters) -> AbstractContextManager[Any]:
    """Start the block's diagnostics and errors with the name of the view's assay, if it has one."""
    return label_assay_messages(view.assay_names[0]) if view.assay_names else nullcontext()


def _list_required_features(view: ModelParameters) -> pd.Index:
    """Return the markers and the features that the steps of one assay read."""
    requirements = [step.list_required_features(view.training_features) for step in view.steps]
    if any(required is view.training_features for required in requirements):
        return pd.Index(view.training_features, dtype=object)
    step_features = [name for required in requirements for name in required]
    return pd.Index([*view.features, *step_features], dtype=object).unique()


def list_features_read(model: ModelParameters) -> pd.Index:
    """Return the features that the gate reads: the required ones, then those of the scale check."""
    first, *others = map(_list_required_features, list_assay_views(model))
    shift_references = [model.landmarks, *(scale.shift_reference for scale in model.training_scales)]
    reference_features = [name for entry in shift_references if entry is not None for name in entry.features]
    return first.append([*others, pd.Index(reference_features, dtype=object)]).unique()


def load_features(data: MatrixSource | Assay, feature_indices: np.ndarray) -> Assay:
    """Load only these features, so that a table's other rows or columns may hold anything, such as text."""
    if isinstance(data, Assay):
        return data.take(feature_indices)
    if isinstance(data.values, pd.DataFrame) and 0 < len(feature_indices) < len(data.features):
        values = data.values.take(feature_indices, axis=int(data.samples_in_rows))
        return replace(data, values=values, features=data.features[feature_indices]).load()
    return data.load(feature_indices)


def load_view_features(view: ModelParameters, data: MatrixSource | Assay) -> Assay:
    """Return the features of `data` that the model of one assay reads, under the model's ids.

    Raises:
        InputError: If a marker or a reference feature is absent.
    """
    features = list_features_read(view)
    feature_indices = match_ids(features, data.features)
    is_found = feature_indices >= 0
    found_features = features[is_found]
    absent_markers = [name for name in [*view.features, *view.references] if name not in found_features]
    if absent_markers:
        raise InputError(
            f"The new data lack the model's markers {format_unknown_names(absent_markers, data.features)}.",
            Message(
                "Use the feature ids of the training data. For a validation, ",
                FunctionName("validate_external"),
                " can map other ids, or use the remaining markers.",
            ),
        )
    return replace(load_features(data, feature_indices[is_found]), features=found_features, assay_names=())


def load_samples(
    model: ModelParameters,
    data: MatrixSource | Assay,
    metadata: pd.DataFrame | None,
    absent_markers: Collection[str] = (),
) -> LoadedSamples:
    """Load the model's features, check them against its `DataSpec`, and recode them as in training.

    An assay whose markers are all among `absent_markers` does not count as absent: the caller replaces them.
    """
    assays = []
    presence = []
    absent_assays = {}
    for view in list_assay_views(model):
        with label_view_messages(view):
            assay = load_view_features(view, data)
            view.data_spec.assay.check_values(assay)
        if view.assay_names and not set(view.features) <= set(absent_markers):
            absent_assays[view.assay_names[0]] = assay.totals.missing_count == len(assay.features)
        for step in view.steps:
            assay = step.recode(assay)
        assays.append(assay)
        required_features = _list_required_features(view)
        presence.append(pd.Series(required_features.isin(assay.features), required_features))
    assay = assays[0]
    if has_several_assays(model):
        assay = stack_assays(dict(zip(model.assay_names, assays, strict=True)))
    metadata = assign_training_studies(model, assay.samples, metadata)
    return LoadedSamples(Samples(assay, metadata, pd.concat(presence)), absent_assays)
