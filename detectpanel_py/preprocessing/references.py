"""Normalisation by reference markers, so that an assay needs only those and the panel."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from .._kernels.compensated_sum import MEAN, summarise_rows
from .._utils.formatting import format_names, join_words, pluralize
from ..cohort import Cohort
from ..config.presets import is_linear_transform
from ..config.settings import Settings
from ..data.identifiers import locate_names
from ..errors import Diagnostic, InputError, warn
from ..messages import Argument, Message
from ..scoring.expression import QualityLimit
from ..scoring.nodes import Constant, Expression, Variable, qualify_name
from ..severity import grade_by_proportion
from .centred_step import CentredStep
from .levels import (
    build_shift_expression,
    compute_blank_limit,
    compute_levels,
    get_detection_floor,
    read_levels,
    select_most_abundant,
)
from .samples import Samples
from .step import DerivedFields, ExpressionContext, Inputs

_MAX_CANDIDATE_COUNT = 500
_NO_REFERENCE_MEASURED = "no reference marker measured"
_TOO_LITTLE_MATERIAL = "too little material"


def _uses_references(settings: Settings) -> bool:
    return bool(settings.assay.reference_features) and not settings.assay.self_normalising


def _select_stable_features(
    count: int, panel: list[str], training: Samples, settings: Settings
) -> np.ndarray:
    """Return the sorted indices of `count` references, none of which is forced or in `panel`.

    The candidates are the most abundant features that every sample detects. Those are selected whose centred
    levels have the smallest SD around each sample's median candidate.
    """
    method = settings.assay.transform_method
    detection_threshold = max(settings.assay.detection_threshold, get_detection_floor(method))
    means, detection_rates = training.compute_abundance(detection_threshold)
    is_eligible = detection_rates == 1
    if settings.screening.features is not None:
        is_eligible &= training.features.isin(settings.screening.features)
    is_eligible[training.get_feature_indices([*settings.model.force, *panel])] = False
    candidates = select_most_abundant(np.flatnonzero(is_eligible), means, method, _MAX_CANDIDATE_COUNT)
    if len(candidates) < count:
        raise InputError(
            f"Only {len(candidates)} features are detected in every training sample, too few for {count} "
            "reference features.",
            Message(
                "Name them in ",
                Argument("reference_features"),
                ", or lower ",
                Argument("detection_threshold"),
                ".",
            ),
        )
    levels = compute_levels(training.get_values(candidates), method)
    levels -= levels.mean(axis=1, keepdims=True)
    residual_sds = (levels - np.median(levels, axis=0)).std(axis=1)
    return np.sort(candidates[np.argsort(residual_sds, kind="stable")[:count]])


@dataclass(frozen=True, eq=False)
class _ReferenceStep(CentredStep):
    """Normalises by the shift of a sample's reference features.

    Attributes:
        features: The references.
        chosen: Whether they were selected in training for their stability, and not named by the user.
        least_shift: The shift below which a sample is a blank; None if the values may have any unit.
    """

    chosen: bool = False
    least_shift: float | None = None

    @classmethod
    def check_cohort(cls, cohort: Cohort, settings: Settings) -> None:
        references = settings.assay.reference_features
        if isinstance(references, int):
            return
        feature_indices = locate_names(references, cohort.assay.features, "reference_features")
        forced_references = [name for name in settings.model.force if name in references]
        if forced_references:
            raise InputError(
                f"{format_names(forced_references)} cannot be both a forced marker and a reference feature.",
                Message(
                    "Remove it from ", Argument("force"), " or from ", Argument("reference_features"), "."
                ),
            )
        levels = compute_levels(cohort.assay.get_dense_rows(feature_indices), settings.assay.transform_method)
        has_no_reference = np.isnan(levels).all(axis=0)
        if has_no_reference.any():
            raise InputError(
                "No reference feature is measured in "
                f"{format_names(cohort.assay.samples[has_no_reference])}.",
                "Add reference features, or leave those samples out.",
            )

    @classmethod
    def fit(cls, inputs: Inputs, training: Samples, settings: Settings) -> Self:
        references = settings.assay.reference_features
        method = settings.assay.transform_method
        if isinstance(references, int):
            feature_indices = _select_stable_features(references, inputs.names, training, settings)
        else:
            feature_indices = training.get_feature_indices(list(references))
        features = training.features[feature_indices]
        centres = summarise_rows(compute_levels(training.get_values(feature_indices), method))[MEAN]
        if np.isnan(centres).any():
            raise InputError(
                f"The reference feature {format_names(features[np.isnan(centres)])} is measured in no "
                "training sample.",
                "Choose another reference feature.",
            )
        step = cls(method, features.tolist(), centres, chosen=isinstance(references, int))
        return step.add_studies(training, settings.model.study)

    def lock(self, training: Samples, markers: list[str]) -> Self:
        if self.method not in ("log2_cpm", "ct"):  # Other values may come in any unit, which cancels.
            return self
        amounts = np.exp2(np.nan_to_num(self.compute_shift(training)))
        return replace(self, least_shift=float(np.log2(compute_blank_limit(amounts))))

    def _build_shift_expression(self, context: ExpressionContext) -> Expression:
        return build_shift_expression(self.features, self.centres, self.method, context)

    def build_quality_limits(self, context: ExpressionContext) -> list[QualityLimit]:
        if self.least_shift is None:
            return []
        return [QualityLimit(_TOO_LITTLE_MATERIAL, self._build_shift_expression(context), self.least_shift)]

    def describe(self) -> str:
        if self.chosen:
            return (
                f"Each sample was normalised to the {len(self.features)} most stable features of the "
                "training samples."
            )
        return f"Each sample was normalised to {join_words(self.features)}."

    def get_model_fields(self, input_names: list[str]) -> DerivedFields:
        return {"references": dict(zip(self.features, self.centres.tolist(), strict=True))}

    def list_required_features(self, training_features: Collection[str]) -> Collection[str]:
        return self.features

    def find_faults(self, samples: Samples, markers: list[str]) -> dict[str, np.ndarray]:
        levels = read_levels(samples, self.features, self.method)
        min_shift = -np.inf if self.least_shift is None else self.least_shift
        is_blank = self.compute_shift(samples) < min_shift
        if is_linear_transform(self.method):  # Proportions do not show how many reads there were.
            is_blank &= samples.assay.totals.fractional_count == 0
        lacks_all = np.isnan(levels).all(axis=0)
        lacks_some = np.isnan(levels).any(axis=0) & ~lacks_all & ~is_blank
        if lacks_some.any():
            warn(
                Diagnostic(
                    "reference_missing",
                    f"A reference feature is missing in {pluralize(lacks_some.sum(), 'sample')}, so the "
                    "remaining reference features were used for the normalisation.",
                    "Check the assay of any reference feature that is often missing.",
                    severity=grade_by_proportion(lacks_some.sum(), len(lacks_some)),
                    sample_ids=samples.ids[lacks_some],
                )
            )
        return {_NO_REFERENCE_MEASURED: lacks_all, _TOO_LITTLE_MATERIAL: is_blank}


class ReferenceRatio(_ReferenceStep):
    """Divides amounts by the size factor 2^shift, before their logarithm is taken."""

    name = "reference_ratio"

    @classmethod
    def is_enabled(cls, settings: Settings) -> bool:
        return _uses_references(settings) and is_linear_transform(settings.assay.transform_method)

    def compute_sample_factors(self, samples: Samples) -> np.ndarray:
        return np.exp2(self.compute_shift(samples))

    def transform_values(self, values: np.ndarray, sample_factors: np.ndarray) -> np.ndarray:
        return values / sample_factors

    def build_factor_expression(self, context: ExpressionContext) -> Expression:
        return Variable(
            qualify_name("size", context.assay_name), Constant(2) ** self._build_shift_expression(context)
        )

    def transform_expression(self, value: Expression, sample_factor: Expression) -> Expression:
        return value / sample_factor


class ReferenceShift(_ReferenceStep):
    """Subtracts the shift from log values, or from Ct values once they are negated."""

    name = "reference_shift"

    @classmethod
    def is_enabled(cls, settings: Settings) -> bool:
        return _uses_references(settings) and not is_linear_transform(settings.assay.transform_method)

    def compute_sample_factors(self, samples: Samples) -> np.ndarray:
        return self.compute_shift(samples)

    def transform_values(self, values: np.ndarray, sample_factors: np.ndarray) -> np.ndarray:
        return values - sample_factors

    def build_factor_expression(self, context: ExpressionContext) -> Expression:
        return Variable(qualify_name("shift", context.assay_name), self._build_shift_expression(context))

    def transform_expression(self, value: Expression, sample_factor: Expression) -> Expression:
        return value - sample_factor
