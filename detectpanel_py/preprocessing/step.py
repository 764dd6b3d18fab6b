"""The interface of a preprocessing step. Training and prediction apply the same fitted steps."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from typing import ClassVar, NamedTuple, Self, TypedDict

import numpy as np
import pandas as pd

from ..cohort import Cohort
from ..config.fields import SettingsGroup
from ..config.settings import Settings
from ..data.assay import Assay
from ..data.assay_names import get_assay_name
from ..scoring.expression import InputExpression, QualityLimit
from ..scoring.nodes import Constant, Expression, Measurement
from .samples import Samples


class Inputs(NamedTuple):
    """A model's inputs at some stage of preprocessing."""

    names: list[str]
    values: np.ndarray  # inputs x samples
    markers: list[str | None]  # the marker that each input comes from; None for a covariate's term

    @classmethod
    def from_measurements(cls, samples: Samples, feature_indices: np.ndarray) -> "Inputs":
        """Return the untransformed values of the features at these indices."""
        names = samples.features[feature_indices].tolist()
        return cls(names, samples.get_values(feature_indices), names)

    @property
    def is_marker(self) -> np.ndarray:
        """For each input, whether it comes from a marker."""
        return np.array([marker is not None for marker in self.markers], bool)

    def with_values(self, values: np.ndarray) -> "Inputs":
        return Inputs(self.names, values, self.markers)

    def take(self, rows: list[int]) -> "Inputs":
        return Inputs(
            [self.names[row] for row in rows], self.values[rows], [self.markers[row] for row in rows]
        )


class DerivedFields(TypedDict, total=False):
    """The fields of a `PanelModel` that repeat what its steps have learned."""

    transform_method: str
    prior_count: float
    center: pd.Series
    scale: pd.Series
    fill: pd.Series
    covariates: dict[str, list[str] | None]
    references: dict[str, float]
    library_shares: np.ndarray | None
    incomplete_features: list[str]
    largest_gap: float
    accepts_small_values: bool
    self_normalising: bool


@dataclass(frozen=True, eq=False)
class Step(ABC):
    """A fitted step. Its fields are all that it has learned, and are what the model file stores.

    The fields hold numbers, strings, lists or arrays of numbers. To add a step, subclass this class or
    `SampleStep` in a module of its own, and list it in `pipeline.STEP_CLASSES`.

    Attributes:
        name: The step's key in the model file. It never changes.
        settings_class: The settings that the step adds to a discovery, if it has any of its own.
    """

    name: ClassVar[str]
    settings_class: ClassVar[type[SettingsGroup] | None] = None

    # Training

    @classmethod
    def is_enabled(cls, settings: Settings) -> bool:
        """Return whether these settings require the step."""
        return True

    @classmethod  # noqa: B027
    def check_cohort(cls, cohort: Cohort, settings: Settings) -> None:
        """Raise `InputError`, before any fitting, if the step cannot be fitted on this cohort."""

    @classmethod
    @abstractmethod
    def fit(cls, inputs: Inputs, training: Samples, settings: Settings) -> Self:
        """Return the step fitted on the `training` samples. `inputs` have passed the preceding steps."""

    @abstractmethod
    def apply(self, inputs: Inputs, samples: Samples) -> Inputs:
        """Return the inputs after this step. A sample's result must depend on that sample alone."""

    def lock(self, training: Samples, markers: list[str]) -> Self:
        """Return a copy with the fields that only new data need, and that a fold therefore does not fit."""
        return self

    # New data

    def list_required_features(self, training_features: Collection[str]) -> Collection[str]:
        """Return the features that new data must have besides the markers.

        A step that needs every feature returns the object `training_features` itself.
        """
        return ()

    def recode(self, assay: Assay) -> Assay:
        """Return new measurements, recoded as the training measurements were."""
        return assay

    def find_faults(self, samples: Samples, markers: list[str]) -> dict[str, np.ndarray]:
        """Return the masks of the new samples that get no call, by status."""
        return {}

    # The locked model

    def describe(self) -> str:
        """Return a sentence for the methods text, or an empty string if the step needs none."""
        return ""

    def get_model_fields(self, input_names: list[str]) -> DerivedFields:
        """Return the fields of the locked model that come from this step."""
        return {}

    def select_study(self, study: str) -> Self:
        """Return the step as it treats the samples of one training study, without needing their labels."""
        return self

    def list_identity_terms(self) -> list[str]:
        """Return what the model's `identity` must cover besides its coefficients, centres and scales."""
        return []

    # The scoring expression

    @abstractmethod
    def build_expressions(
        self, inputs: list[InputExpression], context: "ExpressionContext"
    ) -> list[InputExpression]:
        """Return the arithmetic of `apply`: the expressions of the inputs after this step."""

    def recode_expression(self, measurement: Expression) -> Expression:
        """Return the arithmetic of `recode` for one measurement."""
        return measurement

    def build_quality_limits(self, context: "ExpressionContext") -> list[QualityLimit]:
        """Return the limits on the amount of material that `find_faults` applies."""
        return []


class MarkerStep(Step):
    """A step that brings measurements to the scale of the model's markers. These steps come first.

    Attributes:
        depends_on_panel: Whether the step is fitted again once the markers are selected.
    """

    depends_on_panel: ClassVar[bool] = False


class SampleStep(MarkerStep):
    """A step that treats every feature of a sample alike, such as a normalisation or a logarithm.

    Sample steps are fitted before the markers are selected, and apply to the screening too.

    Attributes:
        is_stateful: Whether the result depends on the training samples. If no step's does, one pass over
            the matrix screens every fold.
    """

    is_stateful: ClassVar[bool] = True

    def compute_sample_factors(self, samples: Samples) -> np.ndarray:
        """Return the number by which each sample is normalised, such as its size factor."""
        return np.zeros(len(samples))

    @abstractmethod
    def transform_values(self, values: np.ndarray, sample_factors: np.ndarray) -> np.ndarray:
        """Return the values after this step. Each must depend only on itself and its sample's factor."""

    def build_factor_expression(self, context: "ExpressionContext") -> Expression:
        """Return the arithmetic of `compute_sample_factors`."""
        return Constant(0.0)

    @abstractmethod
    def transform_expression(self, value: Expression, sample_factor: Expression) -> Expression:
        """Return the arithmetic of `transform_values` for one value."""

    def apply(self, inputs: Inputs, samples: Samples) -> Inputs:
        return inputs.with_values(self.transform_values(inputs.values, self.compute_sample_factors(samples)))

    def build_expressions(
        self, inputs: list[InputExpression], context: "ExpressionContext"
    ) -> list[InputExpression]:
        sample_factor = self.build_factor_expression(context)
        return [
            entry._replace(expression=self.transform_expression(entry.expression, sample_factor))
            for entry in inputs
        ]


@dataclass(frozen=True, eq=False)
class ExpressionContext:
    """What a step needs to know of its model in order to state its arithmetic.

    Attributes:
        steps: All the model's steps.
        training_features: The ids of the training data's features.
        quantity: The name of a measured value, such as "Ct" or "count".
        missing_is_zero: Whether recoding replaces a missing measurement with zero.
        assay_name: The assay that the steps belong to, if the panel uses several; otherwise empty.
        assays: If the panel uses several assays, the context of each one by name; otherwise empty.
    """

    steps: Sequence[Step]
    training_features: tuple[str, ...]
    quantity: str
    missing_is_zero: bool
    assay_name: str = ""
    assays: dict[str, "ExpressionContext"] = field(default_factory=dict)

    def build_measurement(self, feature: str) -> Expression:
        """Return the expression of a feature's recoded measurement."""
        if self.assays:
            return self.assays[get_assay_name(feature)].build_measurement(feature)
        expression: Expression = Measurement(feature, self.quantity)
        for step in self.steps:
            expression = step.recode_expression(expression)
        return expression
