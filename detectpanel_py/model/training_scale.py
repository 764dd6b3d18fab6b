"""What a model of several assays or studies stores about each assay in each study."""

from dataclasses import dataclass
from typing import Any

from ..diagnostics.distribution_shift import ShiftReference
from ..records import stored_as


@stored_as("TrainingScale")
@dataclass(frozen=True, eq=False)
class TrainingScale:
    """The statistics by which the gate checks one assay in one training study.

    Attributes:
        assay: The assay's name; None unless the panel uses several assays.
        study: The study's name; None unless the model maps studies.
        shift_reference: The `landmarks` of the model's view of them, on the study's own scale.
        often_undetected: The `often_undetected` of that view.
    """

    assay: str | None
    study: str | None
    shift_reference: ShiftReference | None
    often_undetected: bool


def build_scale_fields(scales: list[TrainingScale]) -> dict[str, Any]:
    """Return the model fields for `scales`. A scale that names no assay and no study is the model's own."""
    is_only_scale = scales[0].assay is None and scales[0].study is None
    return {
        "training_scales": [] if is_only_scale else scales,
        "landmarks": scales[0].shift_reference if is_only_scale else None,
        "often_undetected": all(scale.often_undetected for scale in scales),
    }
