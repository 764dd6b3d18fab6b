"""Handling of panel markers that a validation cohort did not measure."""

import numpy as np
import pandas as pd

from .._utils.formatting import format_names, format_unknown_names
from ..errors import Diagnostic, InputError, warn
from ..messages import Argument, InterfaceText, Message
from ..model.panel_model import PanelModel

# The proportion of features that two whole platforms usually share, by the `platform` argument.
_MIN_USUAL_OVERLAP = {"same": 0.95, "different": 0.70}
_SINGULAR_VALUE_TOLERANCE = 1e-8


def check_absent_markers(model: PanelModel, is_measured: np.ndarray, new_features: pd.Index) -> None:
    """Warn of the markers for which `is_measured` is false, and raise `InputError` if that is all of them."""
    markers = np.array(model.features, dtype=object)
    absent_markers = markers[~is_measured]
    if not is_measured.any():
        raise InputError(
            "None of the panel's markers is measured in the new data: "
            f"{format_unknown_names(absent_markers, new_features)}. "
            f"The data have {format_names(new_features, 3)}.",
            Message(
                "Map the model's ids to gene symbols with ",
                Argument("model_feature_map"),
                " and the new ids with ",
                Argument("feature_map"),
                ". Alternatively, repeat the discovery with ",
                Argument("features"),
                " set to the features that both platforms measure",
                InterfaceText(
                    python=", which shared_features lists", r=", which shared_features() lists", cli=""
                ),
                ".",
            ),
        )
    if len(absent_markers):
        finding = (
            "The validation tests only part of the panel, because the new data lack usable values for "
            f"{len(absent_markers)} of {len(markers)} markers ({format_names(absent_markers)}). Their "
            f"values were predicted from the remaining markers ({format_names(markers[is_measured])}), but "
            "the threshold was set for the whole panel."
        )
        remedy = Message(
            "Map the absent markers with ",
            Argument("feature_map"),
            " if they were measured under other ids, or validate on a cohort that has every marker.",
        )
        warn(Diagnostic("markers_absent", finding, remedy))
    if 2 * len(absent_markers) > len(markers):
        finding = (
            "More than half of the panel's markers are absent, so this validation says little about the "
            "whole panel."
        )
        remedy = Message("Validate the model on a cohort in which most of its markers were measured.")
        warn(Diagnostic("most_markers_absent", finding, remedy, severity="critical"))


def check_feature_overlap(overlap_table: pd.DataFrame, platform: str) -> None:
    """Warn if the platforms share unusually few features: wrong ids may be why markers are absent."""
    overlap = overlap_table.iloc[0]
    if overlap["share"] < _MIN_USUAL_OVERLAP[platform]:
        warn(
            Diagnostic(
                "small_feature_overlap",
                f"The new data have only {overlap['share']:.0%} of the discovery's {overlap['basis']}, so "
                "mismatched ids may be why markers are absent.",
                Message(
                    "Check the feature ids and map them with ",
                    Argument("feature_map"),
                    ", unless the data come from a targeted assay.",
                ),
            )
        )


def impute_absent_inputs(model: PanelModel, inputs: np.ndarray, is_absent: np.ndarray) -> np.ndarray:
    """Return standardised inputs x samples, with each absent row predicted from the other rows.

    The prediction is the least-squares regression that the training correlation matrix implies.
    """
    if not is_absent.any():
        return inputs
    is_present = ~is_absent
    correlation = np.asarray(model.correlation)
    inverse = np.linalg.pinv(correlation[is_present][:, is_present], rcond=_SINGULAR_VALUE_TOLERANCE)
    slopes = correlation[is_absent][:, is_present] @ inverse
    imputed = inputs.copy()
    imputed[is_absent] = slopes @ inputs[is_present]
    return imputed
