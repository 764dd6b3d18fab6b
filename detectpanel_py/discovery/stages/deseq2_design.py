"""The design and the contrast of a differential expression test."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from ..._utils.formatting import format_names
from ..._utils.names import format_label, normalize_label
from ...data.identifiers import get_column
from ...data.labels import categorize_values, find_label
from ...errors import Diagnostic, InputError, warn
from ...messages import Argument, Message
from .design_formula import parse_formula

_MAX_GROUP_CODE_COUNT = 10  # An integer column with more distinct values is evidently a quantity.


class Design(NamedTuple):
    """A validated design with its contrast.

    Attributes:
        formula: The formula, in terms of the columns of `variables`.
        variables: Samples x variables, each of which is float or categorical.
        contrast_variable: The column of `variables` that is tested.
        contrast_levels: The numerator and denominator levels. It is empty for the slope of a number.
    """

    formula: str
    variables: pd.DataFrame
    contrast_variable: str
    contrast_levels: list[str]

    @property
    def compared_sample_mask(self) -> pd.Series:
        """Whether each sample is in one of the contrast's levels. For a slope, all are."""
        values = self.variables[self.contrast_variable]
        return values.isin(self.contrast_levels) if self.contrast_levels else values.notna()


def build_design(design: Any, contrast: Any, metadata: pd.DataFrame) -> Design:
    """Return the design for the arguments of `run_deseq2`. Raise an `InputError` if it is invalid."""
    if not isinstance(design, str):
        raise InputError(
            Message(Argument("design"), f" must be a formula such as '~ batch + group', not {design!r}.")
        )
    contrast_column, contrast_labels = _parse_contrast(contrast)
    parsed = parse_formula(design, metadata)
    if contrast_column not in parsed.identifiers:
        raise InputError(
            Message(Argument("contrast"), f" names {contrast_column!r}, which is not in the design."),
            Message("Add that column to ", Argument("design"), "."),
        )
    factor_columns = set(parsed.factor_columns)
    if contrast_labels:
        factor_columns.add(contrast_column)
    columns = {
        identifier: _encode_variable(metadata, name, is_factor=name in factor_columns)
        for name, identifier in parsed.identifiers.items()
    }
    variables = pd.DataFrame(columns, index=metadata.index)
    contrast_variable = parsed.identifiers[contrast_column]
    contrast_levels = _match_contrast_levels(variables[contrast_variable], contrast_column, contrast_labels)
    result = Design(parsed.formula, variables, contrast_variable, contrast_levels)
    _require_estimable(result)
    return result


def compute_contrast_weights(design: Design, dds: Any) -> np.ndarray:
    """Return the contrast's weight for each coefficient of `dds`, at the other terms' reference levels."""
    numerator, denominator = design.contrast_levels or (1.0, 0.0)
    numerator_row = dds.cond(**{design.contrast_variable: numerator})
    denominator_row = dds.cond(**{design.contrast_variable: denominator})
    weights = np.asarray(numerator_row - denominator_row, dtype=float)
    if not weights.any():
        raise InputError(
            Message("The column in ", Argument("contrast"), " is only part of an interaction."),
            "Add it to the design as a term of its own.",
        )
    return weights


def _parse_contrast(contrast: Any) -> tuple[str, list[Any]]:
    """Return the contrast's column, and its two labels or none."""
    is_scalar = isinstance(contrast, str) or not np.iterable(contrast)
    items = [contrast] if is_scalar else list(contrast)
    if len(items) not in (1, 3) or not isinstance(items[0], str):
        raise InputError(
            Message(
                Argument("contrast"),
                " must give a column, its numerator level and its denominator level, such as 'group', "
                "'Case' and 'Control', "
                f"or the name of a numeric column, not {contrast!r}.",
            )
        )
    return items[0], items[1:]


def _encode_variable(metadata: pd.DataFrame, name: str, *, is_factor: bool) -> np.ndarray | pd.Categorical:
    """Return a numeric column as floats unless `is_factor`, and any other column as a categorical."""
    values = get_column(metadata, name, "design")
    codes, labels = categorize_values(values)
    is_missing = (codes < 0) | values.isin([np.inf, -np.inf]).to_numpy()
    if is_missing.any():
        raise InputError(
            f"Column {name!r} has no value for {format_names(metadata.index[is_missing])}.",
            "Fill in the values, or leave those samples out of the sample sheet.",
        )
    if len(labels) < 2:
        raise InputError(f"Column {name!r} is the same in every sample.", "Remove it from the design.")
    if is_factor or values.dtype.kind not in "iuf":
        levels = [format_label(level) for level in _sort_levels(values, labels)]
        return pd.Categorical([format_label(labels[code]) for code in codes], levels)
    if 2 < len(labels) <= _MAX_GROUP_CODE_COUNT and all(isinstance(label, int) for label in labels):
        finding = f"Column {name!r} holds a few whole numbers, and is fitted as a continuous variable."
        warn(
            Diagnostic(
                "numeric_design_column",
                finding,
                f"Write factor({name}) in the design if the numbers are group codes.",
            )
        )
    return values.to_numpy(float)


def _sort_levels(values: pd.Series, labels: list[Any]) -> list[Any]:
    """Return the labels in level order. The first is the reference, which matters in an interaction."""
    if isinstance(values.dtype, pd.CategoricalDtype):
        categories = [normalize_label(category) for category in values.cat.categories]
        return sorted(labels, key=lambda label: categories.index(normalize_label(label)))
    if values.dtype.kind in "iuf":
        return sorted(labels)
    return sorted(labels, key=normalize_label)


def _match_contrast_levels(values: pd.Series, column_name: str, contrast_labels: list[Any]) -> list[str]:
    if not isinstance(values.dtype, pd.CategoricalDtype):
        return []
    levels = list(values.cat.categories)
    matches = [find_label(label, levels) for label in contrast_labels]
    level_indices = [index for index in matches if index is not None]
    if len(set(level_indices)) != 2:
        raise InputError(
            Message(
                Argument("contrast"),
                f" must give the column {column_name!r}, a numerator and a denominator, with two of the "
                f"levels {format_names(levels, 20)}.",
            )
        )
    return [levels[index] for index in level_indices]


def _require_estimable(design: Design) -> None:
    from formulaic import model_matrix
    from formulaic.errors import FormulaicError

    try:
        design_matrix = model_matrix(design.formula, design.variables, context={})
    except FormulaicError:
        raise InputError(
            Message(Argument("design"), f" is not a valid formula: {design.formula!r}."),
            "Check its operators and parentheses.",
        ) from None
    if design.contrast_variable not in design_matrix.model_spec.variables:
        raise InputError(
            Message(Argument("design"), " subtracts the column that ", Argument("contrast"), " names."),
            "Keep it in the design.",
        )
    sample_count, coefficient_count = design_matrix.shape
    if coefficient_count >= sample_count:
        raise InputError(
            f"The design has {coefficient_count} coefficients for {sample_count} samples, which leaves no "
            "replicates.",
            "Use fewer terms.",
        )
    if np.linalg.matrix_rank(design_matrix.to_numpy(float)) < coefficient_count:
        raise InputError(
            f"The terms of {design.formula!r} are confounded: one is a linear combination of the others, so "
            "their effects cannot be separated.",
            "Remove one of the confounded terms.",
        )
