"""`list_diagnostics`: a result's diagnostics as a table."""

import pandas as pd

from ..errors import InputError
from ..messages import Message, refer_to_type, render_message
from ..records import Record
from .printout import build_printout

_COLUMNS = ["code", "severity", "finding", "remedy", "sample_ids"]


def list_diagnostics(result: Record) -> pd.DataFrame:
    """List a result's diagnostics, the most serious first.

    These are the items of its `warnings`, and those that its printout and report derive from its estimates.

    Args:
        result: A discovery, a model, a validation, or any other result with `warnings`.

    Returns:
        A row for each diagnostic: its `code`, its `severity` ("note", "warning" or "critical"), the
        `finding`, the `remedy`, and the `sample_ids` that it concerns, joined by commas.

    Examples:
        >>> fit = dp.discover_panel(expression, metadata[1:], "group", preset="log")
        >>> dp.list_diagnostics(fit).set_index("code").loc["samples_left_out", "sample_ids"]
        '01005'
    """
    if not isinstance(result, Record) or "warnings" not in result:
        raise InputError(
            Message("An object of type ", refer_to_type(result), " has no diagnostics."),
            "Pass a discovery, a model or a validation.",
        )
    rows = [
        (
            warning.code,
            warning.severity,
            str(render_message(warning.finding)),
            str(render_message(warning.remedy)),
            ", ".join(warning.sample_ids),
        )
        for warning in build_printout(result).diagnostics
    ]
    return pd.DataFrame(rows, columns=_COLUMNS, dtype=object)
