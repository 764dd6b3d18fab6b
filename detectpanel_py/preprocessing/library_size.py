"""Counts per million (CPM), with library sizes summed over the training features."""

from collections.abc import Collection
from dataclasses import dataclass, field
from typing import Self

import numpy as np

from .._utils.formatting import format_names, pluralize
from ..config.settings import Settings
from ..data.assay import Assay
from ..errors import Diagnostic, InputError, ScaleError, warn
from ..messages import Argument, Message
from ..scoring.expression import QualityLimit
from ..scoring.nodes import Expression, LibraryTotal, PerMillion
from .levels import TOO_FEW_READS, compute_blank_limit
from .samples import Samples
from .step import DerivedFields, ExpressionContext, Inputs, SampleStep

_MAX_LOST_FRACTION = 0.01  # of the training reads
_REMEDY = Message(
    "Give all the training features, or train with ",
    Argument("reference_features"),
    ", which needs no library size.",
)


def _sum_missing_fractions(assay: Assay, read_fractions: np.ndarray) -> np.ndarray:
    """Return for each sample the sum of `read_fractions` over the features that are NaN in it."""
    entry_indices = np.flatnonzero(np.isnan(assay.matrix.data))
    feature_indices = np.searchsorted(assay.matrix.indptr, entry_indices, side="right") - 1
    sample_indices = assay.matrix.indices[entry_indices]
    return np.bincount(sample_indices, read_fractions[feature_indices], len(assay.samples))


@dataclass(frozen=True, eq=False)
class LibrarySize(SampleStep):
    """Divides each count by its sample's library size in millions. Only `lock` sets the fields.

    Attributes:
        shares: Each training feature's fraction of the training reads.
        incomplete_features: The features that had missing values in training.
        largest_gap: The largest sum of `shares` that a training sample was missing.
        least_reads: The library size below which a sample is a blank.
    """

    name = "library_size"
    is_stateful = False

    shares: np.ndarray | None = None
    incomplete_features: list[str] = field(default_factory=list)
    largest_gap: float = 0.0
    least_reads: float = 0.0

    @classmethod
    def is_enabled(cls, settings: Settings) -> bool:
        return settings.assay.transform_method == "log2_cpm" and not settings.assay.reference_features

    @classmethod
    def fit(cls, inputs: Inputs, training: Samples, settings: Settings) -> Self:
        return cls()

    def lock(self, training: Samples, markers: list[str]) -> Self:
        assay = training.assay
        read_fractions = assay.totals.feature_sum / assay.totals.feature_sum.sum()
        incomplete_features = assay.features[assay.totals.feature_missing_count > 0].tolist()
        largest_gap = 0.0
        if incomplete_features:
            largest_gap = float(_sum_missing_fractions(assay, read_fractions).max())
        min_reads = compute_blank_limit(training.library_sizes)
        return type(self)(read_fractions, incomplete_features, largest_gap, min_reads)

    def compute_sample_factors(self, samples: Samples) -> np.ndarray:
        library_sizes = samples.library_sizes
        if samples.present is not None:
            kept_fractions = 1 - self._compute_lost_fractions(samples)
            library_sizes = library_sizes / np.where(kept_fractions > 0, kept_fractions, np.nan)
        return np.where(library_sizes > 0, library_sizes, np.nan) / 1e6

    def transform_values(self, values: np.ndarray, sample_factors: np.ndarray) -> np.ndarray:
        return values / sample_factors

    def build_factor_expression(self, context: ExpressionContext) -> Expression:
        # The step's factor is in millions; `PerMillion` takes the total itself.
        incomplete_features = set(self.incomplete_features)
        is_corrected = np.array([name not in incomplete_features for name in context.training_features])
        missing_fractions = self._read_fractions * (is_corrected & (not context.missing_is_zero))
        return LibraryTotal(context.training_features, tuple(missing_fractions.tolist()), context.assay_name)

    def transform_expression(self, value: Expression, sample_factor: Expression) -> Expression:
        return PerMillion(value, sample_factor)

    def build_quality_limits(self, context: ExpressionContext) -> list[QualityLimit]:
        return [QualityLimit(TOO_FEW_READS, self.build_factor_expression(context), self.least_reads)]

    def describe(self) -> str:
        return (
            "Counts were scaled to counts per million, with library sizes summed over all the features "
            "analysed."
        )

    def get_model_fields(self, input_names: list[str]) -> DerivedFields:
        return {
            "library_shares": self.shares,
            "incomplete_features": self.incomplete_features,
            "largest_gap": self.largest_gap,
        }

    def list_required_features(self, training_features: Collection[str]) -> Collection[str]:
        return training_features

    def find_faults(self, samples: Samples, markers: list[str]) -> dict[str, np.ndarray]:
        self._check_absent_features(samples, markers)
        # Proportions and CPM do not show how many reads there were.
        has_integer_counts = samples.assay.totals.fractional_count == 0
        has_few_reads = (samples.library_sizes < self.least_reads) & has_integer_counts
        is_blank = (samples.library_sizes <= 0) | has_few_reads
        if samples.assay.totals.missing_count.any():
            self._check_missing_values(samples, markers, is_blank)
        self._warn_of_lost_reads(samples, is_blank)
        return {TOO_FEW_READS: is_blank}

    @property
    def _read_fractions(self) -> np.ndarray:
        assert self.shares is not None  # Only a locked step is applied to new data.
        return self.shares

    def _get_presence_mask(self, samples: Samples) -> np.ndarray:
        """Return for each training feature whether the new data have it."""
        if samples.present is None:
            return np.ones(len(self._read_fractions), bool)
        return samples.present.to_numpy()

    def _compute_lost_fractions(self, samples: Samples) -> np.ndarray:
        """Return for each sample the fraction of the training reads in the features that it lacks.

        A missing value does not count if its feature also had missing values in training.
        """
        assay = samples.assay
        is_present = self._get_presence_mask(samples)
        lost_fractions = np.full(len(samples), self._read_fractions[~is_present].sum())
        if assay.totals.missing_count.any():
            is_complete = ~assay.features.isin(self.incomplete_features)
            lost_fractions += _sum_missing_fractions(assay, self._read_fractions[is_present] * is_complete)
        return lost_fractions

    def _check_absent_features(self, samples: Samples, markers: list[str]) -> None:
        """Raise `ScaleError` if the features that the new data lack held too many of the training reads."""
        read_fractions = self._read_fractions
        is_present = self._get_presence_mask(samples)
        if samples.present is None or is_present.all():
            return
        if is_present.sum() == len(markers):
            raise ScaleError(
                "The new data hold only the panel's rows, but the model takes CPM library sizes over all its "
                f"{len(read_fractions):,} training features.",
                Message("Give the whole table, or train with ", Argument("reference_features"), "."),
            )
        lost_fraction = read_fractions[~is_present].sum()
        if lost_fraction > _MAX_LOST_FRACTION:
            absent_features = samples.present.index[~is_present][np.argsort(-read_fractions[~is_present])]
            raise ScaleError(
                f"The model takes CPM library sizes over its {len(read_fractions):,} training features. The "
                f"new data lack {len(absent_features):,} of them, which held {lost_fraction:.1%} of the "
                f"training reads (the limit is {_MAX_LOST_FRACTION:.0%}), such as "
                f"{format_names(absent_features, 3)}.",
                _REMEDY,
            )

    def _check_missing_values(self, samples: Samples, markers: list[str], is_blank: np.ndarray) -> None:
        """Raise `InputError` if a sample other than a blank lacks too many reads outside the panel."""
        assay = samples.assay
        is_present = self._get_presence_mask(samples)
        is_incomplete = assay.features.isin(self.incomplete_features)
        non_marker_fractions = self._read_fractions[is_present] * ~assay.features.isin(markers)
        # Incomplete features are left out of the library, as they were in training. They count as lost only
        # beyond twice the largest gap of a training sample.
        gaps = _sum_missing_fractions(assay, non_marker_fractions * is_incomplete)
        lost_fractions = (
            self._read_fractions[~is_present].sum()
            + np.maximum(gaps - 2 * self.largest_gap, 0)
            + _sum_missing_fractions(assay, non_marker_fractions * ~is_incomplete)
        )
        is_refused = (lost_fractions > _MAX_LOST_FRACTION) & ~is_blank
        if is_refused.any():
            raise InputError(
                f"In {format_names(assay.samples[is_refused])}, the missing features held over "
                f"{_MAX_LOST_FRACTION:.0%} of the training reads, so CPM cannot be computed.",
                _REMEDY,
            )

    def _warn_of_lost_reads(self, samples: Samples, is_blank: np.ndarray) -> None:
        absent_count = (~self._get_presence_mask(samples)).sum()
        max_lost_fraction = self._compute_lost_fractions(samples)[~is_blank].max(initial=0)
        if max_lost_fraction or absent_count:
            warn(
                Diagnostic(
                    "library_features_missing",
                    "The new data lack values for some training features, which held up to "
                    f"{max_lost_fraction:.3%} of the training reads ({pluralize(absent_count, 'feature')} "
                    "absent altogether). The library sizes were corrected for them.",
                    severity="note",
                )
            )
