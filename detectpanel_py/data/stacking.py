"""The joining of several assays of the same samples into one matrix."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np
import pandas as pd

from .._kernels import csr
from .assay import Assay
from .assay_names import qualify_feature
from .identifiers import match_ids

_MIN_DENSE_FEATURE_COUNT = 10
_MIN_DENSE_FRACTION = 0.5  # of the features, which nearly every other sample has a non-zero value of


def stack_assays(assays: Mapping[str, Assay]) -> Assay:
    """Return one matrix of `assays`, which have qualified feature ids and the same samples."""
    first, *others = assays.values()
    return Assay(
        csr.stack_rows([assay.matrix for assay in assays.values()]),
        first.features.append([assay.features for assay in others]),
        first.samples,
        assay_names=tuple(assays),
    )


def _arrange_samples(assay: Assay, samples: pd.Index) -> Assay:
    """Return `assay` with exactly these `samples`. One that it lacks has only missing values."""
    indices = match_ids(samples, assay.samples)
    if (indices >= 0).all():
        return replace(assay.take(samples=indices), samples=samples)

    from scipy import sparse

    indptr, columns, values = assay.matrix
    measured = sparse.csr_array((values, columns, indptr), (len(assay.features), len(assay.samples)))
    missing_column = sparse.csr_array(np.full((len(assay.features), 1), np.nan))
    arranged = sparse.hstack([measured, missing_column], format="csr")[:, indices].sorted_indices()
    matrix = csr.CSRMatrix(arranged.indptr.astype(np.int64), arranged.indices.astype(np.int32), arranged.data)
    return Assay(matrix, assay.features, samples)


def join_assays(assays: Mapping[str, Assay]) -> Assay:
    """Return one matrix of every sample that any of `assays` has, with qualified feature ids."""
    samples = next(iter(assays.values())).samples
    for assay in assays.values():
        samples = samples.append(assay.samples[match_ids(assay.samples, samples) < 0])
    arranged = {}
    for name, assay in assays.items():
        features = pd.Index([qualify_feature(name, feature) for feature in assay.features], dtype=object)
        arranged[name] = replace(_arrange_samples(assay, samples), features=features)
    return stack_assays(arranged)


def _count_measured_values(assay: Assay) -> np.ndarray:
    """Return each sample's number of values that are neither missing, nor zero, nor a fill value.

    A fill value is one that some sample has for every feature, such as a Ct of 40.
    """
    _, columns, values = assay.matrix
    sample_count = len(assay.samples)
    first_values = assay.get_dense_rows(np.array([0]))[0]
    repeat_counts = np.bincount(columns[values == first_values[columns]], minlength=sample_count)
    fill_values = first_values[(repeat_counts == len(assay.features)) & (first_values != 0)]
    fill_counts = np.bincount(columns[np.isin(values, fill_values)], minlength=sample_count)
    return assay.totals.nonzero_count - assay.totals.missing_count - fill_counts


def flag_absent_assay(assay: Assay) -> np.ndarray:
    """Return a mask of the samples that lack one assay: every value is missing, zero or a fill value.

    Equal values are a result in a small or sparse assay, such as one of on/off markers or of mutations.
    """
    feature_count = len(assay.features)
    measured_counts = _count_measured_values(assay)
    is_blank = measured_counts == 0
    if feature_count >= _MIN_DENSE_FEATURE_COUNT and not is_blank.all():
        is_dense = np.quantile(measured_counts[~is_blank], 0.05) >= _MIN_DENSE_FRACTION * feature_count
        if is_dense:
            return is_blank
    return assay.totals.missing_count == feature_count
