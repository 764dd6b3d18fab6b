"""Mapping of a platform's feature ids to gene symbols, with a table that the user provides."""

from __future__ import annotations

from collections.abc import Iterable

import numpy as np
import pandas as pd

from .._utils.formatting import format_names
from ..errors import InputError
from ..messages import Argument, InterfaceText, Message, refer_to_type
from ..types import FeatureMap, SingleMatrix
from .assay import Assay
from .identifiers import coerce_ids
from .single_input import require_one_assay
from .source import open_source

MISSING_SYMBOLS = ["", "-", "--", "---", "NA", "N/A", "#N/A", "NAN", "<NA>", "NONE", "NULL"]
_SYMBOL_SEPARATOR_IN_MAPS = r"\s*(?:///|[;,|])\s*"
_SYMBOL_SEPARATOR_IN_IDS = r"\s*///\s*"  # Other punctuation is part of names such as taxa.
_VERSIONED_ID = r"^(ENS[A-Z]*\d+|[NX][MRP]_\d+)\.\d+"
_MAX_BLOCK_FEATURES = 2_000


def normalize_feature_ids(ids: Iterable[object]) -> pd.Index:
    """Return ids in upper case, without surrounding whitespace and an Ensembl or RefSeq version."""
    stripped = coerce_ids(ids).astype(str).str.strip()
    return stripped.str.upper().str.replace(_VERSIONED_ID, r"\1", regex=True)


def coerce_feature_map(feature_map: object, argument: str) -> pd.Series:
    """Return a dict, Series or DataFrame as a Series from feature id to symbol."""
    if isinstance(feature_map, dict | pd.Series):
        return pd.Series(feature_map, dtype=object)
    if not isinstance(feature_map, pd.DataFrame):
        raise InputError(
            Message(Argument(argument), " is of type ", refer_to_type(feature_map), "."),
            Message(
                InterfaceText(
                    python="Give a Series or dict from id to symbol.",
                    r="Give a vector of symbols, named by id.",
                    cli="Give a file with the ids and the symbols.",
                )
            ),
        )
    table = feature_map
    if isinstance(table.index, pd.RangeIndex) and table.shape[1] > 1:
        table = table.set_index(table.columns[0])
    symbol_columns = [name for name in table if table.shape[1] == 1 or "symbol" in str(name).casefold()]
    if len(symbol_columns) != 1:
        raise InputError(
            Message(
                "It is not evident which columns of ",
                Argument(argument),
                f" hold the ids and the symbols: {format_names(feature_map.columns)}.",
            ),
            "Put the ids in the first column, and give one other column a heading with the word 'symbol'.",
        )
    return table[symbol_columns[0]].astype(object)


def map_features_to_symbols(
    features: pd.Index, feature_map: FeatureMap | None, argument: str
) -> pd.DataFrame:
    """Return a row for each pair of a feature and one of its symbols. Without a map, ids are symbols.

    The columns are `position` (the feature's index), `symbol`, and `ambiguous` (whether the feature has
    several symbols). A feature without a symbol has no row.
    """
    feature_keys = pd.DataFrame(
        {"position": np.arange(len(features)), "key": normalize_feature_ids(features)}
    )
    if feature_map is None:
        pairs = feature_keys.assign(symbol=feature_keys["key"])
        separator = _SYMBOL_SEPARATOR_IN_IDS
    else:
        symbols = coerce_feature_map(feature_map, argument)
        entries = pd.DataFrame(
            {"key": normalize_feature_ids(symbols.index), "symbol": normalize_feature_ids(symbols.to_numpy())}
        )
        pairs = feature_keys.merge(entries, on="key")
        separator = _SYMBOL_SEPARATOR_IN_MAPS
        if pairs.empty:
            raise InputError(
                Message(
                    Argument(argument),
                    f" has none of the feature ids. It maps {format_names(symbols.index, 3)}, but the "
                    f"features are {format_names(features, 3)}.",
                ),
                "Give a map from these ids to gene symbols.",
            )
    pairs = pairs.assign(symbol=pairs["symbol"].str.split(separator, regex=True)).explode("symbol")
    pairs = pairs.loc[~pairs["symbol"].isin(MISSING_SYMBOLS), ["position", "symbol"]].drop_duplicates()
    return pairs.assign(ambiguous=pairs["position"].duplicated(keep=False)).reset_index(drop=True)


def select_probes(assay: Assay, pairs: pd.DataFrame) -> pd.Series:
    """Return for each symbol in `pairs`, from `map_features_to_symbols`, its feature of highest variance.

    The Series maps symbols to feature indices. A feature with several symbols is used only for those that
    have no unambiguous feature that varies.
    """
    competing_indices = pairs.loc[pairs["symbol"].duplicated(keep=False), "position"].unique()
    variances = np.zeros(len(assay.features))
    for block in np.array_split(competing_indices, len(competing_indices) // _MAX_BLOCK_FEATURES + 1):
        variances[block] = pd.DataFrame(assay.get_dense_rows(block)).var(axis=1).fillna(0)
    pair_variances = variances[pairs["position"]]
    ranked = pairs.assign(variance=pair_variances, constant=pair_variances == 0).sort_values(
        ["symbol", "constant", "ambiguous", "variance", "position"], ascending=[True, True, True, False, True]
    )
    return ranked.drop_duplicates("symbol").set_index("symbol")["position"]


def collapse_probes(
    expression: SingleMatrix, feature_map: FeatureMap, *, layer: str | None = None
) -> pd.DataFrame:
    """Keep one row for each gene symbol: that of its probe of highest variance.

    Ids match in any letter case and Ensembl version. Probes without a symbol are dropped. A probe that is
    mapped to "A /// B" is used for each of those genes that has no probe of its own.

    Args:
        expression: The probes' values: a DataFrame or an AnnData.
        feature_map: A Series or dict from probe to symbol.
        layer: The AnnData layer to use, instead of `X`.

    Returns:
        A DataFrame of symbols x samples, with the symbols in upper case.

    Examples:
        >>> dp.collapse_probes(expression, {"1635_at": "ABL1", "1636_g_at": "ABL1"}).index.tolist()
        ['ABL1']
    """
    require_one_assay(expression, "collapse_probes")
    mapped_ids = coerce_ids(coerce_feature_map(feature_map, "feature_map").index)
    assay = open_source(expression, layer, features=mapped_ids).load()
    pairs = map_features_to_symbols(assay.features, feature_map, "feature_map")
    if pairs.empty:
        raise InputError(
            Message(Argument("feature_map"), " has an empty symbol for every feature."),
            "Use the column of gene symbols.",
        )
    probe_indices = select_probes(assay, pairs)
    values = assay.get_dense_rows(probe_indices.to_numpy())
    return pd.DataFrame(values, index=probe_indices.index, columns=assay.samples)
