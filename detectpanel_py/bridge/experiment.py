"""Conversion of an AnnData to a SummarizedExperiment."""

from typing import Any

from ..errors import InputError
from .embedded import Sexp, call_r
from .to_r import to_r


def convert_to_experiment(data: Any) -> Sexp:
    """Return a SummarizedExperiment of the main matrix of `data`, with its `uns` as the metadata."""
    if not call_r("has_summarized_experiment")[0]:
        raise InputError(
            "The result is a SummarizedExperiment, and that package is not installed.",
            'Install it with BiocManager::install("SummarizedExperiment").',
        )
    return call_r(
        "as_experiment", to_r(data.to_df().T, "assay"), to_r(data.obs), to_r(data.var), to_r(dict(data.uns))
    )
