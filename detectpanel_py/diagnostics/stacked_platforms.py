"""Detection of groups of samples on different scales, as when studies are stacked without normalisation."""

from typing import NamedTuple

import numpy as np

from .._utils.formatting import join_words
from ..errors import Diagnostic
from ..messages import Argument, FunctionName, Message
from .technical_variables import Variable

STACKED_PLATFORMS = "stacked_platforms"
FEATURE_COUNT = 60  # that the caller should provide
_MIN_FEATURE_COUNT = 3
_MAX_PANEL_SIZE = 10
_MIN_LARGE_MATRIX_FEATURES = 0.8 * FEATURE_COUNT
_MIN_SD = 1e-9
_MIN_GROUP_SIZE = 5
_MIN_MEAN_GROUP_SIZE = 8
_MAX_GROUP_COUNT = 50
_MAX_CLUSTER_COUNT = 6  # along one principal component
_MIN_SEPARATION = 6.0  # between adjacent clusters, in SDs. Splitting a uniform distribution gives 3.5.
_MIN_COMPONENT_VARIANCE = 0.2
_MIN_EXPLAINED_VARIANCE = 0.5
_HIGH_EXPLAINED_VARIANCE = 0.75  # where a subtype or the outcome could also explain much
_EXPLAINED_VARIANCE_TOLERANCE = 0.1


class Platforms(NamedTuple):
    """Groups of samples whose scales differ.

    Attributes:
        codes: Each sample's group, from 0; NaN where the column is missing.
        column: The metadata column of the groups, or None if they were found from the values.
        explained_variance: The median proportion of a feature's variance that the groups explain.
    """

    codes: np.ndarray
    column: str | None
    explained_variance: float

    @property
    def is_complete(self) -> bool:
        """Whether every sample has a group."""
        return not np.isnan(self.codes).any()


def find_stacked_platforms(values: np.ndarray, y: np.ndarray, variables: list[Variable]) -> Platforms | None:
    """Return the groups that explain most of the variance of most features, or None.

    Args:
        values: Transformed values of well-measured features x samples.
        y: Each sample's class.
        variables: The technical columns, each of which is tried as a grouping.
    """
    z_scores = _standardise_features(values)
    if len(z_scores) == 0:
        return None
    return _find_platform_column(z_scores, y, variables) or _find_platform_clusters(z_scores, y)


def _find_platform_column(z_scores: np.ndarray, y: np.ndarray, variables: list[Variable]) -> Platforms | None:
    """Return the coarsest variable that explains about the most variance, preferably complete, or None."""
    candidates = []
    for variable in variables:
        has_value = ~np.isnan(variable.values)
        if variable.is_continuous or has_value.sum() < _MIN_MEAN_GROUP_SIZE * (
            np.nanmax(variable.values) + 1
        ):
            continue
        explained = _compute_explained_variance(
            z_scores[:, has_value], variable.values[has_value], y[has_value]
        )
        if explained >= _MIN_EXPLAINED_VARIANCE:
            candidates.append(Platforms(variable.values, variable.name, explained))
    if not candidates:
        return None
    # A batch that is nested in a study explains as much as the study.
    min_explained = (
        max(candidate.explained_variance for candidate in candidates) - _EXPLAINED_VARIANCE_TOLERANCE
    )
    best_candidates = [candidate for candidate in candidates if candidate.explained_variance > min_explained]
    return min(best_candidates, key=lambda candidate: (not candidate.is_complete, np.nanmax(candidate.codes)))


def _find_platform_clusters(z_scores: np.ndarray, y: np.ndarray) -> Platforms | None:
    """Return well-separated clusters of the samples if they explain enough variance, or None."""
    feature_count = len(z_scores)
    if feature_count < _MIN_FEATURE_COUNT:
        return None
    codes = _find_clusters(z_scores, max(_MIN_GROUP_SIZE, len(y) // _MAX_GROUP_COUNT))
    if not codes.any():
        return None
    min_explained = _HIGH_EXPLAINED_VARIANCE if feature_count <= _MAX_PANEL_SIZE else _MIN_EXPLAINED_VARIANCE
    explained = _compute_explained_variance(z_scores, codes, y)
    if explained >= min_explained:
        return Platforms(codes.astype(float), None, explained)
    # Each class may have its own platform. No disease separates most features of a large matrix completely.
    explained = _compute_explained_variance(z_scores, codes, np.zeros_like(y))
    if feature_count >= _MIN_LARGE_MATRIX_FEATURES and explained >= _HIGH_EXPLAINED_VARIANCE:
        return Platforms(codes.astype(float), None, explained)
    return None


def _standardise_features(values: np.ndarray) -> np.ndarray:
    """Return the z scores of the features that vary, with 0 for a missing value."""
    is_observed = np.isfinite(values)
    observed_counts = np.maximum(is_observed.sum(axis=1, keepdims=True), 1)
    values = np.where(is_observed, values, 0)
    centred = (values - values.sum(axis=1, keepdims=True) / observed_counts) * is_observed
    sds = centred.std(axis=1)
    is_varying = sds > _MIN_SD
    return centred[is_varying] / sds[is_varying, None]


def _compute_residual_squares(z_scores: np.ndarray, codes: np.ndarray) -> tuple[np.ndarray, int]:
    """Return each feature's sum of squares around its group means, and the degrees of freedom."""
    order = np.argsort(codes)
    _, group_starts, group_sizes = np.unique(codes[order], return_index=True, return_counts=True)
    group_sums = np.add.reduceat(z_scores[:, order], group_starts, axis=1)
    residual_squares = (z_scores**2).sum(axis=1) - (group_sums**2 / group_sizes).sum(axis=1)
    return residual_squares, len(codes) - len(group_sizes)


def _compute_explained_variance(z_scores: np.ndarray, codes: np.ndarray, y: np.ndarray) -> float:
    """Return the median proportion of the features' within-class variance that the groups explain."""
    total_squares, total_df = _compute_residual_squares(z_scores, y)
    residual_squares, residual_df = _compute_residual_squares(z_scores, codes * (y.max() + 1) + y)
    if residual_df < _MIN_GROUP_SIZE:
        return 0.0
    total_variance = np.maximum(total_squares / total_df, 1e-12)
    return float(np.median(1 - (residual_squares / residual_df) / total_variance))


def _find_best_split(sorted_values: np.ndarray, min_size: int) -> tuple[float, int]:
    """Return the largest between-group sum of squares of a split in two, and the size of its lower part."""
    value_count = len(sorted_values)
    lower_sizes = np.arange(min_size, value_count - min_size + 1)
    if len(lower_sizes) == 0:
        return 0.0, 0
    lower_sums = (sorted_values - sorted_values.mean()).cumsum()[lower_sizes - 1]
    gains = lower_sums**2 * value_count / (lower_sizes * (value_count - lower_sizes))
    return gains.max(), lower_sizes[gains.argmax()]


def _cluster_component(component: np.ndarray, min_size: int) -> np.ndarray | None:
    """Return the codes of the fewest well-separated clusters, by binary segmentation, or None."""
    segments = [np.sort(component)]
    while len(segments) < _MAX_CLUSTER_COUNT:
        splits = [_find_best_split(segment, min_size) for segment in segments]
        segment_index = splits.index(max(splits))
        gain, lower_size = splits[segment_index]
        if gain <= 0:
            break
        segments[segment_index : segment_index + 1] = np.split(segments[segment_index], [lower_size])
        means = np.array([segment.mean() for segment in segments])
        variances = np.array([segment.std(ddof=1) for segment in segments]) ** 2
        # The pooled variance guards against a small segment that is narrow by chance.
        pooled_variance = np.average(variances, weights=[len(segment) for segment in segments])
        adjacent_sds = np.sqrt(np.maximum((variances[1:] + variances[:-1]) / 2, pooled_variance))
        is_boundary = np.diff(means) > _MIN_SEPARATION * adjacent_sds
        if is_boundary.any():
            segment_minima = np.array([segment[0] for segment in segments[1:]])
            return segment_minima[is_boundary].searchsorted(component, "right")
    return None


def _find_clusters(z_scores: np.ndarray, min_size: int) -> np.ndarray:
    """Return cluster codes from 0, by splitting recursively at gaps in the first principal component."""
    codes = np.zeros(z_scores.shape[1], int)
    centred = z_scores - z_scores.mean(axis=1, keepdims=True)
    eigenvalues, eigenvectors = np.linalg.eigh(centred @ centred.T)
    if eigenvalues[-1] <= _MIN_COMPONENT_VARIANCE * eigenvalues.sum():
        return codes
    clusters = _cluster_component(eigenvectors[:, -1] @ centred, min_size)
    if clusters is None:
        return codes
    for cluster in np.unique(clusters):
        cluster_mask = clusters == cluster
        codes[cluster_mask] = codes.max() + 1 + _find_clusters(z_scores[:, cluster_mask], min_size)
    _, consecutive_codes = np.unique(codes, return_inverse=True)
    return consecutive_codes


def _suggest_harmonisation(column: str | None, batch: str | None, study: str | None) -> Message:
    """Return how to declare the platforms, given their `column` and the settings `batch` and `study`."""
    if study is not None:
        return Message(f"Give each platform of that study its own name in column {study!r}.")
    if column is None:
        return Message(
            "Name each sample's study or platform in a column, and pass that column as ",
            Argument("study"),
            ", or join the separate matrices with ",
            FunctionName("combine_studies"),
            ".",
        )
    replacement = Message(" instead of ", Argument("batch")) if column == batch else ""
    return Message(
        "Repeat the discovery with ",
        Argument("study", column),
        replacement,
        ", which maps the levels to one scale.",
    )


def build_platform_warning(
    platforms: Platforms, sample_ids: np.ndarray, *, batch: str | None, study: str | None
) -> Diagnostic:
    """Return the diagnostic. For groups without a column, it lists the samples outside the largest group.

    `batch` and `study` are the discovery's settings.
    """
    if platforms.column is None:
        group_sizes = np.bincount(platforms.codes.astype(int))
        description = f"Groups of {join_words(sorted(group_sizes, reverse=True))} samples"
        listed_ids = sample_ids[platforms.codes != group_sizes.argmax()]
    else:
        description = f"The levels of column {platforms.column!r}"
        listed_ids = sample_ids[:0]
    return Diagnostic(
        STACKED_PLATFORMS,
        "The samples are not on one measurement scale, so the pooled performance and the model's threshold "
        f"apply to no single platform, and the panel is not compared with other markers. {description} "
        f"explain {platforms.explained_variance:.0%} of a typical feature's variance.",
        Message(
            _suggest_harmonisation(platforms.column if platforms.is_complete else None, batch, study),
            " Alternatively, run the discovery on one platform, and validate the panel on the others with ",
            FunctionName("validate_external"),
            " and ",
            Argument("platform", "different"),
            ".",
        ),
        severity="critical",
        values={"column": platforms.column, "explained_variance": platforms.explained_variance},
        sample_ids=listed_ids,
    )
