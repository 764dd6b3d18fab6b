"""The validated matrix of measurements."""

from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise

import numpy as np
import pandas as pd

from .._kernels import csr
from .._kernels.csr import CSRMatrix, MatrixTotals
from . import memmap
from .assay_names import get_assay_name

_BLOCK_ENTRY_COUNT = 40_000  # A block's values and sort keys fit in the L2 cache.
_MAX_BLOCK_FEATURES = 4_000
_MIN_MEASURED_FRACTION = 0.9


@dataclass(frozen=True, eq=False)
class Assay:
    """A matrix of features x samples, with unique text ids and no infinite values.

    Attributes:
        matrix: The values. Zeros are implicit, and a missing value is a stored NaN.
        features: The id of each row.
        samples: The id of each column.
        count_layer_hint: A sentence for error messages that names the AnnData layer with counts, if these
            values are not counts; otherwise empty.
        assay_names: The assays that the matrix joins, whose feature ids are `assay:feature`; empty for one
            unnamed assay.
    """

    matrix: CSRMatrix
    features: pd.Index
    samples: pd.Index
    count_layer_hint: str = ""
    assay_names: tuple[str, ...] = ()

    @cached_property
    def by_name(self) -> dict[str, "Assay"]:
        """Return the joined assays that have features, by name. Their feature ids stay qualified."""
        if not self.assay_names:
            return {}
        feature_assays = np.array([get_assay_name(feature) for feature in self.features])
        assays = {}
        for name in self.assay_names:
            rows = np.flatnonzero(feature_assays == name)
            if not len(rows):
                continue
            is_contiguous = rows[-1] - rows[0] + 1 == len(rows)
            matrix = (
                self.matrix.slice_rows(rows[0], rows[-1] + 1) if is_contiguous else self.take(rows).matrix
            )
            assays[name] = Assay(matrix, self.features[rows], self.samples)
        return assays

    @cached_property
    def totals(self) -> MatrixTotals:
        """Return each sample's sum, extremes and counts of values."""
        return csr.compute_totals(self.matrix, len(self.samples))

    def get_dense_rows(self, feature_indices: np.ndarray) -> np.ndarray:
        """Return a new dense array of the features at `feature_indices` x all samples."""
        return csr.to_dense(self.matrix, len(self.samples), feature_indices)

    def take(self, features: np.ndarray | None = None, samples: np.ndarray | None = None) -> "Assay":
        """Return the features and samples at these indices. None selects all."""
        sample_count = len(self.samples)
        feature_indices = np.arange(len(self.features)) if features is None else np.asarray(features)
        sample_indices = np.arange(sample_count) if samples is None else np.asarray(samples)

        def take_rows(row_indices: np.ndarray) -> CSRMatrix:
            return csr.take_submatrix(self.matrix, sample_count, row_indices, sample_indices)

        matrix = memmap.map_rows(take_rows, self.matrix, sample_count, feature_indices)
        return replace(
            self, matrix=matrix, features=self.features[feature_indices], samples=self.samples[sample_indices]
        )

    def split_feature_blocks(self) -> list[tuple[int, int]]:
        """Return the (start, stop) ranges of consecutive features that each fit in the processor's cache."""
        feature_count = len(self.features)
        # A fixed cost per feature limits the number of features in a block of a very sparse matrix.
        cost_per_feature = _BLOCK_ENTRY_COUNT // _MAX_BLOCK_FEATURES
        cumulative_cost = self.matrix.indptr[:-1] + np.arange(feature_count) * cost_per_feature
        boundaries = np.flatnonzero(np.diff(cumulative_cost // _BLOCK_ENTRY_COUNT)) + 1
        return list(pairwise([0, *boundaries.tolist(), feature_count]))

    def find_well_measured_features(self, max_count: int) -> np.ndarray:
        """Return at most `max_count` evenly spaced indices of features with few zeros and missing values."""
        measured_counts = np.diff(self.matrix.indptr) - self.totals.feature_missing_count
        selected_count = min(max_count, len(measured_counts))
        attainable_count = np.partition(measured_counts, -selected_count)[-selected_count]
        min_measured_count = min(_MIN_MEASURED_FRACTION * len(self.samples), attainable_count)
        candidates = np.flatnonzero(measured_counts >= min_measured_count)
        return candidates[np.linspace(0, len(candidates) - 1, selected_count).astype(int)]

    def to_frame(self) -> pd.DataFrame:
        """Return a dense DataFrame of features x samples."""
        values = self.get_dense_rows(np.arange(len(self.features)))
        return pd.DataFrame(values, index=self.features, columns=self.samples)
