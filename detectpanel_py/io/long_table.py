"""Reading a long table, such as Olink's NPX file or a qPCR export.

The functions here pass on `wells`, a DataFrame with the columns `sample`, `feature` and `value`. Its index
is that of the row in the table.
"""

import numpy as np
import pandas as pd

from ..data import headings
from ..data.detection import DELTA_CT_LIMITS, RAW_CT_LIMITS
from ..data.headings import NamePattern
from ..data.provenance import attach_preset
from ..errors import Diagnostic, InputError, warn
from ..messages import Argument, Message
from .limits import check_size_limit
from .long_layout import (
    DELTA_CT_HEADING,
    QUANTIFIED_VALUE_HEADING,
    RAW_CT_HEADING,
    WELL_HEADING,
    LongTable,
    find_value_column,
)
from .numbers import parse_numbers
from .options import ReadOptions
from .short_rows import check_short_rows
from .table import Table
from .wells import (
    drop_control_wells,
    mask_unamplified_wells,
    warn_discordant_replicates,
    warn_flagged_assays,
    warn_flagged_samples,
)

_CT_LIMITS_BY_PRESET = {"raw_ct": RAW_CT_LIMITS, "delta_ct": DELTA_CT_LIMITS}
_ASSAY_ID_PATTERNS = (NamePattern("olinkid"), NamePattern("(assay)?assayid"), NamePattern("panel"))
_DYE = NamePattern("fluor|reporter|dye")
# Amounts have no numeric code for "not detected", so their replicate wells can be averaged.
_AMOUNT = NamePattern(".*(conc|signal|mfi).*")
_CONCENTRATION = NamePattern("(calc(ulated)?)?conc(entration)?(mean|[pnuµμm]?g[mdµμu]?l|copies.*)?")
_KEY_COLUMNS = ["feature", "sample"]


def read_long_table(long_table: LongTable, options: ReadOptions) -> pd.DataFrame:
    """Return the values as features x samples, in order of first appearance. Replicate wells are averaged."""
    if not options.pad_rows:
        check_short_rows(long_table.table)
    table = drop_control_wells(long_table.table, long_table.sample_column)
    long_table = long_table._replace(table=table)
    value_column = find_value_column(long_table, options)
    value_heading = table.names[value_column]
    preset = _infer_preset(value_heading)

    wells = _read_wells(long_table, value_column, options.decimal)
    if preset in _CT_LIMITS_BY_PRESET:
        wells = _mask_undetected_wells(wells, table, preset)
    is_unused = _flag_unused_wells(wells, table)
    warn_flagged_samples(table, wells["sample"].tolist())
    warn_flagged_assays(table, wells["feature"].tolist())
    wells = wells[~is_unused]

    features = wells["feature"].unique()
    samples = wells["sample"].unique()
    check_size_limit("values", len(features) * len(samples))
    replicates = wells.groupby(_KEY_COLUMNS, sort=False)["value"]
    if wells.duplicated(_KEY_COLUMNS).any():
        if preset in _CT_LIMITS_BY_PRESET:
            warn_discordant_replicates(replicates)
        elif not (value_heading in _AMOUNT and table.has_column(WELL_HEADING)):
            _check_unique_pairs(wells if preset == "log" else wells.drop_duplicates(), table)
    means = replicates.mean().unstack().reindex(index=features, columns=samples)
    frame = pd.DataFrame(means.to_numpy(np.float64), index=list(features), columns=list(samples))
    return attach_preset(frame, preset)


def _infer_preset(value_heading: str) -> str | None:
    """Return the preset that the heading of the value column implies, or None."""
    if value_heading in RAW_CT_HEADING:
        return "raw_ct"
    # The increment sign is not a letter, so normalising the heading would remove it.
    if value_heading.replace("∆", "Δ") in DELTA_CT_HEADING:
        return "delta_ct"
    if headings.normalize_name(value_heading).endswith(("npx", "npq")):
        return "log"
    if value_heading in QUANTIFIED_VALUE_HEADING or value_heading in _CONCENTRATION:
        return "concentration"
    return None


def _read_wells(long_table: LongTable, value_column: int, decimal: str | None) -> pd.DataFrame:
    """Return the sample, feature and value of each row."""
    table, sample_column, feature_column = long_table
    features = _append_assay_ids(pd.Series(_read_targets(table, feature_column)), table)

    def describe_cell(row_index: int, _: int) -> str:
        return f"line {table.rows[row_index].line_number}, column {table.names[value_column]!r}"

    values = parse_numbers(table.get_column(value_column), table.separator, decimal, describe_cell)
    return pd.DataFrame(
        {"sample": table.get_column(sample_column), "feature": features, "value": values[:, 0]}
    )


def _read_targets(table: Table, feature_column: int) -> list[str]:
    """Return each row's target, or its dye if no target is named and there are several dyes."""
    targets = table.get_column(feature_column)
    if any(targets):
        return targets
    heading = table.names[feature_column]
    remedy = Message("Fill in the targets.")
    dye_column = table.find_column(_DYE)
    if dye_column is not None:
        dyes = table.get_column(dye_column)
        if len(set(dyes) - {""}) >= 2:
            finding = f"The column {heading!r} is empty, so each dye was read as one target."
            warn(Diagnostic("dyes_as_targets", finding, severity="note"))
            return dyes
        remedy = Message(
            "Fill in the targets, or pass ",
            Argument("feature_id", table.names[dye_column]),
            " if there is only one.",
        )
    raise InputError(f"The column {heading!r} is empty, so the wells' assays are unknown.", remedy)


def _append_assay_ids(features: pd.Series, table: Table) -> pd.Series:
    """Append the assay id to each name that several assays share, because each assay has its own scale."""
    id_column = table.find_column(*_ASSAY_ID_PATTERNS)
    if id_column is None:
        return features
    assay_ids = pd.Series(table.get_column(id_column))
    assay_counts = assay_ids.map(headings.normalize_name).groupby(features).transform("nunique")
    is_shared = (assay_counts > 1) & (features != "")
    return features.mask(is_shared, features + "_" + assay_ids)


def _mask_undetected_wells(wells: pd.DataFrame, table: Table, preset: str) -> pd.DataFrame:
    """Return `wells` with NaN for the non-detect codes, so that none is averaged with a Ct."""
    wells = mask_unamplified_wells(table, wells)
    cycles = wells["value"].to_numpy()
    is_difference = (cycles < 0) & (cycles % 1 > 0)  # Codes such as -1 are integers.
    if preset == "raw_ct" and is_difference.any():
        row_index = is_difference.argmax()
        raise InputError(
            f"Line {table.rows[row_index].line_number} has a Ct of {cycles[row_index]:g}, which is not "
            "a cycle number.",
            "If the values are differences, name the column 'Delta Ct'.",
        )
    is_undetected = _CT_LIMITS_BY_PRESET[preset].is_undetected(cycles)
    return wells.assign(value=np.where(is_undetected, np.nan, cycles))


def _flag_unused_wells(wells: pd.DataFrame, table: Table) -> pd.Series:
    """Return a mask of the wells without a sample or a feature. Raise `InputError` if one has a value."""
    is_unused = (wells["sample"] == "") | (wells["feature"] == "")
    is_invalid = is_unused & wells["value"].notna()
    if is_invalid.any():
        row_index = is_invalid.argmax()
        absent_role = "feature" if wells["sample"][row_index] else "sample"
        raise InputError(
            f"Line {table.rows[row_index].line_number} has a value but no {absent_role}.",
            "Fill it in or delete the row.",
        )
    if is_unused.all():
        raise InputError("The table holds only controls and empty wells.", "Export the samples too.")
    return is_unused


def _check_unique_pairs(wells: pd.DataFrame, table: Table) -> None:
    """Raise `InputError` if a sample has two values for one feature."""
    duplicates = wells[wells.duplicated(_KEY_COLUMNS)]
    if len(duplicates):
        duplicate = duplicates.iloc[0]
        line_number = table.rows[duplicates.index[0]].line_number
        raise InputError(
            f"Line {line_number} gives a second value of {duplicate['feature']!r} for sample "
            f"{duplicate['sample']!r}.",
            "Keep one, or give each repeated run a separate sample id.",
        )
