"""Checks and loading of the tables and features that the stand-alone plot functions take."""

from typing import Any

import numpy as np
import pandas as pd

from .._utils.formatting import format_names, format_unknown_names
from .._utils.names import coerce_names
from ..data.single_input import list_combined_studies
from ..data.source import MatrixSource
from ..errors import Diagnostic, InputError, warn
from ..messages import Argument, FunctionName, Message, refer_to_field, refer_to_type
from ..types import Names


def require_columns(table: object, columns: list[str], *, argument: str, producer: str) -> None:
    """Raise an InputError unless `table` is a DataFrame with all of `columns`.

    The message names `table` as `argument`, and refers to the function `producer` for an example.
    """
    remedy = Message("Pass a table such as the one that ", FunctionName(producer), " returns.")
    if not isinstance(table, pd.DataFrame):
        raise InputError(Message(Argument(argument), " is of type ", refer_to_type(table), "."), remedy)
    missing_columns = [column for column in columns if column not in table]
    if missing_columns:
        cause = Message(
            Argument(argument),
            f" has no column {format_unknown_names(missing_columns, table.columns)}. "
            f"Its columns are {format_names(table.columns)}.",
        )
        raise InputError(cause, remedy)


def require_harmonised_values(expression: Any, function_name: str) -> None:
    """Raise an InputError if `expression` holds several studies from `combine_studies`."""
    if len(list_combined_studies(expression)) > 1:
        raise InputError(
            Message(
                FunctionName(function_name),
                " would pool the studies of ",
                FunctionName("combine_studies"),
                ", although each is on its own scale.",
            ),
            Message(
                "Pass a discovery's harmonised ",
                refer_to_field("marker_values", "marker values"),
                " with the sample sheet, or the samples of one study.",
            ),
        )


def load_feature_values(
    source: MatrixSource, features: Names | None, max_count: int, sample_indices: np.ndarray | None = None
) -> pd.DataFrame:
    """Return `features` x samples. As in detectPanel, unknown features are omitted, but with a warning."""
    names = coerce_names(features)
    feature_indices = source.features.get_indexer(list(names))
    is_known = feature_indices >= 0
    unknown_text = format_unknown_names(np.array(names, object)[~is_known], source.features)
    if not is_known.any():
        raise InputError(
            Message("None of ", Argument("features"), f" is in the data: {unknown_text or 'it is empty'}."),
            "Name features of the data.",
        )
    if len(names) > max_count:
        raise InputError(
            Message(Argument("features"), f" names {len(names)} features; this plot can show {max_count}."),
            "Name fewer features.",
        )
    if unknown_text:
        finding = f"These features are not in the data, and were left out of the plot: {unknown_text}."
        warn(Diagnostic("plot_features_absent", finding))
    return source.load(feature_indices[is_known], sample_indices).to_frame()
