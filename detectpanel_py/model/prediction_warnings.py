"""The warnings that `PanelModel.predict` gives about new samples."""

import numpy as np

from .._utils.formatting import format_names, pluralize
from ..errors import Diagnostic, warn
from ..messages import FunctionName, Message
from .gate import AdmittedSamples
from .parameters import ModelParameters
from .saturation import find_saturated_markers
from .scale_check import describe_shift


def warn_of_no_calls(admitted: AdmittedSamples) -> None:
    """Warn once for each status with which a sample gets no call."""
    for status in dict.fromkeys(admitted.status[~admitted.is_called]):
        sample_ids = admitted.samples.ids[admitted.status == status]
        warn(
            Diagnostic(
                "no_call",
                f"The model gives no call for {pluralize(len(sample_ids), 'sample')} ({status}).",
                "Measure the samples with no call again.",
                values={"status": status},
                sample_ids=sample_ids,
            )
        )


def warn_of_shift(admitted: AdmittedSamples) -> None:
    """Warn of a distribution shift that the gate tolerated."""
    if not admitted.shift.finding:
        return
    warn(
        Diagnostic(
            "distribution_shift",
            describe_shift(admitted.shift.finding),
            Message(
                "Test the model on labelled samples from the same source before you rely on its "
                "predictions, with ",
                FunctionName("validate_external"),
                ".",
            ),
        )
    )


def warn_of_saturation(model: ModelParameters, admitted: AdmittedSamples) -> None:
    """Warn of the markers whose values the model's clipping makes mostly equal."""
    saturated_markers = find_saturated_markers(model, admitted.markers)
    if not saturated_markers:
        return
    warn(
        Diagnostic(
            "clipping_saturated",
            f"Most values of {format_names(saturated_markers)} lie beyond a clipping limit of the model, so "
            "they become equal and cannot distinguish these samples.",
            Message(
                "Transfer the model to the scale of the new samples with ",
                FunctionName("transfer_model"),
                ".",
            ),
        )
    )


def warn_of_imputed_values(admitted: AdmittedSamples, input_names: list[str], is_imputed: np.ndarray) -> None:
    """Name the inputs and samples that have an imputed value, given the mask of inputs x samples."""
    if not is_imputed.any():
        return
    imputed_inputs = np.array(input_names)[is_imputed.any(axis=1)]
    sample_ids = admitted.samples.ids[is_imputed.any(axis=0)]
    warn(
        Diagnostic(
            "values_imputed",
            f"Missing values of {format_names(imputed_inputs)} were imputed from the training data in "
            f"{pluralize(len(sample_ids), 'sample')}.",
            severity="note",
            sample_ids=sample_ids,
        )
    )
