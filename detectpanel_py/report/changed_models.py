"""Which version of a changed model each validation in a report tested."""

from .._utils.formatting import join_words
from ..errors import Diagnostic
from ..messages import FunctionName, Message
from ..model.panel_model import PanelModel
from ..validation.results import NON_INDEPENDENT_RUNGS, Evidence, Validation
from .contents import ReportContents, is_validation_of

# A transfer or a recalibration is the remedy for these, so they do not apply to the model that it gives.
REMEDIED_CODES = ("clipping_removed", "distribution_shift", "miscalibrated", "useless_threshold")


def _list_changed_models(contents: ReportContents) -> list[PanelModel]:
    models = [contents.model, *contents.list_results(PanelModel)]
    return [model for model in models if model is not None and model.history]


def _list_ancestor_identities(contents: ReportContents) -> set[str]:
    return {change.parent for model in _list_changed_models(contents) for change in model.history}


def list_latest_models(contents: ReportContents) -> list[PanelModel]:
    """Return the changed models from which no other model in the report was derived."""
    ancestors = _list_ancestor_identities(contents)
    return [model for model in _list_changed_models(contents) if model.identity not in ancestors]


def is_superseded(contents: ReportContents, result: object) -> bool:
    """Return whether `result` validated a model from which another model in the report was derived."""
    if isinstance(result, Evidence):
        return any(is_superseded(contents, validation) for validation in result.validations.values())
    return isinstance(result, Validation) and result.identity in _list_ancestor_identities(contents)


def describe_changes(models: list[PanelModel]) -> str:
    """Return the types of change that gave `models`, as in "a transfer and a recalibration"."""
    return join_words(dict.fromkeys(f"a {change.kind}" for model in models for change in model.history))


def build_change_diagnostics(contents: ReportContents) -> list[Diagnostic]:
    """Return a warning if the report has no validation of one of its latest models."""
    validations = [
        item for item in contents.list_results(Validation) if item.rung not in NON_INDEPENDENT_RUNGS
    ]
    untested_models = [
        model
        for model in list_latest_models(contents)
        if not any(is_validation_of(validation, model) for validation in validations)
    ]
    if not untested_models:
        return []
    finding = f"No validation here tested the model as it is after {describe_changes(untested_models)}."
    remedy = Message("Test the changed model on new subjects with ", FunctionName("validate_external"), ".")
    return [Diagnostic("changed_model_not_validated", finding, remedy)]
