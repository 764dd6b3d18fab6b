"""Recoding of the codes for "not detected", such as a Ct of 999 or an intensity of 0, as missing values."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from ..config.settings import Settings
from ..data.assay import Assay
from ..data.detection import MAX_CYCLE, DetectionLimits
from ..scoring.nodes import Expression, MissingIf
from .samples import Samples
from .step import DerivedFields, Inputs, SampleStep


@dataclass(frozen=True, eq=False)
class NotDetected(DetectionLimits, SampleStep):
    """Replaces the values outside a cohort's detection limits with NaN. Build it with `build_steps`."""

    name = "not_detected"
    is_stateful = False

    @classmethod
    def is_enabled(cls, settings: Settings) -> bool:
        return False  # The limits are resolved when the cohort is read, and do not come from the settings.

    @classmethod
    def fit(cls, inputs: Inputs, training: Samples, settings: Settings) -> Self:
        raise TypeError("This step is not fitted. Use NotDetected.build_steps(cohort.detection_limits).")

    @classmethod
    def build_steps(cls, limits: DetectionLimits | None) -> list[SampleStep]:
        """Return a list of the step for these limits, or an empty list if there are none."""
        return [] if limits is None else [cls(limits.at_most, limits.above, limits.codes)]

    def recode(self, assay: Assay) -> Assay:
        return DetectionLimits.recode(self, assay)

    def transform_values(self, values: np.ndarray, sample_factors: np.ndarray) -> np.ndarray:
        return np.where(self.is_undetected(values), np.nan, values)

    def recode_expression(self, measurement: Expression) -> Expression:
        return MissingIf(measurement, self.at_most, self.above, tuple(self.codes))

    def transform_expression(self, value: Expression, sample_factor: Expression) -> Expression:
        return value  # `recode_expression` has applied the limits, to the references too.

    def describe(self) -> str:
        if self.above is None:
            return "A value of zero counted as not detected."
        end_codes = "on a whole cycle from 40, " if self.codes else ""
        return f"A Ct of {self.at_most:g} or less, {end_codes}or over {self.above:g} counted as not detected."

    def get_model_fields(self, input_names: list[str]) -> DerivedFields:
        is_delta_ct = self.at_most == -MAX_CYCLE
        return {"accepts_small_values": is_delta_ct}
