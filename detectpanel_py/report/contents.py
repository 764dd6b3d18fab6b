"""The results that one report presents."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, TypeVar

import pandas as pd

from ..data.display_names import format_feature_label
from ..diagnostics.confounding import find_worst_row
from ..discovery.results import Discovery, Nested
from ..errors import Diagnostic
from ..model.accessors import format_feature_names
from ..model.panel_model import PanelModel
from ..outcomes import Outcome
from ..records import Record
from ..serialization.migrations.legacy_results import has_same_parameters
from ..validation.results import Evidence, StudyValidation, Validation
from ..validation.tables import get_result_outcome, performance_table

ResultT = TypeVar("ResultT")


@dataclass
class ReportContents:
    """The main result of a report, and the results that go with it.

    Attributes:
        nested: The main result's nested cross-validation, if it has one.
        fit: The main result's discovery, if it has one.
        model: The main result's model, if it has one.
        additional_results: Validations, tests, plans and changed models, by section title.
        consistency_warnings: The warnings about results that could not be matched with the main one.
    """

    nested: Nested | None
    fit: Discovery | None
    model: PanelModel | None
    additional_results: dict[str, Record]
    consistency_warnings: list[Diagnostic] = field(default_factory=list)

    def list_named_results(self) -> list[tuple[str, Record]]:
        """Return each additional result with its name, followed by the validations inside any `Evidence`."""
        named_results = list(self.additional_results.items())
        for result in self.additional_results.values():
            if isinstance(result, Evidence):
                named_results += result.validations.items()
        return named_results

    def list_results(self, result_type: type[ResultT]) -> list[ResultT]:
        """Return the results of `list_named_results` that are instances of `result_type`."""
        return [result for _, result in self.list_named_results() if isinstance(result, result_type)]

    def list_panel_markers(self) -> list[str] | None:
        """Return the display names of the model's markers; None if no model was fitted or validated."""
        if self.model is not None:
            return format_feature_names(self.model, self.model.features)
        validation = next(iter(self.list_results(Validation)), None)
        return None if validation is None else format_validated_markers(validation)

    def list_covariates(self) -> list[str]:
        """Return the sample-sheet columns that the model reads besides its markers."""
        if self.model is not None:
            return list(self.model.covariates)
        return [] if self.nested is None else list(self.nested.settings.get("covariates", ()))

    def map_results(self, transform: Callable[[Any], Any]) -> "ReportContents":
        """Return a copy with `transform` applied once to each result. It must pass None through."""
        fit = transform(self.fit)
        return ReportContents(
            nested=transform(self.nested) if fit is None else fit.nested,
            fit=fit,
            model=transform(self.model) if fit is None else fit.final_model,
            additional_results={name: transform(result) for name, result in self.additional_results.items()},
            consistency_warnings=self.consistency_warnings,
        )

    @cached_property
    def outcome(self) -> Outcome | None:
        """The outcome of the first result that has one. A design check alone has none."""
        results = [
            self.nested,
            self.model,
            *self.list_results(Validation),
            *self.list_results(StudyValidation),
        ]
        return next((get_result_outcome(result) for result in results if result is not None), None)

    @cached_property
    def confounder(self) -> pd.Series | None:
        """The row of the confounding table that overrides the discovery's estimate; None without one."""
        return None if self.nested is None else find_worst_row(self.nested.confounding)

    @cached_property
    def nested_performance(self) -> dict[str, Any]:
        """The full performance row of `nested`; empty without one."""
        return {} if self.nested is None else performance_table(self.nested).to_dict("records")[0]


def format_validated_markers(validation: Validation) -> list[str]:
    """Return the display names of the markers of the model that `validation` tested."""
    return [format_feature_label(marker, validation.marker_names) for marker in validation.markers["marker"]]


def is_validation_of(validation: Validation, model: PanelModel | Validation) -> bool:
    """Return whether `validation` tested `model`, or the same model as another validation did."""
    if model.identity and validation.identity:
        return model.identity == validation.identity
    return has_same_parameters(validation, model)
