"""The user's matrix before it is loaded: a DataFrame in either orientation, or an AnnData of any storage."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from .._utils.formatting import format_names
from ..config.per_assay import get_assay_value
from ..errors import InputError
from ..messages import CONTAINER_TYPE, Argument, InterfaceText, Message, refer_to_type
from ..types import Layers
from .assay import Assay
from .assay_names import (
    get_named_assays,
    is_mudata,
    label_assay_messages,
    select_assay_features,
    strip_assay_name,
)
from .conversion import convert_to_csr, iterate_blocks
from .identifiers import coerce_ids, match_ids, require_unique
from .stacking import join_assays

MAIN_MATRIX = "X"  # the value of `layer` for an AnnData's .X
RAW_LAYER = "raw"  # the value of `layer` for an AnnData's .raw
PLAIN_MATRIX_KEY = "detectpanel_plain_matrix"  # in `uns`, marks an AnnData that only wraps a sparse matrix
_INSPECTED_VALUE_COUNT = 10_000
_MISSING_IDS_REMEDY = Message(
    InterfaceText(
        python="Use pandas.DataFrame(values, index=features, columns=samples), or read_assay for a file.",
        r="Use a matrix with row names and column names, or read_assay() for a file.",
        cli="Use a table with feature ids and sample ids.",
    )
)


@dataclass(frozen=True, eq=False)
class MatrixSource:
    """A labelled matrix that has not been copied yet. It is never modified.

    Attributes:
        values: The user's DataFrame, an AnnData's matrix, or an `Assay` that joins several.
        features: The feature ids.
        samples: The sample ids.
        samples_in_rows: Whether `values` is samples x features.
        count_layer_hint: As in `Assay`.
    """

    values: Any
    features: pd.Index
    samples: pd.Index
    samples_in_rows: bool
    count_layer_hint: str = ""

    @classmethod
    def from_assay(cls, assay: Assay) -> "MatrixSource":
        return cls(assay, assay.features, assay.samples, samples_in_rows=False)

    @property
    def joined_assays(self) -> dict[str, Assay]:
        """The assays by name, if there are several; otherwise empty."""
        return self.values.by_name if isinstance(self.values, Assay) else {}

    def load(self, features: np.ndarray | None = None, samples: np.ndarray | None = None) -> Assay:
        """Return the assay of the features and samples at these indices. None selects all.

        Raises:
            InputError: If a cell is not a number, or a selected value is infinite.
        """
        if isinstance(self.values, Assay):
            assay = self.values
        else:
            matrix = convert_to_csr(self.values, self.samples_in_rows)
            assay = Assay(matrix, self.features, self.samples, self.count_layer_hint)
        if not (_selects_all(features, len(self.features)) and _selects_all(samples, len(self.samples))):
            assay = assay.take(features, samples)
        _check_no_infinities(assay)
        return assay


def _selects_all(indices: np.ndarray | None, length: int) -> bool:
    return indices is None or np.array_equal(indices, np.arange(length))


def _check_no_infinities(assay: Assay) -> None:
    if np.isinf(assay.totals.minimum).any() or np.isinf(assay.totals.maximum).any():
        entry_index = np.flatnonzero(np.isinf(assay.matrix.data))[0]
        feature = assay.features[np.searchsorted(assay.matrix.indptr, entry_index, side="right") - 1]
        sample = assay.samples[assay.matrix.indices[entry_index]]
        raise InputError(
            f"Feature {feature!r} is infinite in sample {sample!r}. "
            "Infinities often come from the log of zero: add an offset first, or mark them as missing."
        )


def open_source(
    data: Any,
    layer: Layers | None = None,
    *,
    samples: pd.Index | None = None,
    features: pd.Index | None = None,
    samples_in_rows: bool = False,
) -> MatrixSource:
    """Return the labelled matrix of `data`. Raise `InputError` if it is empty or has duplicate ids.

    Args:
        data: A DataFrame, an AnnData, a Series with one sample's values, or several of those by assay name.
            A sample that one of several assays lacks has only missing values in it.
        layer: The AnnData's layer, or each assay's.
        samples: Known sample ids, from which a DataFrame's orientation is detected.
        features: Known feature ids, which are used for that if `samples` is None.
        samples_in_rows: A DataFrame's orientation if no ids are given. Where the given ids are on neither
            axis, it is features x samples.
    """
    named_assays = get_named_assays(data)
    if named_assays is not None:
        return _open_assays(named_assays, layer, samples, features)
    if isinstance(layer, Mapping):
        raise InputError(
            Message(Argument("layer"), " is given for each assay, but there is one unnamed matrix."),
            "Give one layer.",
        )
    if isinstance(data, pd.Series):
        data = data.to_frame(name="sample" if data.name is None else data.name)
    if is_anndata(data):
        source = open_anndata(data, layer)
    elif not isinstance(data, pd.DataFrame):
        raise InputError(
            Message("The matrix is of type ", refer_to_type(data), ", which has no feature and sample ids."),
            _MISSING_IDS_REMEDY,
        )
    elif layer is not None:
        raise InputError(
            Message(Argument("layer", layer), " applies only to ", CONTAINER_TYPE, "."),
            "Omit it.",
        )
    else:
        source = _open_frame(data, samples, features, samples_in_rows)
    if len(source.features) == 0 or len(source.samples) == 0:
        raise InputError(
            f"The matrix is empty: {len(source.features)} features and {len(source.samples)} samples.",
            "Check how it was read or filtered.",
        )
    require_unique(source.features, "feature names")
    require_unique(source.samples, "sample names")
    return source


def _open_assays(
    matrices: dict[str, Any], layer: Layers | None, samples: pd.Index | None, features: pd.Index | None
) -> MatrixSource:
    """Load and join several assays. The arguments are those of `open_source`."""
    assays = {}
    for name, matrix in matrices.items():
        assay_layer = get_assay_value(layer, name)
        feature_ids = None
        if features is not None:
            feature_ids = pd.Index(map(strip_assay_name, select_assay_features(features, name)), dtype=object)
        with label_assay_messages(name):
            if get_named_assays(matrix) is not None:
                raise InputError("It holds several assays itself.", "Give one matrix for each assay.")
            assays[name] = open_source(matrix, assay_layer, samples=samples, features=feature_ids).load()
    return MatrixSource.from_assay(join_assays(assays))


def _open_frame(
    frame: pd.DataFrame, samples: pd.Index | None, features: pd.Index | None, samples_in_rows: bool
) -> MatrixSource:
    row_ids = coerce_ids(frame.index)
    column_ids = coerce_ids(frame.columns)
    if samples is not None:
        samples_in_rows = _find_axis(row_ids, column_ids, samples, "sample ids") == "rows"
    elif features is not None:
        samples_in_rows = _find_axis(row_ids, column_ids, features, "feature ids") == "columns"
    if samples_in_rows:
        return MatrixSource(frame, features=column_ids, samples=row_ids, samples_in_rows=True)
    return MatrixSource(frame, features=row_ids, samples=column_ids, samples_in_rows=False)


def _find_axis(row_ids: pd.Index, column_ids: pd.Index, ids: pd.Index, description: str) -> str | None:
    """Return "rows" or "columns" for the axis that `ids` label, or None if they label neither."""
    ids = ids.unique()
    row_ids = row_ids if row_ids.is_unique else row_ids.unique()
    column_ids = column_ids if column_ids.is_unique else column_ids.unique()
    row_matches = int((row_ids.get_indexer(ids) >= 0).sum())
    column_matches = int((column_ids.get_indexer(ids) >= 0).sum())
    # Inexact matching is slow, so it is used only if exact matching is inconclusive.
    is_minority = 2 * max(row_matches, column_matches) <= len(ids)
    if is_minority and row_matches < len(row_ids) and column_matches < len(column_ids):
        row_matches = int((match_ids(ids, row_ids) >= 0).sum())
        column_matches = int((match_ids(ids, column_ids) >= 0).sum())
    if row_matches == 0 and column_matches == 0:
        return None
    if max(row_matches, column_matches) >= 2 * min(row_matches, column_matches):
        return "rows" if row_matches > column_matches else "columns"
    matches_all_rows = row_matches == len(row_ids)
    matches_all_columns = column_matches == len(column_ids)
    if matches_all_rows and not matches_all_columns and row_matches >= column_matches:
        return "rows"
    if matches_all_columns and not matches_all_rows and column_matches >= row_matches:
        return "columns"
    raise InputError(
        f"The orientation of the matrix is ambiguous: {row_matches} of its row labels and {column_matches} "
        f"of its column labels are {description}.",
        Message("Give samples and features different ids, or pass ", CONTAINER_TYPE, "."),
    )


def is_anndata(data: object) -> bool:
    """Return whether `data` has an AnnData's interface, without importing anndata."""
    return hasattr(data, "obs_names") and hasattr(data, "layers") and not is_mudata(data)


def get_obs(data: Any) -> pd.DataFrame:
    """Return an AnnData's `obs` as a DataFrame, also if it was read lazily."""
    return data.obs if isinstance(data.obs, pd.DataFrame) else data.obs.to_memory()


def list_layers(data: Any) -> list[str] | None:
    """Return the values that `layer` may take for an AnnData, or None if it only wraps a plain matrix."""
    if PLAIN_MATRIX_KEY in data.uns:
        return None
    names = [name for name in data.layers if name is not None]
    return names if data.raw is None else [*names, RAW_LAYER]


def open_anndata(data: Any, layer: str | None) -> MatrixSource:
    """Return the source for `layer`. A layer named "X" or "raw" takes precedence over `.X` or `.raw`."""
    matrices = {name: data.layers[name] for name in data.layers if name is not None}
    if layer == MAIN_MATRIX and layer not in matrices:
        layer = None
    raw = None if RAW_LAYER in matrices else data.raw
    if raw is not None:
        # Unless it is requested, `.raw` is only inspected, and that of a backed view would be loaded whole.
        is_inspected_view = layer != RAW_LAYER and getattr(data, "is_view", False)
        matrices[RAW_LAYER] = _get_x(data._adata_ref if is_inspected_view else data, raw=True)
    layer_names = format_names(matrices) or "none"
    if layer is not None and layer not in matrices:
        raise InputError(f"The data have no layer {layer!r}. Their layers are: {layer_names}.")
    values = _get_x(data) if layer is None else matrices[layer]
    if values is None:
        raise InputError(
            "The data have no main matrix (X).",
            Message("Pass one of their layers as ", Argument("layer"), f": {layer_names}."),
        )
    if np.dtype(values.dtype).kind not in "biuf":
        raise InputError(f"The matrix holds values of type {values.dtype}.", "Convert them to real numbers.")
    features = raw.var_names if layer == RAW_LAYER and raw is not None else data.var_names
    return MatrixSource(
        values,
        features=coerce_ids(features),
        samples=coerce_ids(data.obs_names),
        samples_in_rows=True,
        count_layer_hint=_build_count_layer_hint(values, matrices),
    )


def _get_x(data: Any, raw: bool = False) -> Any:
    """Return an AnnData's `.X`, or its `.raw.X`."""
    try:
        return data.raw.X if raw else data.X
    except AttributeError:  # With SciPy 1.17, anndata 0.12.6 cannot take a view of a sparse file.
        if not (data.isbacked and data.is_view):
            raise
        rows = _get_x(data._adata_ref, raw).to_memory()[data._oidx]
        return rows if raw else rows[:, data._vidx]


def _looks_like_counts(matrix: Any) -> bool:
    """Return whether the first stored values of `matrix` are non-negative integers, and not only 0 and 1."""
    if hasattr(matrix, "nnz"):
        values = matrix.data[:_INSPECTED_VALUE_COUNT]
    else:
        values = next(iterate_blocks(matrix, _INSPECTED_VALUE_COUNT)).matrix.data
    return len(values) > 0 and bool(values.min() >= 0 and values.max() > 1 and not (values % 1).any())


def _build_count_layer_hint(values: Any, matrices: dict[str, Any]) -> str:
    """Return a sentence that names the first of `matrices` with counts, or "" if `values` are counts."""
    candidates = {
        name: matrix
        for name, matrix in matrices.items()
        if np.dtype(matrix.dtype).kind in "iuf" and 0 not in matrix.shape
    }
    if not candidates or 0 in values.shape or _looks_like_counts(values):
        return ""
    for name, matrix in candidates.items():
        if _looks_like_counts(matrix):
            return Message(
                f"The layer {name!r} holds counts: pass ", Argument("layer", name), " to use them. "
            )
    return ""
