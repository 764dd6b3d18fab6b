"""Reading a new cohort for a locked model: its tables, its outcome, and the samples that get a call."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from ..cohort import drop_unusable_samples
from ..config.per_assay import check_assay_arguments, get_assay_value
from ..data.alignment import AlignedSamples, align_samples, build_sample_table
from ..data.assay import Assay
from ..data.assay_labels import UNNAMED_ASSAY
from ..data.assay_names import get_named_assays, strip_assay_name
from ..data.assay_spec import AssaySpec
from ..data.combined_table import find_model_markers
from ..data.identifiers import get_column
from ..data.labels import categorize_values
from ..data.source import is_anndata
from ..errors import InputError, MissingLayerError
from ..messages import FunctionName, Message
from ..model.accessors import get_study_column
from ..model.gate import OK, AdmittedSamples
from ..model.panel_model import PanelModel
from ..outcomes import Outcome, select_outcome_type
from ..outcomes.encoding import EncodedOutcome, OutcomeArguments
from ..types import Column, Labels, Layers, Matrix, Metadata, Names


def _select_matrix_layer(
    spec: AssaySpec | None, matrix: object, layer: str | None, is_same_platform: bool
) -> str | None:
    """Return `layer`, or by default the training layer in `spec`, if a model reads `matrix`."""
    try:
        return layer if spec is None else spec.select_layer(matrix, layer)
    except MissingLayerError:
        if is_same_platform:
            raise
        return layer  # Another platform's file need not have the training data's layer.


def _list_table_ids(model: PanelModel) -> list[str]:
    """Return the ids that the training features may have as the columns of one table."""
    features = list(model.training_features)
    return [*features, *map(strip_assay_name, features)] if model.assay_names else features


class InputTables(NamedTuple):
    """A caller's data, and the public arguments that say how they are laid out."""

    counts: Matrix
    metadata: Metadata | None
    sample_id: str | None
    layer: Layers | None
    markers: Names | None
    clinical: Names | None

    @property
    def has_metadata(self) -> bool:
        return self.metadata is not None or is_anndata(self.counts)

    def select_assay(self, name: str | None) -> "InputTables":
        """Return the tables with only the matrix of the assay `name`; unchanged if that is None."""
        matrices = get_named_assays(self.counts)
        if name is None or matrices is None:
            return self
        metadata = build_sample_table(self.counts, None) if self.metadata is None else self.metadata
        return self._replace(
            counts=matrices[name], metadata=metadata, layer=get_assay_value(self.layer, name)
        )

    def _select_layer(self, models: list[PanelModel], is_same_platform: bool) -> Layers | None:
        """Return the caller's AnnData layers, or by default those that the first model was trained on."""
        if not models:
            return self.layer
        specs = {name: spec for model in reversed(models) for name, spec in model.data_spec.assays.items()}
        matrices = get_named_assays(self.counts)
        check_assay_arguments({"layer": self.layer}, list(matrices or specs))
        if matrices is None:
            layer = get_assay_value(self.layer, next(iter(specs), UNNAMED_ASSAY))
            return _select_matrix_layer(models[0].data_spec.assay, self.counts, layer, is_same_platform)
        return {
            name: _select_matrix_layer(
                specs.get(name), matrix, get_assay_value(self.layer, name), is_same_platform
            )
            for name, matrix in matrices.items()
        }

    def align_samples(
        self,
        models: list[PanelModel],
        *role_columns: object,
        is_mapped: bool = False,
        is_same_platform: bool = True,
    ) -> AlignedSamples:
        """Return the samples that occur in both the measurements and the metadata.

        Args:
            models: The models that will score the samples. In a combined table, their training features
                are the marker columns by default.
            *role_columns: The arguments that may name a metadata column, such as the outcome and the groups.
            is_mapped: Whether a feature map applies, so that the models' ids cannot identify the markers.
            is_same_platform: Whether the data must have the layer that the models were trained on.
        """
        layer = self._select_layer(models, is_same_platform)
        markers = self.markers
        if markers is None and self.clinical is None and not is_mapped:
            features = dict.fromkeys(name for model in models for name in _list_table_ids(model))
            markers = find_model_markers(self.counts, self.metadata, features)
        columns = list(role_columns)
        for model in models:
            columns += [*model.covariates, *model.outcome.extra_columns, get_study_column(model) or None]
        return align_samples(
            self.counts, self.metadata, self.sample_id, layer, markers, self.clinical, columns
        )


class LabelledCohort(NamedTuple):
    """The samples of a new cohort that have a usable outcome."""

    aligned: AlignedSamples
    outcome: Outcome  # as it applies to this cohort
    encoded: EncodedOutcome
    assay: Assay


def read_labelled_samples(
    model_outcome: Outcome | None,
    aligned: AlignedSamples,
    outcome_column: Column | None,
    positive: Labels | None,
    arguments: OutcomeArguments,
) -> LabelledCohort:
    """Encode the outcome as `model_outcome` does, and load the samples that have one.

    Without a `model_outcome`, the `arguments` select the outcome type, as in a discovery.
    """
    codes = categorize_values(get_column(aligned.metadata, outcome_column, "outcome"))[0]
    if (codes < 0).all():
        raise InputError(
            f"Column {outcome_column!r} is blank for every sample.",
            Message("To score unlabelled samples, use ", FunctionName("predict"), "."),
        )
    if model_outcome is None:
        outcome_type = select_outcome_type(vars(arguments))
        outcome, encoded = outcome_type.read(aligned.metadata, outcome_column, positive, arguments)
    else:
        outcome, encoded = model_outcome.read_new(aligned.metadata, outcome_column, positive, arguments)
    if (encoded.exclusion_reasons != "").all():
        raise InputError(
            f"No sample has a usable outcome in column {outcome_column!r} ({encoded.exclusion_reasons[0]}).",
            "Check that column of the sample sheet.",
        )
    aligned, encoded = drop_unusable_samples(aligned, encoded)
    return LabelledCohort(aligned, outcome, encoded, aligned.source.load(samples=aligned.sample_indices))


def _format_no_call_reason(status: str) -> str:
    return f"no call: {status}"


def list_no_calls(admitted: AdmittedSamples) -> pd.DataFrame:
    """Return the rows of `dropped_samples` for the admitted samples that get no call."""
    is_failed = ~admitted.is_called
    reasons = [_format_no_call_reason(status) for status in admitted.status[is_failed]]
    return pd.DataFrame({"sample": admitted.samples.ids[is_failed], "reason": reasons}, dtype=object)


def drop_no_calls(aligned: AlignedSamples, status: np.ndarray) -> AlignedSamples:
    """Drop the samples for which `predict` would give no result, with their `status` as the reason."""
    if not (status == OK).any():
        raise InputError(
            f"The model gives no call for any sample: {status[0]}.", "Check the data and their scale."
        )
    for reason in dict.fromkeys(status[status != OK]):
        aligned = aligned.drop_samples(status == reason, _format_no_call_reason(reason))
        status = status[status != reason]
    return aligned
