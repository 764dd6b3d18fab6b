"""Checks that a transfer's `LinearMapping` carries the model's markers to the new platform."""

import numpy as np

from .._utils.formatting import format_names, join_words
from ..errors import Diagnostic, InputError, warn
from ..messages import Argument, FunctionName, Message
from ..model.loading import label_view_messages
from .method_comparison import MIN_CORRELATION, LinearMapping
from .platform import TargetPlatform

# Ct values fall as expression rises, so a wrong preset reverses every marker.
REVERSED_SCALE_REMEDY = Message(
    "If the new values are Ct values, pass ",
    Argument("preset", "ct"),
    "; if not, ",
    Argument("preset", "log"),
    ".",
)
_REVERSED_CORRELATION = -0.3  # A median correlation below this suggests that the scale is reversed.
_MAX_PLAUSIBLE_SLOPE = 5  # From log10 to log2 it is 3.3.


def _check_rarely_detected(markers: np.ndarray, mapping: LinearMapping, has_same_transform: bool) -> None:
    """Warn of the markers that take the others' median mapping, or raise if that is no usable substitute."""
    is_rare = ~mapping.is_fitted & ~mapping.is_dead
    if not is_rare.any():
        return
    cause = (
        f"The marker {format_names(markers[is_rare])} was detected in too few bridging samples to be "
        "transferred"
    )
    if not has_same_transform or not mapping.is_fitted.any():
        raise InputError(
            f"{cause}.",
            Message(
                "Add samples in which it is detected, or replace it with ", FunctionName("swap_markers"), "."
            ),
        )
    finding = f"{cause} on its own, so the other markers' median correction was applied to it."
    warn(
        Diagnostic(
            "marker_rarely_detected",
            finding,
            f"Add bridging samples in which {format_names(markers[is_rare])} is detected.",
        )
    )


def _require_working_assays(markers: np.ndarray, mapping: LinearMapping, is_self_normalising: bool) -> None:
    """Raise `InputError` if the assays that are not dead are too few for a panel."""
    min_count = 2 if is_self_normalising else 1
    if (~mapping.is_dead).sum() >= min_count:
        return
    dead_assays = [
        f"{str(markers[index])!r} ({mapping.dead_reasons[index]})"
        for index in np.flatnonzero(mapping.is_dead)
    ]
    raise InputError(
        "Too few markers can be transferred. These assays seem to give no signal: "
        f"{join_words(dead_assays)}.",
        Message("Check the assays and the samples' labels, and measure again. ", REVERSED_SCALE_REMEDY),
    )


def _require_correlated_pairs(markers: np.ndarray, mapping: LinearMapping) -> None:
    """Raise `InputError` if there are pairs, and no marker's two measurements correlate well enough."""
    is_paired = ~np.isnan(mapping.correlation)
    if not is_paired.any() or not mapping.is_failed[is_paired].all():
        return
    correlations = join_words(f"{correlation:.2f}" for correlation in mapping.correlation)
    is_reversed = np.nanmedian(mapping.correlation) < _REVERSED_CORRELATION
    raise InputError(
        f"No marker can be transferred: {format_names(markers)} have correlations of {correlations} between "
        "the two measurements.",
        REVERSED_SCALE_REMEDY if is_reversed else "Check the pairs' ids, and the assays.",
    )


def _warn_of_failed_markers(markers: np.ndarray, mapping: LinearMapping) -> None:
    for index in np.flatnonzero(mapping.is_failed):
        marker = str(markers[index])
        correlation = mapping.correlation[index]
        if mapping.is_dead[index]:
            reason = (
                f"{mapping.dead_reasons[index]}, as when an assay reads only background. Its weight was set "
                "to zero"
            )
        else:
            reason = (
                f"its two measurements have a correlation of {correlation:.2f}, under {MIN_CORRELATION}, so "
                "its weight was reduced"
            )
        warn(
            Diagnostic(
                "marker_not_transferred",
                f"The marker {marker!r} could not be transferred: {reason}.",
                Message(
                    f"Redesign the assay of {marker!r}, or look for a replacement with ",
                    FunctionName("substitutes"),
                    ".",
                ),
                values={
                    "marker": marker,
                    "correlation": correlation,
                    "weight_kept": mapping.weight_factor[index],
                },
            )
        )


def _warn_of_compressed_assay(mapping: LinearMapping) -> None:
    """Warn if all markers of an unpaired transfer vary implausibly little on the new platform."""
    min_slope = mapping.slope[~mapping.is_dead].min()
    if min_slope > _MAX_PLAUSIBLE_SLOPE and np.isnan(mapping.correlation).all():
        warn(
            Diagnostic(
                "all_markers_compressed",
                f"Every marker varies at least {min_slope:.2g} times less than in training, so either the "
                "unit is different or the assays read only background.",
                Message(
                    "Check the unit with paired samples in ",
                    Argument("paired_with"),
                    ". If the unit is unchanged, do not use the transferred model.",
                ),
                values={"min_slope": min_slope},
            )
        )


def check_mapping(platform: TargetPlatform, mapping: LinearMapping) -> None:
    """Raise `InputError` if `mapping` cannot transfer one of the assays, and warn of each failed marker."""
    for assay, marker_indices in zip(platform.assays, platform.marker_indices, strict=True):
        markers = assay.feature_ids[assay.model.features].to_numpy()
        assay_mapping = mapping.take(marker_indices)
        with label_view_messages(assay.model):
            _check_rarely_detected(markers, assay_mapping, assay.has_same_transform)
            _require_working_assays(markers, assay_mapping, assay.model.self_normalising)
            _require_correlated_pairs(markers, assay_mapping)
            _warn_of_failed_markers(markers, assay_mapping)


def warn_of_compression(platform: TargetPlatform, mapping: LinearMapping) -> None:
    """Warn of each assay whose markers all vary so little that it may read only background."""
    for assay, marker_indices in zip(platform.assays, platform.marker_indices, strict=True):
        with label_view_messages(assay.model):
            _warn_of_compressed_assay(mapping.take(marker_indices))
