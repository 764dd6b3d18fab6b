"""The history of a model: each transfer, recalibration and substitution since its discovery."""

from dataclasses import dataclass
from typing import Any

import pandas as pd

from ..diagnostics.sample_hashes import SampleHashes
from ..records import Record, stored_as


@stored_as("UsedSamples")
@dataclass(repr=False, eq=False)
class UsedSamples(Record):
    """Samples that a model was fitted or changed with. A model file never holds these."""

    values: pd.DataFrame  # some features x samples, as measured
    outcome: list[int] | None  # class codes
    subjects: list[str] | None


@stored_as("Change")
@dataclass(repr=False, eq=False)
class Change(Record):
    """One entry of a model's `history`: a transfer, a recalibration or a marker substitution.

    The model file omits `pairs`, `samples` and `discovery`.

    Attributes:
        kind: "transfer", "recalibration" or "substitution".
        description: What was changed, and how.
        parent: The `identity` of the model that was changed.
        parent_features: That model's markers.
        outcome_column: The discovery's outcome column, which later steps read by default; None if it is not
            known.
        n_samples: How many new samples the change used.
        prevalence: The proportion of cases, or of each class of a multiclass outcome, that the predicted
            probabilities now assume; None if that did not change.
        targets: The `threshold_target`, `threshold_confidence` and `grey_zone`, where they are known.
        markers: A row for each input that was changed: its linear mapping and its agreement, or its weights.
        agreement: One row, from paired samples: the cross-validated agreement of the scores and of the
            predicted classes. `same_call_before` is the proportion of equal predicted classes without the
            change.
        performance: One row, from labelled samples: the cross-validated performance, which does not replace a
            validation. It has a `rung` (a level of evidence) only if the samples repeat discovery samples.
        origin: The markers' statistics in the discovery, by which a validation recognises its samples.
        origin_marks: Short hashes of those samples, if the change was made from the discovery itself.
        marks: Short hashes by which a validation recognises the samples that the change used.
        pairs: Each paired sample's cross-validated values, for the Bland-Altman plot.
        samples: Some values of the samples that the change used.
        discovery: Some values of the discovery samples.
        performance_before: One row: the performance on the same samples without the change.
        calibration: Calibration curves of labelled samples, with the `stage` "before" or "after" the change.
            The curves after it are cross-validated. Each row is a group of at least five subjects.
    """

    title = "Change to a model"
    kind: str
    description: str
    parent: str
    parent_features: list[str]
    outcome_column: str | None
    n_samples: int
    prevalence: float | list[float] | None
    targets: dict[str, Any]
    markers: pd.DataFrame | None
    agreement: pd.DataFrame | None
    performance: pd.DataFrame | None
    origin: pd.DataFrame | None
    origin_marks: list[SampleHashes]
    marks: list[SampleHashes]
    pairs: pd.DataFrame | None = None
    samples: UsedSamples | None = None
    discovery: UsedSamples | None = None
    performance_before: pd.DataFrame | None = None
    calibration: pd.DataFrame | None = None


def get_latest_value(history: list[Change], field_name: str, default: Any = None) -> Any:
    """Return a field of the last change in which it is not None, or else `default`."""
    values = (change[field_name] for change in reversed(history))
    return next((value for value in values if value is not None), default)


def get_expected_call_counts(history: list[Change], training_metrics: pd.DataFrame) -> pd.DataFrame:
    """Return the row whose counts of calls later samples should resemble.

    A recalibration moves the threshold, so it is the performance of the last one, if that has any.
    """
    recalibrations = [change for change in history if change.kind == "recalibration"]
    return get_latest_value(recalibrations, "performance", training_metrics)
