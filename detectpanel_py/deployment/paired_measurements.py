"""Reading `paired_with`: the bridging samples as they were measured on the model's own platform."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from .._utils.formatting import format_names
from ..config.per_assay import get_assay_value
from ..data.alignment import AlignedSamples, build_sample_table
from ..data.assay import Assay
from ..data.assay_labels import UNNAMED_ASSAY
from ..data.assay_names import get_named_assays
from ..data.identifiers import match_ids
from ..data.source import MAIN_MATRIX, MatrixSource, is_anndata
from ..errors import InputError
from ..messages import Argument, Message
from ..model.accessors import get_study_column
from ..model.gate import OK, admit_samples
from ..model.new_data import convert_study_values, has_obs, open_measurements
from ..model.new_studies import assign_training_studies, find_study_column
from ..model.panel_model import PanelModel
from ..model.prediction import compute_linear_predictor, compute_standardised_inputs
from ..model.views import select_assay, select_study
from ..types import Layers, Matrix
from ..validation.inputs import drop_no_calls
from .agreement import PlatformMeasurements

_SCALE_REMEDY = Message(
    "Pass the original measurements as ",
    Argument("paired_with"),
    ", and the new ones as ",
    Argument("counts"),
    ".",
)


class PairedMeasurements(NamedTuple):
    """The bridging samples on the original platform."""

    assay: Assay  # as they were measured
    recoded_assay: Assay  # the features that the model reads
    measurements: PlatformMeasurements  # on their study's scale; from several studies, on the reference's
    studies: list[str]  # the training studies that they were measured in; empty if the model maps none

    def take(self, indices: np.ndarray) -> "PairedMeasurements":
        markers, linear_predictor = self.measurements
        return self._replace(
            assay=self.assay.take(samples=indices),
            recoded_assay=self.recoded_assay.take(samples=indices),
            measurements=PlatformMeasurements(markers[:, indices], linear_predictor[indices]),
        )


def _select_layer(view: PanelModel, matrix: Any, layer: str | None) -> str | None:
    """Return the caller's `layer` if `matrix` has it and lacks the model's own, and otherwise None."""
    if not is_anndata(matrix) or view.data_spec.assay.layer in matrix.layers:
        return None
    return layer if layer == MAIN_MATRIX or layer in matrix.layers else None


def _open_pairs(model: PanelModel, paired_with: Matrix, layer: Layers | None) -> MatrixSource:
    matrices = get_named_assays(paired_with) or dict.fromkeys(model.assay_names, paired_with)
    if not model.assay_names:
        return open_measurements(
            model, paired_with, _select_layer(model, paired_with, get_assay_value(layer, UNNAMED_ASSAY))
        )
    layers = {
        name: _select_layer(select_assay(model, name), matrices.get(name), get_assay_value(layer, name))
        for name in model.assay_names
    }
    return open_measurements(model, paired_with, layers if any(layers.values()) else None)


def _label_studies(
    model: PanelModel, paired_with: Matrix, metadata: pd.DataFrame, study: str | None
) -> pd.DataFrame | None:
    """Return `metadata` with each sample's training study. The `obs` of `paired_with` has precedence."""
    if model.studies and has_obs(paired_with):
        labels = find_study_column(model, build_sample_table(paired_with, None))
        if labels is not None:
            labels = labels.iloc[match_ids(metadata.index, labels.index)]
            metadata = metadata.assign(**{get_study_column(model): labels.to_numpy(object)})
    return assign_training_studies(model, metadata.index, metadata, study)


def _admit_pairs(
    model: PanelModel, paired_with: Matrix, assay: Assay, metadata: pd.DataFrame, study: str | None
) -> tuple[PairedMeasurements, np.ndarray]:
    """Return the original measurements in `assay` as the model reads them, and each sample's status."""
    table = _label_studies(model, paired_with, metadata, study)
    studies = []
    if model.studies and table is not None:
        studies = table[get_study_column(model)].unique().tolist()
        assay = convert_study_values(model, paired_with, MatrixSource.from_assay(assay), table).load()
    if len(studies) == 1:
        model = select_study(model, studies[0])
    admitted = admit_samples(
        model, assay, table, scale_policy="refuse_other_unit", scale_remedy=_SCALE_REMEDY
    )
    markers = np.where(admitted.detected, admitted.markers.values, np.nan)
    linear_predictor = compute_linear_predictor(model, compute_standardised_inputs(model, admitted.samples))
    measurements = PlatformMeasurements(markers, linear_predictor)
    return PairedMeasurements(assay, admitted.samples.assay, measurements, studies), admitted.status


def read_pairs(
    model: PanelModel, aligned: AlignedSamples, paired_with: Matrix, layer: Layers | None, study: str | None
) -> tuple[AlignedSamples, PairedMeasurements]:
    """Return the samples that are in `paired_with` and get a call there, and those earlier measurements."""
    prefix = Message("In ", Argument("paired_with"), ": ")
    try:
        source = _open_pairs(model, paired_with, layer)
    except InputError as error:
        raise error.within(prefix) from None
    pair_indices = match_ids(aligned.metadata.index, source.samples)
    is_paired = pair_indices >= 0
    if not is_paired.any():
        raise InputError(
            Message(
                "No sample is in both tables. ",
                Argument("paired_with"),
                f" has {format_names(source.samples, 3)}; the new data have "
                f"{format_names(aligned.metadata.index, 3)}.",
            ),
            "Give each sample the same id in both.",
        )
    aligned = aligned.drop_samples(~is_paired, "not paired")
    try:
        assay = source.load(samples=pair_indices[is_paired])
        paired, status = _admit_pairs(model, paired_with, assay, aligned.metadata, study)
    except InputError as error:
        raise error.within(prefix) from None
    return drop_no_calls(aligned, status), paired.take(np.flatnonzero(status == OK))
