"""Matrices that are too large for memory. Their entries are memory-mapped from a temporary file."""

import mmap
import tempfile
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

import numpy as np

from .._kernels.csr import CSRMatrix
from ..errors import InputError

MAX_IN_MEMORY_ENTRIES = 2**23  # of 12 bytes each
_ZERO_CHUNK = bytes(2**20)


class MatrixBlock(NamedTuple):
    """A submatrix of features x samples, with the indices of its first feature and first sample."""

    feature_offset: int
    sample_offset: int
    matrix: CSRMatrix


def _allocate_array(length: int, dtype: type) -> np.ndarray:
    """Return an uninitialised array. A large one maps an unnamed file, which is deleted with the array."""
    if length <= MAX_IN_MEMORY_ENTRIES:
        return np.empty(length, dtype)
    byte_count = length * np.dtype(dtype).itemsize
    try:
        with tempfile.TemporaryFile() as file:
            # Writing to a mapped sparse file would kill the process on a full disk, so the space is reserved.
            for _ in range(byte_count // len(_ZERO_CHUNK) + 1):
                file.write(_ZERO_CHUNK)
            file.flush()
            return np.frombuffer(mmap.mmap(file.fileno(), 0), dtype, length)
    except OSError as error:
        raise InputError(
            f"The matrix needs a temporary file in {tempfile.gettempdir()} ({error.strerror}).",
            "Set TMPDIR to a directory with more free space.",
        ) from None


def is_on_disk(matrix: CSRMatrix) -> bool:
    """Return whether the entries of `matrix` are memory-mapped."""
    array = matrix.data
    while isinstance(array.base, np.ndarray):
        array = array.base
    buffer = getattr(array.base, "obj", array.base)  # NumPy may wrap the map in a memoryview.
    return isinstance(buffer, mmap.mmap)


def assemble_blocks(iterate_blocks: Callable[[], Iterable[MatrixBlock]], feature_count: int) -> CSRMatrix:
    """Return the matrix that consists of the blocks. It is memory-mapped if it is large.

    Args:
        iterate_blocks: Yields the blocks, those of each feature in the order of their samples. It is called
            twice: to count the entries, and to copy them.
        feature_count: The number of rows of the result.
    """
    indptr = np.zeros(feature_count + 1, np.int64)
    for feature_offset, _, block in iterate_blocks():
        indptr[feature_offset + 1 : feature_offset + len(block.indptr)] += np.diff(block.indptr)
    np.cumsum(indptr, out=indptr)
    entry_count = int(indptr[-1])
    result = CSRMatrix(
        indptr, _allocate_array(entry_count, np.int32), _allocate_array(entry_count, np.float64)
    )

    write_offsets = indptr[:-1].copy()
    for feature_offset, sample_offset, block in iterate_blocks():
        row_lengths = np.diff(block.indptr)
        rows = slice(feature_offset, feature_offset + len(row_lengths))
        destinations = np.repeat(write_offsets[rows] - block.indptr[:-1], row_lengths) + np.arange(
            len(block.data)
        )
        result.indices[destinations] = block.indices + sample_offset
        result.data[destinations] = block.data
        write_offsets[rows] += row_lengths
    return result


def iterate_row_chunks(row_indices: np.ndarray, sample_count: int) -> Iterator[tuple[int, np.ndarray]]:
    """Yield the offset and the indices of each chunk of rows that fits in memory even when dense."""
    chunk_size = max(1, MAX_IN_MEMORY_ENTRIES // 4 // max(sample_count, 1))
    for offset in range(0, max(len(row_indices), 1), chunk_size):
        yield offset, row_indices[offset : offset + chunk_size]


def map_rows(
    build_rows: Callable[[np.ndarray], CSRMatrix],
    source: CSRMatrix,
    sample_count: int,
    row_indices: np.ndarray,
) -> CSRMatrix:
    """Return `build_rows(row_indices)`, computed in chunks and memory-mapped if `source` is on disk.

    Args:
        build_rows: Returns a matrix with one row for each of some row indices of `source`.
        source: The matrix that `build_rows` reads.
        sample_count: The number of columns of `source`.
        row_indices: The rows of `source` to process.
    """
    if not is_on_disk(source):
        return build_rows(row_indices)

    def iterate_blocks() -> Iterator[MatrixBlock]:
        for offset, chunk in iterate_row_chunks(row_indices, sample_count):
            yield MatrixBlock(offset, 0, build_rows(chunk))

    return assemble_blocks(iterate_blocks, len(row_indices))
