"""A scoring expression in the units of the laboratory, such as ΔCt.

The sheet does not show a sample's shift from the training centres, but its `level`: the mean reading of the
normalising assays. It also shows Ct values without negating them. Both changes are affine, so they move into
the sheet's weights and constant.
"""

from collections import defaultdict
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ..data.assay_labels import UNNAMED_ASSAY
from ..data.assay_names import get_assay_name
from ..scoring import nodes
from ..scoring.expression import InputExpression, QualityLimit, ScoringExpression
from ..scoring.infix import Fragment, InfixFormatter, Precedence, format_number

VALUE_RESOLUTION = 1e-4  # as a fraction of an input's SD in training


def count_decimals(resolution: np.ndarray | float) -> np.ndarray:
    """Return the number of decimals whose last digit is at most `resolution`."""
    return np.ceil(-np.log10(resolution)).astype(int)


def _split_sign(node: nodes.Expression) -> tuple[int, nodes.Expression]:
    """Return -1 and the operand of a negation, or else 1 and the node itself."""
    return (-1, node.operand) if isinstance(node, nodes.Negation) else (1, node)


@dataclass(frozen=True)
class SampleLevel:
    """The mean reading of the normalising assays. The value of `shift` is `sign` * (level - `typical`).

    Attributes:
        shift: The node that the level replaces.
        decimals: The number of decimals to which a level is shown.
    """

    shift: nodes.MeanDeviation
    decimals: int

    @property
    def sign(self) -> int:
        return _split_sign(self.shift.operands[0])[0]

    @property
    def readings(self) -> list[nodes.Expression]:
        """What is averaged of each normalising assay, such as its Ct or log2 of its count."""
        return [_split_sign(operand)[1] for operand in self.shift.operands]

    @property
    def typical_readings(self) -> dict[str, float]:
        """The training mean of each of `readings`, by feature."""
        features = [measurement.feature for measurement in nodes.find_nodes(nodes.Measurement, self.shift)]
        return {name: self.sign * centre for name, centre in zip(features, self.shift.centres, strict=True)}

    @property
    def typical(self) -> float:
        """The level of a sample whose shift is zero."""
        return float(np.mean(list(self.typical_readings.values())))

    def format_value(self, level: float) -> str:
        return format_number(round(level, self.decimals))


class SheetInput(NamedTuple):
    """A model input, whose value on the sheet is `sign` * its value in the model - `offset`."""

    name: str
    marker: str | None
    z_score: nodes.ZScore
    clamp: nodes.Clamp | None
    imputation: nodes.FillMissing
    definition: nodes.Expression  # of the value on the sheet, but for any subtraction of the level
    sign: int
    offset: float
    subtracts_level: bool


class _InputScaling(NamedTuple):
    """The outermost nodes of an input, whose numbers are columns of the sheet's table."""

    z_score: nodes.ZScore
    clamp: nodes.Clamp | None
    imputation: nodes.FillMissing


def _match_scaling(expression: nodes.Expression) -> _InputScaling | None:
    """Return an input's outermost nodes, or None if the sheet's table has no columns for them."""
    match expression:
        case nodes.ZScore(nodes.Clamp(nodes.FillMissing() as imputation) as clamp):
            return _InputScaling(expression, clamp, imputation)
        case nodes.ZScore(nodes.FillMissing() as imputation):
            return _InputScaling(expression, None, imputation)
    return None


def _is_describable(value: nodes.Expression, is_marker: bool) -> bool:
    """Return whether the sheet's text states all that happens to an input before its imputation."""
    if not is_marker:
        column = value.operand if isinstance(value, nodes.MissingIf) else value
        return isinstance(column, nodes.NumericCovariate | nodes.CategoryIndicator)
    # The text has rules for missing values only as rules for the readings.
    masks_only_readings = all(
        isinstance(rule.operand, nodes.Measurement | nodes.MissingIf)
        for rule in nodes.find_nodes(nodes.MissingIf, value)
    )
    return masks_only_readings and not nodes.find_nodes(nodes.FillMissing, value)


def _convert_input(entry: InputExpression, scaling: _InputScaling, level: SampleLevel | None) -> SheetInput:
    """Return the input with any subtracted shift and any negation moved into `offset` and `sign`."""
    value = scaling.imputation.operand
    offset = 0.0
    subtracts_level = False
    match value:
        case nodes.Arithmetic("-", left, nodes.Variable(definition=nodes.MeanDeviation())) if (
            level is not None and _split_sign(left)[0] == level.sign
        ):
            value = left
            offset = level.typical
            subtracts_level = True
    sign, definition = _split_sign(value)
    return SheetInput(
        name=entry.name,
        marker=entry.marker,
        z_score=scaling.z_score,
        clamp=scaling.clamp,
        imputation=scaling.imputation,
        definition=definition,
        sign=sign,
        offset=offset,
        subtracts_level=subtracts_level,
    )


@dataclass(frozen=True, eq=False)
class AssayUnits:
    """The markers that one matrix holds, with their level if they have one, in the sheet's units."""

    markers: list[SheetInput]
    level: SampleLevel | None
    quality_limits: list[QualityLimit]

    @property
    def marker_values(self) -> list[nodes.Expression]:
        """The expression of each marker's value before imputation."""
        return [entry.imputation.operand for entry in self.markers]

    @property
    def measurements(self) -> list[nodes.Measurement]:
        """Every assay that is read, other than through the library total."""
        return nodes.find_nodes(nodes.Measurement, *self.marker_values)

    @property
    def references(self) -> list[str]:
        """The assays that are read and are not markers."""
        markers = {entry.marker for entry in self.markers}
        return [node.feature for node in self.measurements if node.feature not in markers]

    @property
    def value_name(self) -> str:
        """What the sheet calls a marker's value: "value", "Ct" or "ΔCt"."""
        first_marker = self.markers[0]
        if first_marker.sign > 0:
            return "value"
        quantity = self.measurements[0].quantity
        return f"Δ{quantity}" if first_marker.subtracts_level else quantity


@dataclass(frozen=True, eq=False)
class SheetUnits:
    """The inputs of a scoring expression in the sheet's units.

    Attributes:
        inputs: The markers and the covariates' terms, in the model's order.
        assays: The markers by assay name. The name is empty for a model of one unnamed matrix.
    """

    inputs: list[SheetInput]
    assays: dict[str, AssayUnits]

    @property
    def references(self) -> list[str]:
        return [name for assay in self.assays.values() for name in assay.references]

    @property
    def levels(self) -> list[SampleLevel]:
        return [assay.level for assay in self.assays.values() if assay.level is not None]

    def convert(self, values: np.ndarray) -> np.ndarray:
        """Return a value for each input in the sheet's units, given it in the model's."""
        signs = np.array([entry.sign for entry in self.inputs])
        return signs * np.asarray(values, float) - np.array([entry.offset for entry in self.inputs])


def _get_first_feature(expression: nodes.Expression) -> str:
    """Return the first feature that `expression` reads."""
    totals = nodes.find_nodes(nodes.LibraryTotal, expression)
    return totals[0].features[0] if totals else nodes.find_nodes(nodes.Measurement, expression)[0].feature


def _convert_assay(
    markers: list[InputExpression], scalings: dict[str, _InputScaling], limits: list[QualityLimit]
) -> AssayUnits | None:
    """Return the `markers` of one assay in the sheet's units, or None if they have more than one level."""
    shifts = nodes.find_nodes(nodes.MeanDeviation, *(entry.expression for entry in markers))
    if len(shifts) > 1:
        return None
    level = None
    if shifts:
        min_sd = min(scalings[entry.name].z_score.scale for entry in markers)
        # One more decimal than any marker has, because the level's rounding error enters them all.
        level = SampleLevel(shifts[0], int(count_decimals(VALUE_RESOLUTION * min_sd)) + 1)
    return AssayUnits(
        [_convert_input(entry, scalings[entry.name], level) for entry in markers], level, limits
    )


def convert_to_sheet_units(expression: ScoringExpression, assay_names: list[str]) -> SheetUnits | None:
    """Return the expression in the sheet's units, or None if a sheet cannot show it.

    A sheet needs a marker, at most one level for each assay, untransformed covariates, and nothing but
    clipping between imputation and scaling. If the model has `assay_names`, its ids are `assay:feature`.
    """

    def get_name(feature: str) -> str:
        return get_assay_name(feature) if assay_names else UNNAMED_ASSAY

    scalings = {}
    inputs = {}
    markers_by_assay = defaultdict(list)
    for entry in expression.inputs:
        scaling = _match_scaling(entry.expression)
        if scaling is None or not _is_describable(scaling.imputation.operand, entry.marker is not None):
            return None
        scalings[entry.name] = scaling
        if entry.marker is None:
            inputs[entry.name] = _convert_input(entry, scaling, None)
        else:
            markers_by_assay[get_name(entry.marker)].append(entry)

    assays = {}
    for name, markers in markers_by_assay.items():
        limits = [
            limit
            for limit in expression.quality_limits
            if get_name(_get_first_feature(limit.quantity)) == name
        ]
        assay = _convert_assay(markers, scalings, limits)
        if assay is None:
            return None
        assays[name] = assay
        inputs |= {entry.name: entry for entry in assay.markers}
    return SheetUnits([inputs[entry.name] for entry in expression.inputs], assays) if assays else None


def is_function_of_level(variable: nodes.Variable) -> bool:
    """Return whether the sheet writes a variable out in terms of the level, in place of its name."""
    return bool(nodes.find_nodes(nodes.MeanDeviation, variable))


class SheetFormatter(InfixFormatter):
    """Formats expressions in the sheet's notation.

    Args:
        level: The model's level, if it has one.
        subject: The feature that the text is about. Its measurement appears without the feature's name.
    """

    minus_sign = "−"
    times_sign = "×"
    power_operator = "^"

    def __init__(self, level: SampleLevel | None, subject: str | None = None) -> None:
        self._level = level
        self._subject = subject

    def format_node(self, node: nodes.Expression) -> Fragment:
        match node:
            case nodes.Measurement(feature, quantity):
                return Fragment(quantity if feature == self._subject else f"{quantity}({feature})")
            case nodes.LibraryTotal():
                return Fragment("total")
            case nodes.PerMillion(operand, total):
                return Fragment(f"1,000,000 × {self.format(operand / total)}", Precedence.PRODUCT)
            case nodes.Variable(definition=definition) if is_function_of_level(node):
                return self.format_node(definition)
            case nodes.MeanDeviation() if self._level is not None:
                typical = self._level.format_value(self._level.typical)
                text = f"level − {typical}" if self._level.sign > 0 else f"{typical} − level"
                return Fragment(text, Precedence.SUM)
        return super().format_node(node)
