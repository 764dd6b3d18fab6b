"""Conversion of dense, sparse, file-backed and lazy matrices to a `CSRMatrix` of features x samples."""

from collections.abc import Iterator
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd

from .._kernels import csr
from .._kernels.csr import CSRMatrix
from .._utils.parallel import map_on_threads
from ..errors import InputError
from ..messages import InterfaceText, Message
from .memmap import MatrixBlock, assemble_blocks

_DENSE_BLOCK_CELLS = 2**17  # few enough to transpose in the processor's cache
_MIN_DENSE_BLOCK_FEATURES = 16
_DISK_BLOCK_CELLS = 2**21


def convert_to_csr(values: Any, samples_in_rows: bool) -> CSRMatrix:
    """Return a copy of `values` as features x samples.

    Args:
        values: A DataFrame, an array, a SciPy sparse matrix, or a file-backed or Dask matrix of an AnnData.
        samples_in_rows: Whether `values` is samples x features. Only a DataFrame may be otherwise.
    """
    if isinstance(values, pd.DataFrame | np.ndarray):
        dense = _convert_frame(values) if isinstance(values, pd.DataFrame) else _fill_masked(values)
        return _convert_dense(dense.T if samples_in_rows else dense)
    from scipy import sparse

    if sparse.issparse(values):
        return _convert_sparse(values)
    feature_count = values.shape[1]
    return assemble_blocks(lambda: iterate_blocks(values, _DISK_BLOCK_CELLS), feature_count)


def iterate_blocks(values: Any, block_cells: int) -> Iterator[MatrixBlock]:
    """Yield a matrix of samples x features in blocks of about `block_cells`, without loading all of it."""
    from scipy import sparse

    sample_count, feature_count = values.shape
    if hasattr(values, "group"):  # a sparse matrix in an h5ad file or a Zarr store
        if values.format == "csc":
            for offset, rows in _iterate_compressed_axis(values.group, sample_count, block_cells):
                yield MatrixBlock(offset, 0, _convert_sparse(rows.T))
        else:
            for offset, rows in _iterate_compressed_axis(values.group, feature_count, block_cells):
                yield MatrixBlock(0, offset, _convert_sparse(rows))
    elif hasattr(values, "dask"):
        # The array's own chunks are used, so that none is computed more often than necessary.
        sample_offsets, feature_offsets = (np.cumsum([0, *sizes]) for sizes in values.chunks)
        for row, column in np.ndindex(values.numblocks):
            block = _convert_block(values.blocks[row, column].compute())
            yield MatrixBlock(feature_offsets[column], sample_offsets[row], block)
    else:
        if sparse.issparse(values):
            values = values.tocsr()
        step = max(1, block_cells // feature_count)
        for offset in range(0, sample_count, step):
            yield MatrixBlock(0, offset, _convert_block(values[offset : offset + step]))


def _iterate_compressed_axis(group: Any, minor_length: int, block_entries: int) -> Iterator[tuple[int, Any]]:
    """Yield the offset of each slice along a stored matrix's compressed axis, and the slice as SciPy CSR.

    The arrays are read directly, because anndata 0.12.6 cannot slice such a matrix with SciPy 1.17.
    """
    from scipy import sparse

    indptr = group["indptr"][:]
    boundaries = np.flatnonzero(np.diff(indptr[:-1] // block_entries)) + 1
    for start, stop in pairwise([0, *boundaries.tolist(), len(indptr) - 1]):
        entries = slice(indptr[start], indptr[stop])
        arrays = (group["data"][entries], group["indices"][entries], indptr[start : stop + 1] - indptr[start])
        yield start, sparse.csr_matrix(arrays, shape=(stop - start, minor_length))


def _convert_block(samples_by_features: Any) -> CSRMatrix:
    if hasattr(samples_by_features, "tocsc"):
        return _convert_sparse(samples_by_features)
    return csr.from_dense(_fill_masked(samples_by_features).T)


def _convert_dense(features_by_samples: np.ndarray) -> CSRMatrix:
    feature_count, sample_count = features_by_samples.shape
    step = max(_MIN_DENSE_BLOCK_FEATURES, _DENSE_BLOCK_CELLS // sample_count)
    blocks = [features_by_samples[start : start + step] for start in range(0, feature_count, step)]
    return csr.stack_rows(map_on_threads(csr.from_dense, blocks))


def _convert_sparse(samples_by_features: Any) -> CSRMatrix:
    # The CSC arrays of samples x features are the CSR arrays of features x samples.
    matrix = samples_by_features.tocsc(copy=True)
    matrix.sum_duplicates()
    matrix.eliminate_zeros()
    return CSRMatrix(
        matrix.indptr.astype(np.int64),
        matrix.indices.astype(np.int32, copy=False),
        matrix.data.astype(float, copy=False),
    )


def _fill_masked(values: Any) -> np.ndarray:
    """Return a plain array, with NaN for the masked entries of a masked array."""
    if np.ma.isMaskedArray(values):
        return np.ma.filled(values.astype(float), np.nan)
    return np.asarray(values)


def _convert_frame(frame: pd.DataFrame) -> np.ndarray:
    """Return the cells as a numeric array. Raise `InputError` for the first one that is not a number."""
    dtypes = set(frame.dtypes)
    if all(isinstance(dtype, np.dtype) and dtype.kind in "biuf" for dtype in dtypes):
        return frame.to_numpy(dtype=None if len(dtypes) == 1 else float)
    cells = frame.astype(object).where(frame.notna(), np.nan).to_numpy()
    try:
        return cells.astype(float)
    except (TypeError, ValueError):
        is_invalid = pd.isna(pd.to_numeric(cells.ravel(), errors="coerce")) & pd.notna(cells.ravel())
        row, column = divmod(int(np.argmax(is_invalid)), frame.shape[1])
        raise InputError(
            f"Row {frame.index[row]!r}, column {frame.columns[column]!r} holds {cells[row, column]!r}, "
            "which is not a number.",
            Message(
                "Remove any annotation columns. ",
                InterfaceText(
                    python="Make the ids the index, and write NaN for a missing value.",
                    r="Make the ids the row names, and write NA for a missing value.",
                    cli="Leave a cell empty if its value is missing.",
                ),
            ),
        ) from None
