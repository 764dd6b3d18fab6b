"""Samples that lie far from the rest in principal components."""

from __future__ import annotations

from numbers import Real

import numpy as np
import pandas as pd

from ...data.alignment import open_source_with_vector
from ...data.single_input import require_one_scale
from ...data.source import open_source
from ...errors import InputError
from ...messages import Argument, Message
from ...types import Column, SingleMatrix, Vector

_MAD_TO_SD = 1.4826
_MIN_RELATIVE_VARIANCE = 1e-12  # A component with less, relative to the first, is rounding error.


def flag_pca_outliers(
    expression: SingleMatrix,
    group: Vector | Column | None = None,
    n_components: int = 5,
    threshold: float | None = None,
    *,
    layer: str | None = None,
) -> pd.DataFrame:
    """Return each sample's robust distance in the leading principal components, farthest first.

    No sample is removed. Features that are constant or have missing values are not used.

    Args:
        expression: Transformed values: a DataFrame of features x samples, or an AnnData.
        group: A label for each sample. With an AnnData, it may name a column of `obs`.
        n_components: The maximum number of components.
        threshold: Samples beyond this distance are flagged. By default no sample is flagged.
        layer: The AnnData layer to use, instead of `X`.

    Returns:
        A DataFrame with `sample`, `robust_pca_distance`, `flagged` and the components.
        `attrs["percent_variance"]` has each component's percentage of the variance.

    Examples:
        >>> dp.flag_pca_outliers(expression, n_components=2, threshold=4).columns.tolist()
        ['sample', 'robust_pca_distance', 'flagged', 'PC1', 'PC2']
    """
    require_one_scale(expression, "flag_pca_outliers")
    if threshold is not None and not (isinstance(threshold, Real) and 0 < float(threshold) < np.inf):
        raise InputError(
            Message(Argument("threshold"), f" is {threshold!r}."),
            "Use a positive number, or leave it out to flag no sample.",
        )
    if not (isinstance(n_components, Real) and 1 <= float(n_components) < np.inf):
        raise InputError(Message(Argument("n_components"), f" is {n_components!r}."), "Use 1 or more.")
    if group is None:
        source = open_source(expression, layer)
    else:
        source, group = open_source_with_vector(expression, group, "group", layer)
    values = _standardise_varying_features(source.load().to_frame().to_numpy())
    scores, percent_variance = _compute_principal_components(values, int(n_components))
    distance = _compute_robust_distance(scores)
    columns = {
        "sample": source.samples,
        "robust_pca_distance": distance,
        "flagged": distance > (threshold or np.inf),
    }
    if group is not None:
        columns["group"] = group.array
    for number, component_scores in enumerate(scores.T, start=1):
        columns[f"PC{number}"] = component_scores
    table = pd.DataFrame(columns)
    table = table.sort_values("robust_pca_distance", ascending=False, kind="stable", ignore_index=True)
    table.attrs["percent_variance"] = percent_variance.tolist()
    return table


def _standardise_varying_features(values: np.ndarray) -> np.ndarray:
    """Return z-scores of the rows (features) that vary and have no missing value."""
    values = values[np.ptp(values, axis=1) > 0]
    if len(values) < 2:
        raise InputError(
            "PCA needs at least two features that vary and have no missing value.",
            "Impute the missing values, or add features.",
        )
    return (values - values.mean(axis=1, keepdims=True)) / values.std(axis=1, ddof=1, keepdims=True)


def _compute_principal_components(values: np.ndarray, max_count: int) -> tuple[np.ndarray, np.ndarray]:
    """Return the scores (samples x components) and the percentages of variance of features x samples."""
    feature_count, sample_count = values.shape
    component_count = min(max_count, feature_count, sample_count - 1)
    # The smaller of the two Gram matrices has the same leading components, at a fraction of an SVD's cost.
    has_fewer_samples = feature_count >= sample_count
    gram_matrix = values.T @ values if has_fewer_samples else values @ values.T
    eigenvalues, eigenvectors = np.linalg.eigh(gram_matrix)
    leading_values = eigenvalues[::-1][:component_count].clip(0)
    leading_vectors = eigenvectors[:, ::-1][:, :component_count]
    scores = leading_vectors * np.sqrt(leading_values) if has_fewer_samples else values.T @ leading_vectors
    # The sign of a component is arbitrary, so its most extreme score is made positive.
    scores *= np.where(scores.max(axis=0) < -scores.min(axis=0), -1, 1)
    scores[:, leading_values < _MIN_RELATIVE_VARIANCE * leading_values[0]] = 0
    return scores, 100 * leading_values / eigenvalues.sum()


def _compute_robust_distance(scores: np.ndarray) -> np.ndarray:
    """Return each sample's Euclidean distance from the median, with each component scaled by its MAD."""
    deviations = scores - np.median(scores, axis=0)
    robust_sd = _MAD_TO_SD * np.median(np.abs(deviations), axis=0)
    return np.linalg.norm(deviations / np.where(robust_sd > 0, robust_sd, 1), axis=1)
