"""What the estimate of a discovery on several studies covers, and which scale its model reads."""

from .._utils.formatting import format_names, join_words
from ..discovery.results import Nested
from ..messages import FunctionName, Message
from ..model.panel_model import PanelModel
from ..records import SummaryRows

NEW_SITE_REQUIREMENT = Message("A new site needs ", FunctionName("transfer_model"), ".")


def name_held_out_samples(nested: Nested) -> str:
    """Return the words that follow "in" where a sentence says how the discovery's estimate was obtained."""
    return "the held-out studies" if nested.holds_out_studies else "cross-validation"


def describe_study_scope(nested: Nested) -> str:
    """Return the sentences on what the outer splits tested, or "" without `study`."""
    if nested.per_study.empty:
        return ""
    if not nested.holds_out_studies:
        studies = join_words(map(repr, nested.per_study["study"]))
        return f"No whole study was held out, so the estimate applies only to new patients of {studies}."
    affected = "its sensitivity, specificity and calibration"
    if not nested.outcome.has_threshold:
        affected = "its predictions and their calibration"
    factor = "one common scale factor" + (" for each assay" if len(nested.per_assay) else "")
    return (
        f"Each held-out study was mapped to the model's scale by its own mean of each marker and {factor}, "
        f"never by its outcomes. The ranking of its samples is therefore tested, but {affected} assume that "
        "its case mix is like that of the training studies."
    )


def format_scale_rows(model: PanelModel) -> SummaryRows:
    """Return the row on the scale that a model of several studies reads, and on the studies that it maps."""
    if not model.studies:
        return []
    text = f"that of the reference study, {model.reference_study!r}"
    if len(model.studies) > 1:
        text += f", to which the model maps {format_names(model.studies[1:])}"
    return [("Measurement scale", text)]
