"""The numeric codes that instruments and pipelines write for "not detected"."""

from dataclasses import dataclass, replace

import numpy as np

from .._kernels import csr
from .._kernels.csr import CSRMatrix
from . import memmap
from .assay import Assay

MAX_CYCLE = 45.0
LOW_CT_CODES = [0.0, -1.0, -9.0]  # In a delta Ct, these are measurements.
# A run ends at a whole cycle, which is then written for every well that did not amplify.
_FINAL_CYCLE_CODES = [40.0, 41.0, 42.0, 43.0, 44.0, 45.0]


@dataclass(frozen=True, eq=False)
class DetectionLimits:
    """The values that mean "not detected", besides NaN.

    Attributes:
        at_most: Values up to this limit are undetected. None means no lower limit.
        above: Values above this limit are undetected. None means no upper limit.
        codes: Single values that are undetected.
    """

    at_most: float | None
    above: float | None
    codes: list[float]

    def is_undetected(self, values: np.ndarray) -> np.ndarray:
        """Return a mask of the `values` that are NaN, beyond a limit, or a code."""
        lower_limit = -np.inf if self.at_most is None else self.at_most
        upper_limit = np.inf if self.above is None else self.above
        is_in_range = (values > lower_limit) & (values <= upper_limit)
        return ~is_in_range | np.isin(values, self.codes)

    def recode(self, assay: Assay) -> Assay:
        """Return the assay with NaN for every undetected value, or with zero if there is no upper limit."""
        if self.above is None and not assay.totals.missing_count.any():
            return assay
        sample_count = len(assay.samples)

        def recode_rows(feature_indices: np.ndarray) -> CSRMatrix:
            chunks = memmap.iterate_row_chunks(feature_indices, sample_count)
            return csr.stack_rows([self._recode_dense(assay.get_dense_rows(chunk)) for _, chunk in chunks])

        matrix = memmap.map_rows(recode_rows, assay.matrix, sample_count, np.arange(len(assay.features)))
        return replace(assay, matrix=matrix)

    def _recode_dense(self, values: np.ndarray) -> CSRMatrix:
        if self.above is None:  # Zeros keep a sparse matrix small.
            return csr.from_dense(np.nan_to_num(values, copy=False))
        return csr.from_dense(np.where(self.is_undetected(values), np.nan, values))


ZERO_INTENSITY_LIMITS = DetectionLimits(at_most=0.0, above=None, codes=[])
RAW_CT_LIMITS = DetectionLimits(at_most=0.0, above=MAX_CYCLE, codes=_FINAL_CYCLE_CODES)
DELTA_CT_LIMITS = DetectionLimits(at_most=-MAX_CYCLE, above=MAX_CYCLE, codes=_FINAL_CYCLE_CODES)
