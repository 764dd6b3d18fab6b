"""The steps of a self-normalising panel: its weights sum to zero on the log scale, so the amount cancels."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from ..config.presets import is_linear_transform
from ..config.settings import Settings
from ..scoring.expression import QualityLimit
from ..scoring.nodes import Aggregate, Expression, Variable
from .centred_step import CentredStep, fit_centres
from .levels import (
    NO_MARKER_MEASURED,
    TOO_FEW_READS,
    build_level_expression,
    build_shift_expression,
    compute_blank_limit,
    compute_levels,
    get_detection_floor,
    select_most_abundant,
)
from .samples import Samples
from .step import DerivedFields, ExpressionContext, Inputs, SampleStep

_MAX_PROXY_COUNT = 200
_MIN_PROXY_COUNT = 10
_MIN_PROXY_DETECTION_RATE = 0.9  # lowered if fewer than `_MIN_PROXY_COUNT` features reach it


@dataclass(frozen=True, eq=False)
class PlainLog(SampleStep):
    """Takes log2 without a prior count, which would not scale with the amount of sample."""

    name = "plain_log"
    is_stateful = False

    method: str

    @classmethod
    def is_enabled(cls, settings: Settings) -> bool:
        return settings.assay.self_normalising and is_linear_transform(settings.assay.transform_method)

    @classmethod
    def fit(cls, inputs: Inputs, training: Samples, settings: Settings) -> Self:
        return cls(settings.assay.transform_method)

    def transform_values(self, values: np.ndarray, sample_factors: np.ndarray) -> np.ndarray:
        return compute_levels(values, self.method)

    def transform_expression(self, value: Expression, sample_factor: Expression) -> Expression:
        return build_level_expression(value, self.method)

    def describe(self) -> str:
        return "Values were transformed to log2(value), and a zero counted as not detected."

    def get_model_fields(self, input_names: list[str]) -> DerivedFields:
        return {"transform_method": self.method, "prior_count": 0.0}


def _select_proxy_features(training: Samples, transform_method: str) -> np.ndarray:
    """Return the sorted indices of the most abundant features among those that are usually detected."""
    means, detection_rates = training.compute_abundance(get_detection_floor(transform_method))
    attained_rate = np.sort(detection_rates)[-min(_MIN_PROXY_COUNT, len(detection_rates))]
    candidates = np.flatnonzero(detection_rates >= min(_MIN_PROXY_DETECTION_RATE, attained_rate))
    return np.sort(select_most_abundant(candidates, means, transform_method, _MAX_PROXY_COUNT))


@dataclass(frozen=True, eq=False)
class PanelLevel(CentredStep):
    """Subtracts the mean shift of the panel's own markers.

    Until the panel is selected, the best measured features are its proxy, so that the samples' amounts do
    not mislead the screening.

    Attributes:
        features: The markers, or their proxies.
        least_reads: The sum of the markers' counts below which a sample is a blank; 0 for other values.
    """

    name = "panel_level"
    depends_on_panel = True

    least_reads: float = 0.0

    @classmethod
    def is_enabled(cls, settings: Settings) -> bool:
        return settings.assay.self_normalising

    @classmethod
    def fit(cls, inputs: Inputs, training: Samples, settings: Settings) -> Self:
        method = settings.assay.transform_method
        feature_indices = training.get_feature_indices(inputs.names)
        if not len(feature_indices):
            feature_indices = _select_proxy_features(training, method)
        centres = fit_centres(compute_levels(training.get_values(feature_indices), method))
        step = cls(method, training.features[feature_indices].tolist(), centres)
        return step.add_studies(training, settings.model.study)

    def lock(self, training: Samples, markers: list[str]) -> Self:
        if self.method != "log2_cpm":
            return self
        return replace(self, least_reads=compute_blank_limit(self._read_counts(training).sum(axis=0)))

    def compute_sample_factors(self, samples: Samples) -> np.ndarray:
        return self.compute_shift(samples)

    def transform_values(self, values: np.ndarray, sample_factors: np.ndarray) -> np.ndarray:
        return values - sample_factors

    def build_factor_expression(self, context: ExpressionContext) -> Expression:
        shift = build_shift_expression(self.features, self.centres, self.method, context)
        return Variable("shift", shift, cancels_in_score=True)

    def transform_expression(self, value: Expression, sample_factor: Expression) -> Expression:
        return value - sample_factor

    def build_quality_limits(self, context: ExpressionContext) -> list[QualityLimit]:
        if not self.least_reads:
            return []
        read_count = Aggregate("sum", tuple(map(context.build_measurement, self.features)))
        return [QualityLimit(TOO_FEW_READS, read_count, self.least_reads)]

    def describe(self) -> str:
        return (
            "The panel normalised itself: its weights summed to zero on the log scale. A marker that was "
            "not detected was placed relative to the sample's other markers."
        )

    def get_model_fields(self, input_names: list[str]) -> DerivedFields:
        return {"self_normalising": True}

    def find_faults(self, samples: Samples, markers: list[str]) -> dict[str, np.ndarray]:
        counts = self._read_counts(samples)
        has_integer_counts = (counts == counts.round()).all(axis=0)
        has_few_reads = (counts.sum(axis=0) < self.least_reads) & has_integer_counts
        return {
            NO_MARKER_MEASURED: np.isnan(self.compute_sample_factors(samples)),
            TOO_FEW_READS: has_few_reads & bool(self.least_reads),
        }

    def _read_counts(self, samples: Samples) -> np.ndarray:
        """Return the markers' measurements with 0 for a missing one, markers x samples."""
        return np.nan_to_num(samples.get_values(samples.get_feature_indices(self.features)))
