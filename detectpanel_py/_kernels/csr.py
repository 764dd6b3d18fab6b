"""Feature-by-sample matrices in compressed sparse row (CSR) form, for dense and sparse input alike."""

import math
from typing import NamedTuple

import numpy as np

from .compensated_sum import add_compensated
from .compiler import kernel


class CSRMatrix(NamedTuple):
    """A matrix of features x samples, in SciPy's CSR layout. Every value that is not stored is zero.

    Feature `row` has the values `data[indptr[row]:indptr[row + 1]]`, at the samples in the same slice of
    `indices`. Those need not be in ascending order.
    """

    indptr: np.ndarray  # (n_features + 1,) int64
    indices: np.ndarray  # (n_stored,) int32
    data: np.ndarray  # (n_stored,) float64; NaN is a missing value

    def slice_rows(self, start: int, stop: int) -> "CSRMatrix":
        """Return the features from `start` up to `stop`, without copying their values."""
        entries = slice(self.indptr[start], self.indptr[stop])
        indptr = self.indptr[start : stop + 1] - entries.start
        return CSRMatrix(indptr, self.indices[entries], self.data[entries])


def _allocate_matrix(row_count: int, max_entries: int) -> CSRMatrix:
    # One spare entry: to avoid a branch, the kernels write each value and then decide whether to keep it.
    return CSRMatrix(
        indptr=np.zeros(row_count + 1, np.int64),
        indices=np.empty(max_entries + 1, np.int32),
        data=np.empty(max_entries + 1),
    )


@kernel
def _copy_nonzeros(dense: np.ndarray, out: CSRMatrix) -> None:
    entry_count = 0
    for row in range(dense.shape[0]):
        for sample in range(dense.shape[1]):
            value = dense[row, sample]
            out.indices[np.uintp(entry_count)] = sample
            out.data[np.uintp(entry_count)] = value
            entry_count += value != 0
        out.indptr[row + 1] = entry_count


def from_dense(dense: np.ndarray) -> CSRMatrix:
    """Return the CSR form of `dense` (n_features, n_samples)."""
    dense = np.require(dense, float, ["C", "W"])
    out = _allocate_matrix(len(dense), int(np.count_nonzero(dense != 0)))
    _copy_nonzeros(dense, out)
    return out.slice_rows(0, len(dense))


@kernel
def _scatter_rows(matrix: CSRMatrix, rows: np.ndarray, out: np.ndarray) -> None:
    for out_row in range(len(rows)):
        out[out_row] = 0
        row = rows[out_row]
        for entry in range(np.uintp(matrix.indptr[row]), np.uintp(matrix.indptr[row + 1])):
            out[out_row, np.uint32(matrix.indices[entry])] = matrix.data[entry]


def to_dense(matrix: CSRMatrix, sample_count: int, rows: np.ndarray) -> np.ndarray:
    """Return the features at `rows` as a dense array of shape (len(rows), sample_count)."""
    out = np.empty((len(rows), sample_count))
    _scatter_rows(matrix, np.array(rows, np.int64), out)
    return out


def stack_rows(blocks: list[CSRMatrix]) -> CSRMatrix:
    """Return the features of all `blocks`, which have the same samples, in order."""
    if len(blocks) == 1:
        return blocks[0]
    offsets = np.cumsum([0, *(len(block.data) for block in blocks)])
    row_ends = [block.indptr[1:] + offset for block, offset in zip(blocks, offsets[:-1], strict=True)]
    return CSRMatrix(
        indptr=np.concatenate([offsets[:1], *row_ends]),
        indices=np.concatenate([block.indices for block in blocks]),
        data=np.concatenate([block.data for block in blocks]),
    )


@kernel
def _copy_submatrix(matrix: CSRMatrix, rows: np.ndarray, new_indices: np.ndarray, out: CSRMatrix) -> None:
    """Copy `rows` to `out`. `new_indices` has each sample's index in `out`, or -1 to drop it."""
    entry_count = 0
    for out_row in range(len(rows)):
        row = rows[out_row]
        for entry in range(np.uintp(matrix.indptr[row]), np.uintp(matrix.indptr[row + 1])):
            sample = new_indices[np.uint32(matrix.indices[entry])]
            value = matrix.data[entry]
            out.indices[np.uintp(entry_count)] = sample
            out.data[np.uintp(entry_count)] = value
            entry_count += (sample >= 0) & (value != 0)
        out.indptr[out_row + 1] = entry_count


def take_submatrix(matrix: CSRMatrix, sample_count: int, rows: np.ndarray, samples: np.ndarray) -> CSRMatrix:
    """Return the features at `rows` and the samples at `samples`, in that order. No sample may repeat."""
    new_indices = np.full(sample_count, -1, np.int32)
    new_indices[samples] = np.arange(len(samples))
    max_entries = int((matrix.indptr[rows + 1] - matrix.indptr[rows]).sum())
    out = _allocate_matrix(len(rows), max_entries)
    _copy_submatrix(matrix, rows.astype(np.int64), new_indices, out)
    return out.slice_rows(0, len(rows))


class MatrixTotals(NamedTuple):
    """Totals of each sample and each feature, all float64. Sums and extremes skip missing values."""

    # Each of shape (n_samples,):
    library_size: np.ndarray  # the compensated sum
    minimum: np.ndarray  # at most 0
    maximum: np.ndarray  # at least 0
    fractional_count: np.ndarray  # values that are not integers
    missing_count: np.ndarray
    nonzero_count: np.ndarray  # includes the missing values
    # Each of shape (n_features,):
    feature_sum: np.ndarray
    feature_missing_count: np.ndarray


@kernel
def _accumulate_totals(matrix: CSRMatrix, errors: np.ndarray, out: MatrixTotals) -> None:
    library_size = out.library_size
    for row in range(len(matrix.indptr) - 1):
        feature_sum = 0.0
        for entry in range(np.uintp(matrix.indptr[row]), np.uintp(matrix.indptr[row + 1])):
            sample = np.uint32(matrix.indices[entry])
            value = matrix.data[entry]
            out.nonzero_count[sample] += 1
            if math.isnan(value):
                out.missing_count[sample] += 1
                out.feature_missing_count[row] += 1
                continue
            library_size[sample], errors[sample] = add_compensated(
                library_size[sample], errors[sample], value
            )
            if value < out.minimum[sample]:
                out.minimum[sample] = value
            if value > out.maximum[sample]:
                out.maximum[sample] = value
            if value != np.floor(value):
                out.fractional_count[sample] += 1
            feature_sum += value
        out.feature_sum[row] = feature_sum
    for index in range(len(errors)):
        library_size[index] += errors[index]


def compute_totals(matrix: CSRMatrix, sample_count: int) -> MatrixTotals:
    """Return the totals of each sample and each feature, from one pass over the stored values."""
    sample_totals = np.zeros((6, sample_count))
    feature_totals = np.zeros((2, len(matrix.indptr) - 1))
    out = MatrixTotals(*sample_totals, *feature_totals)
    _accumulate_totals(matrix, np.zeros(sample_count), out)
    return out
