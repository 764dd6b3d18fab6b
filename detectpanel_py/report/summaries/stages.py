"""Printed summaries of the results of the stage functions."""

from ..._utils.formatting import format_names
from ...discovery.stages.deseq2 import DifferentialExpression
from ...discovery.stages.preparation import AlignedData, FilteredAssay
from ...records import SummaryRows


def summarize_aligned_data(data: AlignedData) -> SummaryRows:
    feature_count, sample_count = data.assay.shape
    positive_count = data.outcome.sum()
    return [
        ("Matrix", f"{feature_count} features x {sample_count} samples"),
        ("Positive class", f"{data.positive} ({positive_count} samples)"),
        ("Negative class", f"{data.negative} ({sample_count - positive_count} samples)"),
        ("Samples left out", str(len(data.dropped_samples))),
    ]


def summarize_filtered_assay(result: FilteredAssay) -> SummaryRows:
    return [("Features kept", str(len(result.assay))), ("Features excluded", str(len(result.excluded)))]


def summarize_differential_expression(result: DifferentialExpression) -> SummaryRows:
    top_features = result.results.nsmallest(5, "pvalue")["feature"]
    return [
        ("Tested", f"{len(result.results)} features in {result.dds.n_obs} samples"),
        ("Design", result.dds.design),
        ("Smallest p-values", format_names(top_features)),
    ]
