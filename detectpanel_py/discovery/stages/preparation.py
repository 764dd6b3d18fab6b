"""The preparation stages of R's detectPanel: alignment, exclusion of features, and transformation."""

from __future__ import annotations

from dataclasses import dataclass
from typing import get_args

import numpy as np
import pandas as pd

from ..._utils.formatting import format_names
from ..._utils.names import coerce_names
from ...cohort import build_cohort
from ...cohort_loading import CohortOptions
from ...config.validators import validate_choice
from ...data.alignment import align_samples
from ...data.assay import Assay
from ...data.exclusion import apply_exclusions
from ...data.scale import resolve_assay_spec
from ...data.single_input import require_one_assay
from ...data.source import open_source
from ...errors import InputError
from ...preprocessing.not_detected import NotDetected
from ...preprocessing.pipeline import apply_steps, fit_sample_steps
from ...preprocessing.samples import Samples
from ...preprocessing.step import Inputs
from ...records import Record, stored_as
from ...types import Column, Label, Metadata, Names, Preset, SingleMatrix, Transform
from ..settings import resolve_unfiltered_settings


@stored_as("AlignedData")
@dataclass(repr=False, eq=False)
class AlignedData(Record):
    """An expression matrix and its sample sheet, with the same samples in the same order.

    Attributes:
        assay: The expression matrix, features x samples.
        metadata: The sample sheet, with a row for each sample.
        outcome: 1 for each sample of the positive class, and otherwise 0.
        positive: The positive class.
        negative: The negative class.
        outcome_name: The outcome's column.
        dropped_samples: The samples that were left out, with the reason.
    """

    title = "detectPanel aligned data"
    assay: pd.DataFrame
    metadata: pd.DataFrame
    outcome: np.ndarray
    positive: Label
    negative: Label
    outcome_name: str
    dropped_samples: pd.DataFrame


@stored_as("FilteredAssay")
@dataclass(repr=False, eq=False)
class FilteredAssay(Record):
    """A matrix without some of its features.

    Attributes:
        assay: The remaining expression matrix, features x samples.
        excluded: The features that were removed, with the reason.
    """

    title = "detectPanel filtered assay"
    assay: pd.DataFrame
    excluded: pd.DataFrame


def validate_assay_data(
    assay: SingleMatrix,
    metadata: Metadata | None = None,
    outcome: Column | None = None,
    positive: Label | None = None,
    sample_id: str | None = None,
    *,
    layer: str | None = None,
) -> AlignedData:
    """Check an expression matrix and its sample sheet, and align them by sample id.

    Args:
        assay: The expression matrix: a DataFrame with the samples in its columns or rows, or an AnnData.
        metadata: The sample sheet, with a row for each sample. It can be omitted for an AnnData.
        outcome: The sample-sheet column with the two classes.
        positive: The label of the cases. It can be omitted where the labels make it evident, as 0 and 1 do.
        sample_id: The sample-sheet column of sample ids, if the ids are not the sheet's index.
        layer: The AnnData layer to use, instead of `X`.

    Returns:
        The aligned `assay` (features x samples) and `metadata`, and an `outcome` that is 1 for the positive
        class.

    Examples:
        >>> dp.validate_assay_data(expression, metadata, "group").assay.shape
        (2000, 79)
    """
    require_one_assay(assay, "validate_assay_data")
    aligned = align_samples(assay, metadata, sample_id, layer)
    cohort = build_cohort(aligned, outcome, positive, CohortOptions(groups=False))
    return AlignedData(
        assay=cohort.assay.to_frame(),
        metadata=cohort.metadata.copy(),
        outcome=cohort.y,
        positive=cohort.outcome.class_fields["positive"],
        negative=cohort.outcome.class_fields["negative"],
        outcome_name=cohort.outcome_name,
        dropped_samples=cohort.dropped_samples,
    )


def exclude_features(
    assay: SingleMatrix,
    features: Names = (),
    regex: str | None = None,
    ignore_case: bool = True,
    *,
    layer: str | None = None,
) -> FilteredAssay:
    """Remove features by name or by regular expression, and list them with the reason.

    Args:
        assay: The expression matrix: a DataFrame of features x samples, or an AnnData.
        features: The features to remove.
        regex: A regular expression. Features whose ids match it are removed too.
        ignore_case: Whether `regex` ignores letter case.
        layer: The AnnData layer to use, instead of `X`.

    Returns:
        The remaining matrix (`assay`), and a table of the removed features (`excluded`).

    Examples:
        >>> len(dp.exclude_features(expression, "1636_g_at").assay)
        1999
    """
    require_one_assay(assay, "exclude_features")
    source = open_source(assay, layer)
    kept_features, excluded = apply_exclusions(source.features, coerce_names(features), regex, ignore_case)
    return FilteredAssay(source.load(kept_features).to_frame(), excluded)


def transform_assay(
    assay: SingleMatrix,
    method: Transform = "log2_cpm",
    prior_count: float = 1,
    *,
    layer: str | None = None,
    preset: Preset | None = None,
) -> pd.DataFrame:
    """Transform an expression matrix to the scale on which models are fitted.

    Args:
        assay: The expression matrix: a DataFrame of features x samples, or an AnnData.
        method: The transform. "log2_cpm" is log2(count / (library size / 1e6) + prior_count), "log2" is
            log2(value + prior_count), "ct" is minus the value, and "none" leaves the values unchanged.
        prior_count: The pseudocount that is added before a logarithm is taken.
        layer: The AnnData layer to use, instead of `X`.
        preset: The type of assay. "counts" overrides the check for log-scale input.

    Returns:
        A DataFrame of features x samples.

    Examples:
        >>> dp.transform_assay(2**expression, "log2").shape
        (2000, 79)
    """
    require_one_assay(assay, "transform_assay")
    validate_choice("method", method, get_args(Transform))
    settings = resolve_unfiltered_settings(transform_method=method, prior_count=prior_count, preset=preset)
    loaded_assay = open_source(assay, layer).load()
    assay_spec = resolve_assay_spec(loaded_assay, preset, method, settings.assay.missing_is_low)
    if method == "log2_cpm":
        _require_reads(loaded_assay)
    samples = Samples(loaded_assay)
    detection_steps = NotDetected.build_steps(assay_spec.limits)
    steps = fit_sample_steps(samples, settings, detection_steps, np.empty(0, np.int64))
    measurements = Inputs.from_measurements(samples, np.arange(len(loaded_assay.features)))
    transformed = apply_steps(steps, measurements, samples)
    return pd.DataFrame(transformed.values, loaded_assay.features, loaded_assay.samples)


def _require_reads(assay: Assay) -> None:
    is_empty = ~(assay.totals.library_size > 0)
    if is_empty.any():
        raise InputError(
            f"CPM needs reads, but samples {format_names(assay.samples[is_empty])} have none.",
            "Leave them out.",
        )
