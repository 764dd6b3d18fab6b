"""The sample sheet that a MuData or several AnnData hold."""

from typing import Any

import pandas as pd

from .assay_names import get_named_assays, is_mudata, qualify_feature
from .source import get_obs, is_anndata


def _merge_columns(columns: list[pd.Series]) -> pd.Series | None:
    """Return each sample's value in any of `columns`, or None if two of them disagree on a sample."""
    merged, *others = columns
    for column in others:
        values = column.astype(object)
        if (merged.notna() & values.notna() & (merged.astype(object) != values)).any():
            return None
        if merged.hasnans:
            merged = merged.astype(object).where(merged.notna(), values)
    return merged


def join_assay_obs(data: Any) -> pd.DataFrame | None:
    """Return the columns of every `obs` in `data`, or None if it has none.

    A MuData's own columns take precedence. A column on which the assays disagree, as their batches may, is
    kept for each assay as `assay:column`.
    """
    assays = get_named_assays(data) or {}
    tables = {name: get_obs(matrix) for name, matrix in assays.items() if is_anndata(matrix)}
    shared_tables = [get_obs(data)] if is_mudata(data) else []
    indexes = [table.index for table in (*shared_tables, *tables.values())]
    if not indexes:
        return None
    samples = indexes[0].append(indexes[1:]).unique()

    columns = {name: values.reindex(samples) for table in shared_tables for name, values in table.items()}
    for name in dict.fromkeys(name for table in tables.values() for name in table if name not in columns):
        by_assay = {assay: table[name].reindex(samples) for assay, table in tables.items() if name in table}
        merged = _merge_columns(list(by_assay.values()))
        if merged is None:
            columns |= {qualify_feature(assay, name): values for assay, values in by_assay.items()}
        else:
            columns[name] = merged
    return pd.DataFrame(columns, samples)
