"""The report's tables of thresholds for target sensitivities and specificities."""

from collections.abc import Mapping
from typing import Any

import pandas as pd

from ..._utils.estimate_format import format_threshold
from ...discovery.estimates import HELD_OUT_SAMPLES
from ...metrics.operating_points import MIN_SUPPORT
from ..blocks import MISSING_CELL, Block, Text, build_table, format_cell

_MIN_TARGET = 0.8  # The report shows only the high targets of an operating table.
_CAPTION = "Alternative thresholds"
_INTRODUCTION = (
    "Each row gives the threshold for a target, and the sensitivity and specificity at that threshold."
)
_THRESHOLD_SOURCE_NOTES = {
    HELD_OUT_SAMPLES: "The thresholds were set on the held-out scores of the discovery cohort.",
    "this cohort": (
        "The model stores no thresholds for these targets. They were set on this cohort, so they are not "
        "validated."
    ),
}


def _select_high_targets(operating_table: pd.DataFrame) -> list[dict[str, Any]]:
    return [point for point in operating_table.to_dict("records") if point["target"] >= _MIN_TARGET]


def _format_target(point: Mapping[str, Any]) -> str:
    footnote_mark = " *" if point["too_few_samples"] else ""
    return f"{point['measure'].capitalize()} {point['target']:.0%}{footnote_mark}"


def _build_note(text: str, points: list[dict[str, Any]]) -> Text:
    """Return `text` as a note, with the footnote of `_format_target` if a point needs it."""
    if any(point["too_few_samples"] for point in points):
        text += (
            f" An asterisk marks an unreliable threshold: fewer than {MIN_SUPPORT} subjects of the class lie "
            "on one side of it."
        )
    return Text(text, "note")


def build_operating_blocks(operating_table: pd.DataFrame) -> list[Block]:
    """Return the sensitivity and specificity at each target's threshold, in a discovery or a validation."""
    points = _select_high_targets(operating_table)
    if not points:
        return []
    rows = [
        (_format_target(point), format_threshold(point["cutoff"]), point["sensitivity"], point["specificity"])
        for point in points
    ]
    return [
        build_table(_CAPTION, ["Target", "Threshold", "Sensitivity", "Specificity"], rows),
        _build_note(f"{_INTRODUCTION} {_THRESHOLD_SOURCE_NOTES[points[0]['set_on']]}", points),
    ]


def _format_mean_and_range(point: Mapping[str, Any], rate_name: str) -> str:
    if pd.isna(point[f"{rate_name}_mean"]):
        return MISSING_CELL
    mean, minimum, maximum = (
        format_cell(point[f"{rate_name}_{suffix}"]) for suffix in ("mean", "min", "max")
    )
    return f"{mean} ({minimum} to {maximum})"


def build_study_operating_blocks(operating_table: pd.DataFrame) -> list[Block]:
    """Return the mean and range over held-out studies of the rates at each target's threshold."""
    points = _select_high_targets(operating_table)
    if not points:
        return []
    rows = [
        (
            _format_target(point),
            format_threshold(point["cutoff"]),
            _format_mean_and_range(point, "sensitivity"),
            _format_mean_and_range(point, "specificity"),
        )
        for point in points
    ]
    header = ["Target", "Threshold on all studies", "Held-out sensitivity", "Held-out specificity"]
    note = (
        "Each held-out study was scored at the threshold at which its own model met the target on the "
        "training samples. The table gives the mean over the studies, with the range in brackets."
    )
    return [build_table(_CAPTION, header, rows), _build_note(note, points)]
