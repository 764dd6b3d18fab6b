"""Preprocessing of a validation cohort on a locked model's own platform, and what all platforms share."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
import pandas as pd

from .._utils.formatting import format_names
from ..config.settings import Settings
from ..data.assay import Assay
from ..data.assay_labels import UNNAMED_ASSAY
from ..data.assay_spec import AssaySpec
from ..data.scale import resolve_assay_spec, resolve_platform_preset
from ..data.source import MatrixSource
from ..data.stacking import stack_assays
from ..discovery.settings import resolve_unfiltered_settings
from ..errors import Diagnostic, InputError, ScaleError
from ..messages import Argument, Message
from ..model.accessors import select_marker_rows
from ..model.gate import (
    ScalePolicy,
    admit_samples,
)
from ..model.loading import list_features_read
from ..model.panel_model import PanelModel
from ..model.views import list_assay_views
from ..preprocessing.samples import Samples
from ..preprocessing.step import Inputs
from .shift import diagnose_shift

# A library size needs this many features, or else this fraction of the training features.
_MIN_LIBRARY_FEATURE_COUNT = 100
_MIN_LIBRARY_FEATURE_FRACTION = 0.8
_PLATFORM_REMEDY = Message(
    " If the data come from another platform, pass ", Argument("platform", "different"), "."
)


class NewCohort(NamedTuple):
    """A labelled validation cohort whose features are matched to a model's."""

    assay: Assay
    metadata: pd.DataFrame
    feature_indices: pd.Series  # each training feature's row in `assay`, or -1
    y: np.ndarray
    subjects: np.ndarray


class PreprocessedCohort(NamedTuple):
    """A validation cohort as a model reads it."""

    assay: Assay  # with one representation of undetected values
    samples: Samples
    markers: Inputs  # transformed, on the scale of the cohort's platform
    model_scale_markers: Inputs  # the same object, unless the markers were rescaled
    is_measured: np.ndarray  # for each marker, whether it is usable
    is_detected: np.ndarray  # a mask of markers x samples
    status: np.ndarray  # for each sample, `OK` or why it gets no call
    marker_fill: np.ndarray  # imputed for each marker, on the scale of `markers`
    shift: Diagnostic | None
    methods: str

    @property
    def is_rescaled(self) -> bool:
        return self.markers is not self.model_scale_markers


def get_rows_or_nan(assay: Assay, indices: np.ndarray) -> np.ndarray:
    """Return the features at `indices` as features x samples, with a row of NaN for each -1."""
    is_present = indices >= 0
    values = np.full((len(indices), len(assay.samples)), np.nan)
    values[is_present] = assay.get_dense_rows(indices[is_present])
    return values


def count_distinct_values(assay: Assay, indices: np.ndarray) -> np.ndarray:
    """Return the number of distinct non-missing values of each feature at `indices`."""
    return pd.DataFrame(get_rows_or_nan(assay, indices)).nunique(axis=1).to_numpy()


def select_view_assay(view: PanelModel, cohort: NewCohort) -> tuple[Assay, pd.Series]:
    """Return the matrix of the assay that `view` reads, and each training feature's row in it, or -1."""
    if not view.assay_names:
        return cohort.assay, cohort.feature_indices
    assay = cohort.assay.by_name[view.assay_names[0]]
    indices = cohort.feature_indices[view.training_features]
    first_row = cohort.assay.features.get_loc(assay.features[0])  # An assay's rows are consecutive.
    return assay, (indices - first_row).where(indices >= 0, -1)


def recode_assays(assay: Assay, specs: Mapping[str, AssaySpec]) -> Assay:
    """Recode the undetected values of each assay in `specs`. A single matrix is `UNNAMED_ASSAY`."""
    if not assay.assay_names:
        return specs[UNNAMED_ASSAY].recode(assay)
    return stack_assays(
        {
            name: specs[name].recode(matrix) if name in specs else matrix
            for name, matrix in assay.by_name.items()
        }
    )


def _select_model_features(model: PanelModel, cohort: NewCohort) -> MatrixSource:
    """Return the features that the gate reads, under the model's ids.

    An absent marker or reference becomes a row of missing values, which library sizes allow for.
    """
    indices = cohort.feature_indices
    is_required = indices.index.isin([*model.features, *model.references])
    is_readable = (indices >= 0) & indices.index.isin(list_features_read(model))
    indices = indices[is_required | is_readable]
    values = get_rows_or_nan(cohort.assay, indices.to_numpy())
    return MatrixSource(values, indices.index, cohort.assay.samples, False)


def preprocess_same_platform(
    model: PanelModel, cohort: NewCohort, scale_policy: ScalePolicy
) -> PreprocessedCohort:
    """Pass the cohort through the gate, as `predict` does, but tolerate absent markers."""
    on_off_markers = []
    for view in list_assay_views(model):
        if view.references and (cohort.feature_indices[list(view.references)] < 0).all():
            raise InputError(
                f"The new data lack the reference features {format_names(view.references)}.",
                Message("Add them.", _PLATFORM_REMEDY),
            )
        if view.often_undetected:
            on_off_markers += view.features
    recoded_assay = recode_assays(
        cohort.assay, model.data_spec.assays or {UNNAMED_ASSAY: model.data_spec.assay}
    )
    marker_indices = cohort.feature_indices[model.features].to_numpy()
    has_values = count_distinct_values(recoded_assay, marker_indices) > 0
    # An on/off marker that is detected in no sample was still measured.
    is_measured = has_values | ((marker_indices >= 0) & np.isin(model.features, on_off_markers))
    source = _select_model_features(model, cohort)
    absent_markers = np.array(model.features, object)[~is_measured].tolist()
    try:
        admitted = admit_samples(
            model, source, cohort.metadata, scale_policy=scale_policy, absent_markers=absent_markers
        )
    except ScaleError as error:
        raise ScaleError(error.cause, Message(error.remedy, _PLATFORM_REMEDY)) from None
    return PreprocessedCohort(
        assay=recoded_assay,
        samples=admitted.samples,
        markers=admitted.markers,
        model_scale_markers=admitted.markers,
        is_measured=is_measured,
        is_detected=admitted.detected,
        status=admitted.status,
        marker_fill=select_marker_rows(model, model.fill),
        shift=diagnose_shift(model, admitted, cohort.y),
        methods="The discovery's own normalisation and scaling were applied.",
    )


def has_library_size(model: PanelModel, assay: Assay) -> bool:
    """Return whether `assay` has enough features for a sample's total to be a library size."""
    min_count = min(_MIN_LIBRARY_FEATURE_COUNT, _MIN_LIBRARY_FEATURE_FRACTION * len(model.training_features))
    return len(assay.features) >= min_count


def resolve_platform(model: PanelModel, assay: Assay, preset: str | None) -> tuple[Settings, AssaySpec]:
    """Return the transform settings and the specification of another platform's values."""
    if not preset:
        has_library = has_library_size(model, assay)
        preset = resolve_platform_preset(assay, model.data_spec.assay, has_library=has_library)
    settings = resolve_unfiltered_settings(preset=preset)
    transform_method = settings.assay.transform_method
    if transform_method == model.transform_method == "log2_cpm" and model.prior_count:
        settings = settings.replace(prior_count=model.prior_count)
    return settings, resolve_assay_spec(assay, preset, transform_method, settings.assay.missing_is_low)
