"""The part of a `DataSpec` that describes the measurements, and the check of new values against it."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from .._utils.formatting import format_names
from ..errors import MissingLayerError, ScaleError
from ..messages import Argument, Message
from ..records import stored_as
from .assay import Assay
from .detection import (
    DELTA_CT_LIMITS,
    LOW_CT_CODES,
    MAX_CYCLE,
    RAW_CT_LIMITS,
    ZERO_INTENSITY_LIMITS,
    DetectionLimits,
)
from .source import MAIN_MATRIX, is_anndata, list_layers
from .value_profile import MAX_LOG_VALUE

SCALE_DESCRIPTIONS = {
    "counts": "counts",
    "normalized_counts": "normalised counts, such as TPM",
    "proportion": "proportions",
    "linear": "linear intensities or concentrations",
    "log": "log scale",
    "raw_ct": "raw Ct",
    "delta_ct": "delta Ct",
    "ct": "Ct or delta Ct",
    "untransformed": "used as given",
}
COUNT_SCALES = ("counts", "normalized_counts")
LINEAR_SCALES = (*COUNT_SCALES, "proportion", "linear")
CT_SCALES = ("raw_ct", "delta_ct", "ct")
_MIN_VALUES_TO_IDENTIFY_COUNTS = 20


def find_small_fractional_samples(assay: Assay) -> np.ndarray:
    """Return a mask of the samples whose values are all small and mostly fractional, as counts never are."""
    totals = assay.totals
    is_fractional = totals.fractional_count > 0.5 * (totals.nonzero_count - totals.missing_count)
    return (totals.maximum <= MAX_LOG_VALUE) & is_fractional


def has_fractional_negatives(assay: Assay) -> bool:
    """Return whether any value is a negative non-integer. Among Ct values, only a difference can be."""
    if not (assay.totals.minimum < 0).any():
        return False
    values = assay.matrix.data
    negatives = values[(values < 0) & (values > -MAX_CYCLE)]
    return bool((negatives % 1 != 0).any())


def _find_low_ct_code(assay: Assay) -> float | None:
    """Return the first of `LOW_CT_CODES` that occurs in `assay`, or None."""
    has_zero = (assay.totals.nonzero_count < len(assay.features)).any()  # The matrix does not store zeros.
    for code in LOW_CT_CODES:
        occurs = has_zero if code == 0 else code in assay.matrix.data
        if occurs:
            return code
    return None


@stored_as("AssaySpec")
@dataclass(frozen=True)
class AssaySpec:
    """The measurement scale of an assay, and the layer that holds its values.

    Attributes:
        scale: A key of `SCALE_DESCRIPTIONS`.
        layer: The AnnData layer, or the assay of a Bioconductor object; None for the main matrix.
        zero_is_undetected: Whether a linear value of 0 means "not detected", as a missing one then does.
        accepts_small_values: Whether training had counts that were small and fractional, like logarithms.
        typical_value: The median of the training values, to two digits; None if it was not recorded.
    """

    scale: str
    layer: str | None = None
    zero_is_undetected: bool = False
    accepts_small_values: bool = False
    typical_value: float | None = None

    def __post_init__(self) -> None:
        if self.scale not in SCALE_DESCRIPTIONS:
            raise ValueError(f"unknown measurement scale {self.scale!r}")

    @property
    def limits(self) -> DetectionLimits | None:
        """Return the codes for "not detected", or None if only NaN denotes a missing value."""
        if self.scale in CT_SCALES:
            return RAW_CT_LIMITS if self.scale == "raw_ct" else DELTA_CT_LIMITS
        return ZERO_INTENSITY_LIMITS if self.zero_is_undetected else None

    def recode(self, assay: Assay) -> Assay:
        """Return the assay with one representation of every undetected value."""
        return assay if self.limits is None else self.limits.recode(assay)

    def describe(self) -> str:
        """Return the scale, the layer and the non-detect codes as one line of text."""
        description = SCALE_DESCRIPTIONS[self.scale]
        if self.layer is not None:
            description += f", from layer {self.layer!r}"
        if self.scale in CT_SCALES:
            low_codes = "0 or less, " if self.scale == "raw_ct" else ""
            description += f"; a non-detect is {low_codes}a whole number of 40 or more, or over {MAX_CYCLE:g}"
        elif self.zero_is_undetected:
            description += "; a non-detect is 0"
        return description

    def select_layer(self, data: Any, layer: str | None) -> str | None:
        """Return the layer of new `data` to read: `layer` if it is given, or else that of training."""
        if layer is not None or self.layer is None or not is_anndata(data):
            return layer
        available_layers = list_layers(data)
        if available_layers is None:
            return None
        if self.layer not in available_layers and self.layer != MAIN_MATRIX:
            raise MissingLayerError(
                f"The model was trained on layer {self.layer!r}, which the new data lack.",
                Message(
                    "Add it, or pass ",
                    Argument("layer"),
                    " with the name of the matrix that holds values on the same scale (",
                    Argument("layer", MAIN_MATRIX),
                    " for the main matrix).",
                ),
                layer=self.layer,
            )
        return self.layer

    def check_sign(self, assay: Assay) -> None:
        """Raise `ScaleError` if values are negative although their logarithm is to be taken."""
        if self.scale not in LINEAR_SCALES:
            return
        has_negatives = assay.totals.minimum < 0
        if has_negatives.any():
            raise ScaleError(
                f"The logarithm of {SCALE_DESCRIPTIONS[self.scale]} needs values of zero or more, but "
                f"{format_names(assay.samples[has_negatives], 3)} have negative ones.",
                Message(
                    assay.count_layer_hint,
                    "Give the untransformed values; for log-scale or scaled data use ",
                    Argument("preset", "log"),
                    ".",
                ),
            )

    def check_ct_codes(self, assay: Assay) -> None:
        """Raise `ScaleError` if a Ct value contradicts the scale, or could be a code or a measurement."""
        if self.scale == "raw_ct" and has_fractional_negatives(assay):
            raise ScaleError(
                "The scale is raw Ct, but some values are negative fractions, as only delta Ct values are.",
                Message(
                    "Give raw Ct values, or train on delta Ct with ", Argument("preset", "delta_ct"), "."
                ),
            )
        ambiguous_code = _find_low_ct_code(assay) if self.scale == "ct" else None
        if ambiguous_code is not None:
            raise ScaleError(
                f"A value of {ambiguous_code:g} means 'not detected' in raw Ct and is a measurement in delta "
                "Ct, and the training values could be either.",
                Message(
                    "Train with ",
                    Argument("preset", "raw_ct"),
                    " or ",
                    Argument("preset", "delta_ct"),
                    ", or mark undetected values as missing.",
                ),
            )

    def check_values(self, assay: Assay) -> None:
        """Raise `ScaleError` if the type of new measurements contradicts the scale."""
        self.check_sign(assay)
        self.check_ct_codes(assay)
        if self.scale in COUNT_SCALES:
            self._check_counts(assay)

    def _check_counts(self, assay: Assay) -> None:
        """Raise `ScaleError` for logarithms, and for raw counts where the scale is normalised counts."""
        totals = assay.totals
        if not self.accepts_small_values:
            # Proportions are accepted, because they give the same CPM as counts.
            is_logged = find_small_fractional_samples(assay) & (totals.maximum > 1)
            if is_logged.any():
                raise ScaleError(
                    f"The model expects {SCALE_DESCRIPTIONS[self.scale]}, but "
                    f"{format_names(assay.samples[is_logged], 3)} hold small fractional values, like "
                    "log-scale data.",
                    "Give the values without a logarithm.",
                )
        has_many_values = (
            totals.nonzero_count - totals.missing_count
        ).max() >= _MIN_VALUES_TO_IDENTIFY_COUNTS
        if self.scale == "normalized_counts" and has_many_values and not totals.fractional_count.any():
            raise ScaleError(
                "The new data are on a different scale from the training data: they are raw counts, and the "
                "model was trained on normalised values such as TPM, which may adjust for gene length.",
                "Normalise the new samples as the training samples were, without rounding.",
            )
