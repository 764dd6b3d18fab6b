"""The transform from measured values to the scale on which models are fitted."""

from dataclasses import dataclass, replace
from typing import Self, get_args

import numpy as np

from .. import types
from .._kernels.logarithms import compute_signed_log
from ..cohort import Cohort
from ..config.presets import is_linear_transform
from ..config.settings import Settings
from ..config.validators import validate_choice, validate_number
from ..data.assay_spec import find_small_fractional_samples
from ..errors import InputError
from ..messages import Argument, Message
from ..scoring.nodes import Expression, Log2
from .samples import Samples
from .step import DerivedFields, Inputs, SampleStep

TRANSFORM_METHODS = get_args(types.Transform)
_MAX_PRIOR_COUNT = 1e300


@dataclass(frozen=True, eq=False)
class Transform(SampleStep):
    """Takes log2 of amounts, negates Ct values, and leaves other values as they are.

    Attributes:
        method: One of `TRANSFORM_METHODS`.
        prior_count: Added before the logarithm is taken.
        accepts_small_values: Whether training had counts so small and fractional that they look log-scaled.
    """

    name = "transform"
    is_stateful = False

    method: str
    prior_count: float
    accepts_small_values: bool = False

    def __post_init__(self) -> None:
        # A model file is validated here too.
        validate_choice("transform_method", self.method, TRANSFORM_METHODS)
        validate_number("prior_count", self.prior_count, 0, _MAX_PRIOR_COUNT)
        if self.prior_count == 0 and is_linear_transform(self.method):
            raise InputError(
                Message(Argument("prior_count"), f" is {self.prior_count!r}."),
                "Use a positive number, such as 1.",
            )

    @classmethod
    def is_enabled(cls, settings: Settings) -> bool:
        return not (settings.assay.self_normalising and is_linear_transform(settings.assay.transform_method))

    @classmethod
    def _from_settings(cls, settings: Settings) -> Self:
        return cls(settings.assay.transform_method, settings.assay.prior_count or 0)

    @classmethod
    def check_cohort(cls, cohort: Cohort, settings: Settings) -> None:
        cls._from_settings(settings)  # The constructor validates the settings.

    @classmethod
    def fit(cls, inputs: Inputs, training: Samples, settings: Settings) -> Self:
        return cls._from_settings(settings)

    def lock(self, training: Samples, markers: list[str]) -> Self:
        if self.method != "log2_cpm":
            return self
        return replace(self, accepts_small_values=bool(find_small_fractional_samples(training.assay).any()))

    def transform_values(self, values: np.ndarray, sample_factors: np.ndarray) -> np.ndarray:
        if is_linear_transform(self.method):
            return compute_signed_log(values, self.prior_count)
        return -values if self.method == "ct" else values

    def transform_expression(self, value: Expression, sample_factor: Expression) -> Expression:
        if is_linear_transform(self.method):
            return Log2(value, self.prior_count)
        return -value if self.method == "ct" else value

    def describe(self) -> str:
        if is_linear_transform(self.method):
            return f"Values were transformed to log2(value + {self.prior_count:g})."
        if self.method == "ct":
            return "Ct values were negated, so that higher means more abundant."
        return "Values were not transformed."

    def get_model_fields(self, input_names: list[str]) -> DerivedFields:
        model_fields: DerivedFields = {"transform_method": self.method, "prior_count": self.prior_count}
        if self.accepts_small_values:  # Otherwise the value from `NotDetected` stands.
            model_fields["accepts_small_values"] = True
        return model_fields
