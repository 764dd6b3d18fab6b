"""AnnData objects from R's sparse matrices and Bioconductor's containers.

The parameters are the elements of the lists that conversion.R and containers.R build.
"""

import warnings
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from .._utils.formatting import format_names
from ..data.provenance import STUDY_SOURCES_KEY
from ..data.source import PLAIN_MATRIX_KEY
from ..errors import Diagnostic, InputError, warn
from ..messages import Argument, Message


@dataclass(frozen=True)
class MultiAssayExperiment:
    """R's container with the interface of a MuData, so that R users do not need mudata.

    Attributes:
        mod: Each experiment by name, with the primary ids as its sample ids.
        obs: The sample sheet.
    """

    mod: dict[str, Any]
    obs: pd.DataFrame


def _build_anndata(**kwargs: Any) -> Any:
    from anndata import AnnData

    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # The cohort's own check reports duplicate names.
        return AnnData(**kwargs)


def _build_empty_annotation(names: Any, length: int) -> pd.DataFrame:
    """Return a table without columns, indexed by `names` or else by "1", "2" and so on."""
    if names is None:
        names = (np.arange(length) + 1).astype(str)
    return pd.DataFrame(index=names)


def build_sparse_anndata(
    data: np.ndarray,
    indices: np.ndarray,
    indptr: np.ndarray,
    shape: np.ndarray,
    feature_ids: np.ndarray | None,
    sample_ids: np.ndarray | None,
) -> Any:
    """Return an AnnData of a features x samples CSC matrix, which is a samples x features CSR matrix."""
    from scipy.sparse import csr_matrix

    feature_count, sample_count = shape
    return _build_anndata(
        X=csr_matrix((data, indices, indptr), shape=(sample_count, feature_count)),
        obs=_build_empty_annotation(sample_ids, sample_count),
        var=_build_empty_annotation(feature_ids, feature_count),
        uns={PLAIN_MATRIX_KEY: True},
    )


def _warn_of_unused_factors(description: str) -> None:
    warn(
        Diagnostic(
            "size_factors_unused",
            f"The {description} are not used: they depend on the other samples, so a new patient has none. "
            "The raw counts are used.",
            Message("For a panel that allows for composition, set ", Argument("reference_features"), "."),
            severity="note",
        )
    )


def _require_matching_samples(samples: pd.DataFrame, sample_ids: pd.Index) -> None:
    is_reordered = samples.index.isin(sample_ids).any() and not samples.index.equals(sample_ids)
    if len(samples) != len(sample_ids) or is_reordered:
        raise InputError(
            "The rows of this object's sample sheet are not the columns of its matrix.",
            Message("Fix the object, or pass the matrix and ", Argument("metadata"), " separately."),
        )


def _get_sample_rows(values: Any) -> Any:
    """Return an assay's values as samples x features."""
    return values.to_numpy().T if isinstance(values, pd.DataFrame) else values.X


def _build_study_uns(study_records: dict[str, Any] | None) -> dict[str, Any]:
    if study_records is None:
        return {}
    return study_records | {STUDY_SOURCES_KEY: str(study_records[STUDY_SOURCES_KEY][0])}


def build_experiment_anndata(
    values: Any,
    samples: pd.DataFrame,
    features: pd.DataFrame | None,
    layer: np.ndarray | None,
    other_layers: dict[str, Any],
    unused_factors: np.ndarray | None,
    study_records: dict[str, Any] | None,
) -> Any:
    """Return an AnnData of one assay of a Bioconductor container.

    Args:
        values: The assay: a features x samples DataFrame, or an AnnData if it is sparse.
        samples: The sample annotation.
        features: The feature annotation, if there is any.
        layer: The assay's name, if the caller chose one.
        other_layers: Further assays by name, in the form of `values`.
        unused_factors: The description of the normalisation factors that the container carries, if any.
        study_records: What `combine_studies` recorded of its studies, if the container is its result.
    """
    if unused_factors is not None:
        _warn_of_unused_factors(unused_factors[0])
    if isinstance(values, pd.DataFrame):
        feature_ids = values.index.astype(str)
        sample_ids = values.columns.astype(str)
    else:
        feature_ids = values.var_names.astype(str)
        sample_ids = values.obs_names.astype(str)
    _require_matching_samples(samples, sample_ids)
    if features is not None and len(features) == len(feature_ids):
        feature_table = features.set_axis(feature_ids)
    else:
        feature_table = pd.DataFrame(index=feature_ids)
    layers = dict(other_layers)
    if layer is not None:
        layers[layer[0]] = values
    return _build_anndata(
        X=_get_sample_rows(values) if layer is None else None,
        layers={name: _get_sample_rows(assay) for name, assay in layers.items()},
        obs=samples.set_axis(sample_ids),
        var=feature_table,
        uns=_build_study_uns(study_records),
    )


def _require_no_replicates(assay_name: str, primary_ids: pd.Index) -> None:
    if primary_ids.has_duplicates:
        raise InputError(
            f"Assay {assay_name!r} of the MultiAssayExperiment has several columns for "
            f"{format_names(primary_ids[primary_ids.duplicated()].unique())}, so it is unknown which "
            "columns of the assays are the same sample.",
            "Average technical replicates with MultiAssayExperiment::mergeReplicates(). If the columns are "
            "different samples, such as tumour and normal tissue, give each its own row of colData.",
        )


def build_multi_assay(
    experiments: dict[str, Any], primary_ids: dict[str, np.ndarray], samples: pd.DataFrame
) -> MultiAssayExperiment:
    """Return a MultiAssayExperiment with each experiment's columns renamed as its sampleMap says.

    Args:
        experiments: Each experiment by name: a features x samples DataFrame, or an AnnData.
        primary_ids: For each experiment, the row name in `samples` of each of its columns.
        samples: The colData. It replaces the experiments' own sample annotation.
    """
    assays = {}
    for name, experiment in dict(experiments).items():
        sample_ids = pd.Index(primary_ids[name])
        _require_no_replicates(name, sample_ids)
        if isinstance(experiment, pd.DataFrame):
            experiment.columns = sample_ids
        else:
            experiment.obs = pd.DataFrame(index=sample_ids)
        assays[name] = experiment
    return MultiAssayExperiment(assays, samples)
