"""The tables of a discovery that have rows for each assay on its own scale: quality and filter counts."""

from collections.abc import Mapping

import pandas as pd

from ..data.assay_labels import UNNAMED_ASSAY
from ..data.quality import NO_VALUES_REASON, build_quality_table
from ..selection.context import SelectionContext
from ..selection.screening import ScreeningResult
from .frames import build_typed_table
from .outer_fold import OuterFoldResult


def get_assay_contexts(context: SelectionContext) -> dict[str, SelectionContext]:
    """Return the context of each assay alone, by name. A single matrix has one, `UNNAMED_ASSAY`."""
    return context.assay_contexts or {UNNAMED_ASSAY: context}


def get_pass_counts(screening: ScreeningResult, assay_name: str) -> dict[str, int]:
    """Return how many features of one assay passed each filter."""
    return screening.assay_pass_counts[assay_name] if assay_name else screening.pass_counts


def select_assay_rows(table: pd.DataFrame, assay_name: str) -> pd.DataFrame:
    """Return one assay's rows of a quality or filter table, as a single matrix would give them."""
    if not assay_name:
        return table
    return table[table["assay"] == assay_name].drop(columns="assay").reset_index(drop=True)


def sum_assay_totals(quality: pd.DataFrame) -> pd.DataFrame:
    """Return each sample's `depth` and `detected`, summed over any assays. The sums identify the data."""
    if "assay" not in quality:
        return quality
    # Sorting the assays makes the rounding of the sums independent of their order.
    totals = quality.sort_values("assay", kind="stable").groupby("sample", sort=False)
    return totals[["depth", "detected"]].sum().reset_index()


def _stack_tables(tables: Mapping[str, pd.DataFrame]) -> pd.DataFrame:
    """Return the rows of each assay in turn, with a last column `assay` if the assays have names."""
    if UNNAMED_ASSAY in tables:
        return tables[UNNAMED_ASSAY]
    named_tables = [table.assign(assay=name).astype({"assay": object}) for name, table in tables.items()]
    return pd.concat(named_tables, ignore_index=True)


def build_sample_quality_table(context: SelectionContext) -> pd.DataFrame:
    """Return, for each assay, the quality of the analysed samples and then of those dropped as empty."""
    dropped = context.cohort.dropped_samples.to_numpy()  # columns: sample id, reason
    empty_sample_ids = dropped[dropped[:, 1] == NO_VALUES_REASON, 0].tolist()
    tables = {}
    for name, assay_context in get_assay_contexts(context).items():
        cohort = assay_context.cohort
        settings = assay_context.settings.assay
        tables[name] = build_quality_table(
            cohort.assay, settings.transform_method, settings.missing_is_low, empty_sample_ids, cohort.studies
        )
    return _stack_tables(tables)


def build_filter_count_table(context: SelectionContext, fold_results: list[OuterFoldResult]) -> pd.DataFrame:
    """Return, for each assay and each screened fold, the number of features that passed each filter."""
    screenings = [
        (result.split.split_id, result.screening) for result in fold_results if result.screening is not None
    ]
    _, first_screening = screenings[0]
    dtypes = {"split_id": object} | dict.fromkeys(first_screening.pass_counts, int)
    tables = {}
    for name in get_assay_contexts(context):
        rows = [(split_id, *get_pass_counts(screening, name).values()) for split_id, screening in screenings]
        tables[name] = build_typed_table(rows, dtypes)
    return _stack_tables(tables)
