"""Sorting of ragged rows, average ranks, and the AUCs of many score vectors."""

import math

import numpy as np

from .compiler import kernel

_INT64_MAX = 0x7FFFFFFFFFFFFFFF
_MIN_CHUNK_SIZE = 64
_MAX_MOVES_PER_VALUE = 8  # The budget of the insertion sort.


@kernel
def _pack_keys(
    indptr: np.ndarray,
    values: np.ndarray,
    row_bits: int,
    index_bits: int,
    chunk_size: int,
    keys: np.ndarray,
    key_offsets: np.ndarray,
) -> int:
    """Write a sort key for each value, in chunks that hold only whole rows. Return the last chunk's end.

    From its high bits to its low bits, a key holds the row, the value's leading bits, and the index within
    the row. `key_offsets` receives the start of each row in `keys`.
    """
    key_count = 0
    chunk_end = chunk_size
    for row in range(len(indptr) - 1):
        row_values = values[indptr[row] : indptr[row + 1]]
        if key_count + len(row_values) > chunk_end:
            keys[key_count:chunk_end] = _INT64_MAX
            key_count = chunk_end
            chunk_end += chunk_size
        row_bit_patterns = row_values.view(np.int64)
        row_keys = keys[key_count : key_count + len(row_values)]
        for index in range(len(row_values)):
            # With the magnitude bits of a negative double flipped, integer order is numeric order.
            bits = row_bit_patterns[index]
            sortable = _INT64_MAX if math.isnan(row_values[index]) else bits ^ ((bits >> 63) & _INT64_MAX)
            leading_bits = sortable >> (row_bits + index_bits + 2)
            row_keys[index] = (row << (63 - row_bits)) + (leading_bits << index_bits) + index
        key_offsets[row] = key_count
        key_count += len(row_values)
    keys[key_count:chunk_end] = _INT64_MAX
    return chunk_end


@kernel
def _unpack_keys(
    indptr: np.ndarray,
    values: np.ndarray,
    index_bits: int,
    keys: np.ndarray,
    key_offsets: np.ndarray,
    out: np.ndarray,
) -> None:
    """Write the sorted values to `out`, and overwrite `keys` with their indices in `values`.

    An insertion sort orders the few values whose leading bits tie. A row's entry in `key_offsets` becomes 0,
    or -1 if the row exhausts its budget of moves and is left unsorted.
    """
    for row in range(len(indptr) - 1):
        start = indptr[row]
        stop = indptr[row + 1]
        max_value = -np.inf
        remaining_moves = _MAX_MOVES_PER_VALUE * (stop - start)
        for entry in range(start, stop):
            source = start + (keys[np.uintp(key_offsets[row] + entry - start)] & ((1 << index_bits) - 1))
            value = values[np.uintp(source)]
            destination = entry
            if value < max_value:
                while remaining_moves and destination > start and out[destination - 1] > value:
                    out[destination] = out[destination - 1]
                    keys[destination] = keys[destination - 1]
                    destination -= 1
                    remaining_moves -= 1
            else:
                max_value = value
            out[np.uintp(destination)] = value
            keys[np.uintp(destination)] = source
        key_offsets[row] = -1 if start < stop and not remaining_moves else 0


def sort_rows(indptr: np.ndarray, values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Sort each row `values[indptr[row]:indptr[row + 1]]` in ascending order, with NaN last.

    Return the sorted values and their indices in `values`, each of shape (n_values,). NumPy's SIMD sort of
    short chunks of packed integer keys is many times faster than one argsort per row.
    """
    chunk_size = int((indptr[1:] - indptr[:-1]).max(initial=_MIN_CHUNK_SIZE))
    row_bits = len(indptr).bit_length()
    index_bits = chunk_size.bit_length()
    # Two consecutive chunks hold more than `chunk_size` values, which bounds the padding.
    keys = np.empty(2 * len(values) + chunk_size, np.int64)
    key_offsets = np.empty(len(indptr), np.int64)
    sorted_values = np.empty(len(values))

    key_count = _pack_keys(indptr, values, row_bits, index_bits, chunk_size, keys, key_offsets)
    keys[:key_count].reshape(-1, chunk_size).sort()
    _unpack_keys(indptr, values, index_bits, keys, key_offsets, sorted_values)

    source_indices = keys[: len(values)]
    for unsorted_row in np.flatnonzero(key_offsets[:-1]):
        entries = slice(indptr[unsorted_row], indptr[unsorted_row + 1])
        order = sorted_values[entries].argsort(kind="stable")
        sorted_values[entries] = sorted_values[entries][order]
        source_indices[entries] = source_indices[entries][order]
    return sorted_values, source_indices


@kernel
def _assign_average_ranks(
    sorted_rows: np.ndarray, source_indices: np.ndarray, run_starts: np.ndarray, out: np.ndarray
) -> None:
    """Fill the flat array `out`. Two branch-free passes find the start and the end of each run of ties."""
    row_length = sorted_rows.shape[1]
    for row in range(len(sorted_rows)):
        run_start = 0
        previous = np.nan
        for index in range(row_length):
            value = sorted_rows[row, index]
            run_start = run_start if value == previous else index
            run_starts[index] = run_start
            previous = value
        run_end = 0
        previous = np.nan
        for index in range(row_length - 1, -1, -1):
            value = sorted_rows[row, np.uintp(index)]
            run_end = run_end if value == previous else index
            previous = value
            rank = (run_starts[np.uintp(index)] + run_end) / 2 + 1
            out[np.uintp(source_indices[row, np.uintp(index)])] = value if math.isnan(value) else rank


def compute_average_ranks(rows: np.ndarray) -> np.ndarray:
    """Return the ranks, from 1, within each of `rows` (n_rows, n_values).

    Tied values get their mean rank, and NaN stays NaN.
    """
    indptr = np.arange(len(rows) + 1) * rows.shape[1]
    sorted_values, source_indices = sort_rows(indptr, np.require(rows, float, ["C", "W"]).ravel())
    run_starts = np.empty(rows.shape[1], np.int64)
    out = np.empty(rows.size)
    _assign_average_ranks(
        sorted_values.reshape(rows.shape), source_indices.reshape(rows.shape), run_starts, out
    )
    return out.reshape(rows.shape)


@kernel
def _compute_sorted_aucs(controls: np.ndarray, cases: np.ndarray, out: np.ndarray) -> None:
    """Fill `out` by merging the sorted rows of `controls` and `cases`. Skip a row that ends in NaN."""
    control_count = controls.shape[1]
    case_count = cases.shape[1]
    for row in range(len(out)):
        if math.isnan(controls[row, control_count - 1]) or math.isnan(cases[row, case_count - 1]):
            continue
        lower_count = 0
        lower_or_tied_count = 0
        twice_u_statistic = 0
        for case in range(case_count):
            score = cases[row, case]
            while lower_count < control_count and controls[row, lower_count] < score:
                lower_count += 1
            lower_or_tied_count = max(lower_or_tied_count, lower_count)
            while lower_or_tied_count < control_count and controls[row, lower_or_tied_count] == score:
                lower_or_tied_count += 1
            twice_u_statistic += lower_count + lower_or_tied_count
        out[row] = twice_u_statistic / 2 / (control_count * case_count)


def compute_row_aucs(scores: np.ndarray, y: np.ndarray) -> np.ndarray:
    """Return the AUC (n_rows,) of each row of `scores` (n_rows, n_samples), by the Mann-Whitney U statistic.

    `y` is 1 for a case and 0 for a control. An AUC is NaN if its row has a missing score, or `y` one class.
    """
    controls = np.ascontiguousarray(scores.compress(y == 0, axis=1), float)
    cases = np.ascontiguousarray(scores.compress(y == 1, axis=1), float)
    out = np.full(len(scores), np.nan)
    if controls.size and cases.size:
        controls.sort()
        cases.sort()
        _compute_sorted_aucs(controls, cases, out)
    return out
