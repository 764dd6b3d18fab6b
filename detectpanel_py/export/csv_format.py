"""CSV in which users' names stay text when a spreadsheet opens it."""

import re
from typing import Any

import pandas as pd

# Where a formula could start. A spreadsheet set to another locale also splits cells at semicolons and tabs.
_FORMULA_START = re.compile(r"(^|[;\t\r])(?= *[=+\-@])")


def _escape_formula(cell: Any) -> Any:
    return _FORMULA_START.sub(r"\1'", cell) if isinstance(cell, str) else cell


def _convert_row_terminators(text: str) -> str:
    """Return CSV text with LF in place of each CRLF that is outside quotes."""
    segments = text.split('"')
    segments[::2] = [unquoted.replace("\r\n", "\n") for unquoted in segments[::2]]
    return '"'.join(segments)


def format_csv(table: pd.DataFrame | pd.Series) -> str:
    """Return a table as CSV, with an apostrophe before text that starts with =, +, - or @.

    A named index, such as the sample ids of a prediction, becomes the first column. Any other is omitted.
    """
    frame = pd.DataFrame(table)
    frame = frame.reset_index(drop=frame.index.name is None, allow_duplicates=True)
    for column_index, dtype in enumerate(frame.dtypes):
        if not pd.api.types.is_numeric_dtype(dtype):
            frame.isetitem(column_index, frame.iloc[:, column_index].astype(object).map(_escape_formula))
    # The writer quotes a cell with a carriage return only if `lineterminator` has one.
    text = frame.rename(columns=_escape_formula).to_csv(index=False, lineterminator="\r\n")
    return _convert_row_terminators(text)
