"""The statistics against which a changed model checks the scale of later samples."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ..data.assay import Assay
from ..diagnostics.distribution_shift import ShiftReference
from ..model.accessors import has_several_assays
from ..model.derivation import derive_model
from ..model.gate import fit_shift_reference, get_detected_values
from ..model.panel_model import PanelModel
from ..model.views import list_assay_views
from ..preprocessing.samples import Samples
from .method_comparison import LinearMapping
from .platform import TargetPlatform, select_view_samples

_MIN_SHIFT_REFERENCE_SAMPLES = 10


def fit_update_shift_reference(view: PanelModel, assay: Assay, strata: np.ndarray) -> ShiftReference:
    """Return the statistics of the view's assay, for later samples that are to be like those in `assay`.

    With too few samples, it holds those of the markers alone.
    """
    samples = select_view_samples(view, Samples(assay))
    if len(samples) >= _MIN_SHIFT_REFERENCE_SAMPLES:
        return fit_shift_reference(samples.assay, strata, view.features, view.steps, view.transform_method)
    marker_values = get_detected_values(view, samples, view.features)
    return replace(ShiftReference.fit([], marker_values[:0], marker_values, strata), class_offsets=None)


def replace_shift_references(model: PanelModel, references: Sequence[ShiftReference | None]) -> PanelModel:
    """Return a model that maps no studies with these `references`, one for each of its assays."""
    if not has_several_assays(model):
        return derive_model(model, shift_reference=references[0])
    scales = [
        replace(scale, shift_reference=reference)
        for scale, reference in zip(model.training_scales, references, strict=True)
    ]
    return replace(model, training_scales=scales)


def _transfer_shift_reference(
    original: ShiftReference, transferred: PanelModel, assay: Assay, mapping: LinearMapping
) -> ShiftReference:
    """Return the statistics of one `transferred` view.

    The bridging samples in `assay` show the scale. They may all be controls, so the class means and SDs are
    those of training, mapped to the new scale.
    """
    arbitrary_classes = np.arange(len(assay.samples)) % 2
    reference = fit_update_shift_reference(transferred, assay, arbitrary_classes)
    means = (original.marker_means - mapping.intercept) / mapping.slope
    sds = original.marker_sds / mapping.slope
    # A dead assay is expected to read its background in every class.
    has_background = mapping.is_dead & mapping.is_fitted
    means = np.where(has_background, reference.marker_means.mean(axis=0), means)
    sds = np.where(has_background, reference.marker_sds.mean(axis=0), sds)
    return replace(reference, marker_means=means, marker_sds=sds, class_offsets=None)


def transfer_shift_references(
    transferred: PanelModel, platform: TargetPlatform, bridging_assay: Assay, mapping: LinearMapping
) -> PanelModel:
    """Return `transferred` with a shift reference for each assay that had one on the original platform."""
    references = []
    views = list_assay_views(transferred)
    for view, assay, rows in zip(views, platform.assays, platform.marker_indices, strict=True):
        reference = assay.model.landmarks
        if reference is not None and not assay.is_unchanged:
            reference = _transfer_shift_reference(reference, view, bridging_assay, mapping.take(rows))
        references.append(reference)
    return replace_shift_references(transferred, references)
