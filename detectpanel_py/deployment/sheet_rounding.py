"""The numbers of an assay sheet, rounded as it shows them.

Every number is rounded relative to the SD of its own quantity, so the rounding error is the same small
fraction of the score's SD for any model.
"""

import numpy as np

from ..model.panel_model import PanelModel
from ..scoring.expression import ScoringExpression
from ..scoring.rules import ScoreThreshold
from ..serialization.migrations.model_file import cap_legacy_ages
from .sheet_units import VALUE_RESOLUTION, SheetUnits, count_decimals

_WEIGHT_DIGITS = 6  # significant
_MAX_DIGITS = 10  # significant, as the text and the report print numbers
_SCORE_RESOLUTION = 1e-5  # as a fraction of the score's SD in training


@np.vectorize
def _round_significant(value: float, digits: int) -> float:
    return float(f"{value:.{digits}g}")


def _compute_score_sd(slopes: np.ndarray, correlation: np.ndarray) -> float:
    """Return the score's SD in training, from scores x inputs. Of several, return the smallest above 0."""
    variances = (slopes.T * (correlation @ slopes.T)).sum(axis=0)
    return float(np.sqrt(min(variances[variances > 0], default=1.0)))


class RoundedNumbers:
    """A model's numbers in the sheet's units. Limits have the shape 2 x inputs, with the lower ones first.

    Attributes:
        weights: Scores x inputs.
        intercepts: Each score's constant.
        valid_range: The limits of the training range.
        clip_limits: The clipping limits; NaN for an input without any.
        fill: The value that replaces each input if it is missing.
        max_score_error: How far the rounding can move a score, for inputs within `valid_range`.
    """

    def __init__(self, model: PanelModel, expression: ScoringExpression, units: SheetUnits) -> None:
        self._units = units
        scales = np.array([entry.z_score.scale for entry in units.inputs])
        slopes = np.array([score.coefficients for score in expression.sums])
        score_sd = _compute_score_sd(slopes, np.asarray(model.correlation))
        self._value_decimals = count_decimals(VALUE_RESOLUTION * scales)
        self._score_decimals = int(count_decimals(_SCORE_RESOLUTION * score_sd))

        self.valid_range = self._convert_limits(np.array(cap_legacy_ages(model)))
        clip_limits = [
            (np.nan, np.nan) if entry.clamp is None else (entry.clamp.lower, entry.clamp.upper)
            for entry in units.inputs
        ]
        self.clip_limits = self._convert_limits(np.transpose(clip_limits))
        self.fill = self.convert_values(np.array([entry.imputation.value for entry in units.inputs]))

        signs = np.array([entry.sign for entry in units.inputs])
        centres = units.convert(np.array([entry.z_score.center for entry in units.inputs]))
        exact_weights = signs * slopes / scales + 0.0  # Adding 0.0 turns -0.0 into 0.0.
        self.weights = _round_significant(exact_weights, _WEIGHT_DIGITS)
        exact_intercepts = np.array([score.intercept for score in expression.sums]) - self.weights @ centres
        self.intercepts = self.round_scores(exact_intercepts)

        weight_errors = np.abs(self.weights - exact_weights) @ np.abs(self.valid_range - centres).max(axis=0)
        value_errors = np.abs(self.weights) @ 10.0**-self._value_decimals
        intercept_errors = np.abs(self.intercepts - exact_intercepts)
        max_error = np.max(weight_errors + value_errors + intercept_errors)
        self.max_score_error = float(max_error + 10.0**-self._score_decimals)

    def convert_values(self, values: np.ndarray) -> np.ndarray:
        """Return a rounded value for each input in the sheet's units, given it in the model's."""
        pairs = zip(self._units.convert(values).tolist(), self._value_decimals, strict=True)
        return np.array([round(value, decimals) for value, decimals in pairs])

    def _convert_limits(self, limits: np.ndarray) -> np.ndarray:
        # A negative sign swaps the lower and the upper limit.
        return np.sort([self.convert_values(side) for side in limits], axis=0)

    def round_scores(self, scores: np.ndarray) -> np.ndarray:
        return _round_significant(np.round(scores, self._score_decimals), _MAX_DIGITS) + 0.0

    def round_thresholds(self, thresholds: list[ScoreThreshold]) -> list[float]:
        """Return the rounded thresholds, each moved in its rounding direction by `max_score_error`."""
        return [
            float(self.round_scores(np.array(score + direction * self.max_score_error)))
            for score, direction in thresholds
        ]
