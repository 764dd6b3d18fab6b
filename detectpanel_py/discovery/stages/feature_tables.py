"""Validation of the tables that one stage returns and the next one takes."""

from collections.abc import Sequence
from typing import Any

import pandas as pd

from ..._utils.formatting import format_names
from ...data.identifiers import coerce_ids, require_unique
from ...errors import InputError
from ...messages import Argument, Message, refer_to_type

_REMEDY = "Pass the table that the screening function returned."


def validate_feature_table(
    table: Any, argument_name: str, required_columns: Sequence[str], optional_columns: Sequence[str] = ()
) -> pd.DataFrame:
    """Return `table` as a DataFrame whose column "feature" holds unique string ids.

    `required_columns` must exist. They, and any of `optional_columns` that exist, must hold numbers.
    """
    argument = Argument(argument_name)
    try:
        table = pd.DataFrame(table)
    except (TypeError, ValueError):
        raise InputError(
            Message(argument, " is of type ", refer_to_type(table), ", and must be a table."), _REMEDY
        ) from None
    missing_columns = [name for name in ("feature", *required_columns) if name not in table]
    if missing_columns:
        raise InputError(Message(argument, f" lacks the columns {format_names(missing_columns)}."), _REMEDY)
    for name, values in table.filter([*required_columns, *optional_columns]).items():
        is_text = values.notna() & pd.to_numeric(values, errors="coerce").isna()
        if is_text.any():
            examples = format_names(values[is_text].unique(), 3)
            raise InputError(
                Message(f"Column {name!r} of ", argument, f" holds {examples}, not numbers."), _REMEDY
            )
    table = table.assign(feature=coerce_ids(table["feature"]))
    require_unique(pd.Index(table["feature"]), f"features in `{argument_name}`")
    return table
