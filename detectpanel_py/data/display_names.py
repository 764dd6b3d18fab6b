"""Display names of features, such as gene symbols. The ids remain the keys everywhere."""

from collections.abc import Iterable, Mapping
from typing import Any

import pandas as pd

from .._utils.formatting import format_names
from .._utils.names import format_label
from ..errors import InputError
from ..messages import Argument, Message
from ..types import FeatureMap
from .assay_names import get_named_assays, qualify_feature
from .identifiers import coerce_ids
from .mapping import MISSING_SYMBOLS, coerce_feature_map, normalize_feature_ids
from .source import is_anndata

PANEL_SEPARATOR = " + "


def resolve_display_names(
    marker_names: FeatureMap | str | None, data: Any, features: pd.Index
) -> dict[str, str]:
    """Return the display name of each of `features` that has one other than its id.

    Args:
        marker_names: A map from id to name, or the name of a column in an AnnData's `var`.
        data: The user's matrix.
        features: The feature ids.
    """
    if marker_names is None:
        return {}
    assays = get_named_assays(data)
    if assays is not None:
        marker_names = _qualify_names(marker_names, assays)
    if isinstance(marker_names, str):
        marker_names = _read_var_column(data, marker_names)
    names = coerce_feature_map(marker_names, "marker_names")
    name_by_key = dict(zip(normalize_feature_ids(names.index), names, strict=True))
    name_by_feature = {
        feature: format_label(name_by_key[key]).strip()
        for feature, key in zip(features, normalize_feature_ids(features), strict=True)
        if key in name_by_key
    }
    if name_by_key and not name_by_feature:
        raise InputError(
            Message(
                Argument("marker_names"),
                f" has none of the feature ids. It names {format_names(names.index, 3)}, but the features "
                f"are {format_names(features, 3)}.",
            ),
            "Give a name for each of the features' ids.",
        )
    return {
        feature: name
        for feature, name in name_by_feature.items()
        if name.upper() not in MISSING_SYMBOLS and name != feature
    }


def _qualify_names(marker_names: FeatureMap | str, assays: dict[str, Any]) -> pd.Series:
    """Return the names by `assay:feature`. A map may also have ids that name no assay."""
    if isinstance(marker_names, str):
        annotated = {
            name: matrix
            for name, matrix in assays.items()
            if is_anndata(matrix) and marker_names in matrix.var
        }
        # If no assay has the column, reading it raises the error that lists the columns.
        names_by_assay = {
            name: _read_var_column(matrix, marker_names) for name, matrix in (annotated or assays).items()
        }
        qualified = []
    else:
        names = coerce_feature_map(marker_names, "marker_names")
        names_by_assay = dict.fromkeys(assays, names)
        qualified = [names]
    for assay_name, names in names_by_assay.items():
        qualified.append(
            names.set_axis([qualify_feature(assay_name, key) for key in coerce_ids(names.index)])
        )
    return pd.concat(qualified)


def _read_var_column(data: Any, name: str) -> pd.Series:
    columns = list(data.var.columns) if is_anndata(data) else []
    if name not in columns:
        raise InputError(
            Message(Argument("marker_names", name), " is not a column of the features' annotation."),
            f"Use one of {format_names(columns)}." if columns else "Give a map from the ids to their names.",
        )
    return pd.Series(list(data.var[name]), index=coerce_ids(data.var_names))


def select_display_names(features: Iterable[str], names: Mapping[str, str]) -> dict[str, str]:
    """Return the entries of `names` for `features`."""
    return {feature: names[feature] for feature in features if feature in names}


def format_feature_label(feature: str, names: Mapping[str, str]) -> str:
    """Return "name (id)", because two probes may share a name, or the id if it has no name."""
    return f"{names[feature]} ({feature})" if feature in names else feature


def format_panel_label(panel: str, names: Mapping[str, str]) -> str:
    """Return a panel such as "id1 + id2" with display names. An id that contains " + " is left unchanged."""
    labels = [format_feature_label(feature, names) for feature in panel.split(PANEL_SEPARATOR)]
    return PANEL_SEPARATOR.join(labels)
