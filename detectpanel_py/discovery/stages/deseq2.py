"""Differential expression through PyDESeq2. It supports a marker's biology, and is no part of selection."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from ..._utils.formatting import format_names
from ...config.validators import validate_job_count, validate_number
from ...data.alignment import align_samples
from ...data.assay import Assay
from ...data.assay_spec import find_small_fractional_samples
from ...data.single_input import require_one_assay
from ...errors import InputError
from ...messages import Argument, Message
from ...records import Record, stored_as
from ...types import Label, Metadata, SingleMatrix
from .deseq2_design import Design, build_design, compute_contrast_weights
from .deseq2_options import Deseq2Options, validate_deseq2_options

_MAX_EXACT_INTEGER = 2**53
_NORMALISED_TOTAL_TOLERANCE = 1e-3  # The relative range of library sizes within which they count as equal.


@stored_as("DifferentialExpression")
@dataclass(repr=False, eq=False)
class DifferentialExpression(Record):
    """A test of each feature for differential expression.

    Attributes:
        dds: PyDESeq2's fitted data set.
        results: A row for each feature tested, with the columns of DESeq2's results.
    """

    title = "Differential expression"
    dds: Any
    results: pd.DataFrame


def run_deseq2(
    counts: SingleMatrix,
    metadata: Metadata | None = None,
    design: str | None = None,
    contrast: Sequence[Label] | str | None = None,
    min_total_count: float = 10,
    *,
    layer: str | None = None,
    sample_id: str | None = None,
    n_jobs: int = 1,
    **options: str | float | bool,
) -> DifferentialExpression:
    """Test each feature for differential expression with PyDESeq2.

    This function needs the `deseq2` extra.

    Args:
        counts: Raw counts, as a DataFrame or an AnnData. Fractions are rounded.
        metadata: The sample sheet; an AnnData's `obs` if omitted.
        design: A formula of sample-sheet columns, such as "~ batch + group". It is never run as code.
        contrast: A column, its numerator level and its denominator level; or the name of a numeric column, to
            test its slope.
        min_total_count: Features with a smaller total count are not tested.
        layer: The AnnData layer that holds the counts.
        sample_id: The sample-sheet column of sample ids, if the ids are not the sheet's index.
        n_jobs: The number of processes.
        **options: DESeq2's `alpha`, `lfcThreshold`, `altHypothesis`, `cooksCutoff`, `independentFiltering`
            and `sfType`.

    Returns:
        The `results`, with DESeq2's columns, and PyDESeq2's fitted data set (`dds`).

    Examples:
        >>> counts = (2 ** expression.iloc[:30]).round()
        >>> len(dp.run_deseq2(counts, metadata, "~ group", ("group", "BCR/ABL", "NEG")).results)
        30
    """
    require_one_assay(counts, "run_deseq2")
    try:
        from pydeseq2.dds import DeseqDataSet
        from pydeseq2.ds import DeseqStats
    except ImportError as error:
        raise ImportError("run_deseq2 needs PyDESeq2: pip install 'detectpanel-py[deseq2]'") from error

    test_options = validate_deseq2_options(options)
    job_count = None if n_jobs is None else validate_job_count("n_jobs", n_jobs)
    aligned = align_samples(counts, metadata, sample_id, layer)
    checked_design = build_design(design, contrast, aligned.metadata)
    assay = aligned.source.load(samples=aligned.sample_indices)
    count_matrix = _prepare_counts(assay, min_total_count, test_options.size_factor_method)
    dds = DeseqDataSet(
        counts=count_matrix.T,
        metadata=checked_design.variables,
        design=checked_design.formula,
        size_factors_fit_type=test_options.size_factor_method,
        n_cpus=job_count,
        quiet=True,
    )
    contrast_weights = compute_contrast_weights(checked_design, dds)
    dds.deseq2()

    log_fold_change = _compute_log_fold_change(dds, contrast_weights, count_matrix, checked_design)
    standard_error = pd.Series(_compute_standard_errors(dds, contrast_weights), log_fold_change.index)
    # PyDESeq2 supplies the outlier filter and the adjustment of the p-values, but not the test itself.
    tests = DeseqStats(
        dds,
        contrast_weights,
        alpha=test_options.alpha,
        cooks_filter=test_options.uses_cooks_filter,
        independent_filter=test_options.uses_independent_filter,
        n_cpus=job_count,
        quiet=True,
    )
    tests.SE = standard_error
    tests.statistics, tests.p_values = _run_wald_test(log_fold_change, standard_error, test_options)
    tests.summary()
    results = tests.results_df.assign(log2FoldChange=log_fold_change / np.log(2))
    return DifferentialExpression(dds, results.rename_axis("feature").reset_index())


def _compute_log_fold_change(
    dds: Any, contrast_weights: np.ndarray, counts: pd.DataFrame, design: Design
) -> pd.Series:
    """Return each feature's natural-log fold change. As in DESeq2, it is 0 if both groups have no reads."""
    compared_counts = counts.loc[:, design.compared_sample_mask]
    is_absent_from_both = (compared_counts == 0).all(axis=1) & counts.any(axis=1)
    return (dds.varm["LFC"] @ contrast_weights).mask(is_absent_from_both, 0.0)


def _compute_standard_errors(dds: Any, contrast_weights: np.ndarray) -> np.ndarray:
    """Return each feature's standard error of the contrast, from the negative binomial Fisher information.

    DESeq2 bounds the fitted means from below. PyDESeq2's test does not, and loses power at low counts.
    """
    design_matrix = dds.obsm["design_matrix"].to_numpy(float)
    fitted_means = np.exp(dds.varm["LFC"].to_numpy() @ design_matrix.T) * dds.obs["size_factors"].to_numpy()
    dispersions = dds.var["dispersions"].to_numpy()[:, None]
    precision = 1 / (1 / np.maximum(fitted_means, dds.min_mu) + dispersions)
    information = np.einsum("gs,sa,sb->gab", precision, design_matrix, design_matrix, optimize=True)
    return np.sqrt(np.linalg.inv(information) @ contrast_weights @ contrast_weights)


def _run_wald_test(
    log_fold_change: pd.Series, standard_error: pd.Series, options: Deseq2Options
) -> tuple[pd.Series, pd.Series]:
    """Return the statistics and p-values of DESeq2's Wald test against a threshold (Love et al. 2014).

    PyDESeq2 applies the threshold to each coefficient, which is wrong for a contrast. "greaterAbs" is the
    test of DESeq2 before 1.44, which later versions call "greaterAbs2014".
    """
    from scipy.stats import norm

    threshold = options.log2_fold_change_threshold * np.log(2)
    if options.hypothesis == "lessAbs":
        z_score = (threshold - log_fold_change.abs()) / standard_error
        return z_score.clip(lower=0), pd.Series(norm.sf(z_score), z_score.index)
    sign = {"greater": 1, "less": -1, "greaterAbs": np.sign(log_fold_change)}[options.hypothesis]
    z_score = (sign * log_fold_change - threshold) / standard_error
    tail_count = 2 if options.hypothesis == "greaterAbs" else 1
    p_values = np.minimum(1, tail_count * norm.sf(z_score))
    return sign * z_score.clip(lower=0), pd.Series(p_values, z_score.index)


def _require_raw_counts(assay: Assay, counts: pd.DataFrame) -> None:
    """Raise an `InputError` for negative, missing, normalised or log-scaled values."""
    values = counts.to_numpy()
    is_invalid = ~((values >= 0) & (values < _MAX_EXACT_INTEGER))
    if is_invalid.any():
        row, column = np.argwhere(is_invalid)[0]
        raise InputError(
            f"Feature {counts.index[row]!r} is {values[row, column]} in sample {counts.columns[column]!r}. "
            "DESeq2 needs raw counts, without negative or missing values."
        )
    # Estimated counts are fractional too, but they are not all small, nor do they sum to one constant.
    library_sizes = assay.totals.library_size
    has_equal_totals = np.ptp(library_sizes) < _NORMALISED_TOTAL_TOLERANCE * library_sizes.max()
    is_normalised = has_equal_totals and len(library_sizes) > 2 and assay.totals.fractional_count.all()
    if is_normalised or find_small_fractional_samples(assay).mean() > 0.5:
        scale = "normalised, as CPM or TPM are" if is_normalised else "log-scaled"
        raise InputError(
            f"The values look {scale}, and DESeq2 would treat them as reads.", "Give the raw counts."
        )


def _prepare_counts(assay: Assay, min_total_count: float, size_factor_method: str) -> pd.DataFrame:
    """Return integer counts, features x samples, of the features that reach `min_total_count`."""
    validate_number("min_total_count", min_total_count)
    counts = assay.to_frame()
    _require_raw_counts(assay, counts)
    counts = counts.round().astype(np.int64)
    counts = counts[counts.sum(axis=1) >= min_total_count]
    if len(counts) < 2:
        raise InputError(
            f"Fewer than two features have a total count of at least {min_total_count}.",
            Message("Give raw counts, or lower ", Argument("min_total_count"), "."),
        )
    is_empty = counts.sum() == 0
    if is_empty.any():
        raise InputError(f"Sample {format_names(counts.columns[is_empty])} has no counts.", "Leave it out.")
    if size_factor_method == "ratio" and (counts == 0).any(axis=1).all():
        raise InputError(
            "Every feature is zero in some sample, so the median-of-ratios size factors are undefined.",
            Message("Pass ", Argument("sfType", "poscounts"), "."),
        )
    return counts
