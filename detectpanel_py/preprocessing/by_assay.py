"""The normalisation and transform of several assays, each by its own steps."""

import math
from collections.abc import Collection
from dataclasses import dataclass
from typing import Self

from ..config.settings import Settings
from ..data.assay_names import get_assay_name, select_assay_features
from ..scoring.expression import InputExpression, QualityLimit
from .samples import Samples
from .step import DerivedFields, ExpressionContext, Inputs, MarkerStep


def format_assay_status(status: str, assay_name: str) -> str:
    """Return the status of a sample that gets no call because of one of several assays."""
    return f"{status} in assay {assay_name!r}"


@dataclass(frozen=True, eq=False)
class ByAssay(MarkerStep):
    """Passes each marker through the sample steps of its own assay.

    Attributes:
        steps: The fitted marker steps, by assay name.
    """

    name = "by_assay"

    steps: dict[str, list[MarkerStep]]

    @classmethod
    def is_enabled(cls, settings: Settings) -> bool:
        return False  # It is assembled from the steps that each assay's own settings give.

    @classmethod
    def fit(cls, inputs: Inputs, training: Samples, settings: Settings) -> Self:
        raise TypeError("This step is not fitted. Pass each assay's fitted steps to the constructor.")

    def apply(self, inputs: Inputs, samples: Samples) -> Inputs:
        values = inputs.values.copy()
        assay_names = [get_assay_name(name) for name in inputs.names]
        for assay_name in dict.fromkeys(assay_names):
            rows = [row for row, name in enumerate(assay_names) if name == assay_name]
            assay_inputs = inputs.take(rows)
            for step in self.steps[assay_name]:
                assay_inputs = step.apply(assay_inputs, samples.select_assay(assay_name))
            values[rows] = assay_inputs.values
        return inputs.with_values(values)

    def list_required_features(self, training_features: Collection[str]) -> Collection[str]:
        return [
            feature
            for assay_name, steps in self.steps.items()
            for step in steps
            for feature in step.list_required_features(select_assay_features(training_features, assay_name))
        ]

    def describe(self) -> str:
        sentences = []
        for assay_name, steps in self.steps.items():
            sentences += [f"Assay “{assay_name}”:", *(step.describe() for step in steps)]
        return " ".join(filter(None, sentences))

    def get_model_fields(self, input_names: list[str]) -> DerivedFields:
        """Return the fields of all the assays together. Each assay's view has its own transform."""
        assay_fields = [step.get_model_fields(input_names) for steps in self.steps.values() for step in steps]
        return {
            "transform_method": self.name,
            "prior_count": math.nan,
            "references": {
                name: level for entry in assay_fields for name, level in entry.get("references", {}).items()
            },
            "incomplete_features": [
                name for entry in assay_fields for name in entry.get("incomplete_features", [])
            ],
            "largest_gap": max(entry.get("largest_gap", 0.0) for entry in assay_fields),
            "accepts_small_values": any(entry.get("accepts_small_values") for entry in assay_fields),
        }

    def list_identity_terms(self) -> list[str]:
        terms = []
        for assay_name, steps in self.steps.items():
            terms.append(assay_name)
            for step in steps:
                model_fields = step.get_model_fields([])
                terms += [
                    step.name,
                    model_fields.get("transform_method", ""),
                    *model_fields.get("references", {}),
                ]
                terms += [f"{model_fields.get('prior_count', 0):.9g}", *step.list_identity_terms()]
        return terms

    def build_expressions(
        self, inputs: list[InputExpression], context: ExpressionContext
    ) -> list[InputExpression]:
        transformed = []
        for entry in inputs:
            assay_name = get_assay_name(entry.name)
            entries = [entry]
            for step in self.steps[assay_name]:
                entries = step.build_expressions(entries, context.assays[assay_name])
            transformed += entries
        return transformed

    def build_quality_limits(self, context: ExpressionContext) -> list[QualityLimit]:
        return [
            limit._replace(status=format_assay_status(limit.status, assay_name))
            for assay_name, steps in self.steps.items()
            for step in steps
            for limit in step.build_quality_limits(context.assays[assay_name])
        ]
