"""What the assay sheet of a model of several studies adds: the scale that it reads, and its source."""

from ..model.expression import QUANTITY_BY_TRANSFORM
from ..preprocessing.study_source import StudySource
from ..preprocessing.transform import Transform
from ..scoring import nodes
from .sheet_units import SheetFormatter

_SUBJECT = "feature"
_FILL_DECIMALS = 6


def _describe_source(source: StudySource) -> str:
    """Return how a reading of the study's platform becomes a measurement, as in `combine_studies`."""
    sentences = ["The table's column source_id gives each feature's id on that study's platform."]
    if source.transform_method == "none":
        return sentences[0]
    reading: nodes.Expression = nodes.Measurement(_SUBJECT, QUANTITY_BY_TRANSFORM[source.transform_method])
    total_text = ""
    if source.transform_method == "log2_cpm":
        reading = nodes.PerMillion(reading, nodes.LibraryTotal((), ()))
        total_text = f", where total is the sum of the counts of all {source.feature_count:,} features"
    transform = Transform(source.transform_method, source.prior_count)
    formula = SheetFormatter(None, _SUBJECT).format(
        transform.transform_expression(reading, nodes.Constant(0))
    )
    sentences.append(
        f"Convert each reading ({source.spec.describe()}) to measurement = {formula}{total_text}."
    )
    if source.fills:
        sentences.append("For a non-detect, the measurement is the number in the column if_not_detected.")
    return " ".join(sentences)


def describe_study_scale(study: str, source: StudySource | None) -> str:
    """Return the first step of a sheet that reads the scale of `study`."""
    text = f"This sheet is valid only for samples that are measured as those of study “{study}” were."
    return text if source is None else f"{text} {_describe_source(source)}"


def build_source_columns(source: StudySource) -> dict[str, dict[str, str] | dict[str, float]]:
    """Return the table's further columns, each by feature."""
    fills = {feature: round(fill, _FILL_DECIMALS) for feature, fill in source.fills.items()}
    return {"source_id": source.source_ids, "if_not_detected": fills}
