"""The prediction and performance tables of a multiclass outcome."""

from collections.abc import Mapping
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from .._utils.formatting import format_names
from ..errors import Diagnostic
from ..metrics.calibration import estimate_calibration_intercept, estimate_calibration_slope
from ..metrics.calibration_curves import build_calibration_table, compute_class_calibration
from ..metrics.concordance import ComparablePairs, estimate_fold_concordance
from ..metrics.cross_validation import VarianceInflation
from ..metrics.performance import flatten_intervals
from ..metrics.prediction_tables import (
    build_scored_samples,
    get_first_occurrence_mask,
    get_fold_codes,
    get_rescaled_study_codes,
)
from ..metrics.rates import average_rates, estimate_rate
from ..metrics.scored_samples import Interval, ScoredSamples
from .evaluator import Evaluator
from .metric import PerformanceRow
from .predictor import Columns, HasThresholds

if TYPE_CHECKING:
    from .multiclass import MulticlassOutcome  # noqa: F401

# The cohort also decides which class a small panel serves least, which adds to the variance of a class's AUC.
_CLASS_AUC_INFLATION = 0.5


class MulticlassEvaluator(Evaluator["MulticlassOutcome"]):
    """Reports the means over the classes, and each class against the rest."""

    @property
    def _class_names(self) -> list[str]:
        return [str(label) for label in self.outcome.classes]

    def build_prediction_columns(self, y_true: np.ndarray, response: np.ndarray) -> Columns:
        names = np.array(self._class_names, object)
        calls = {"observed": names[y_true], "predicted": names[response.argmax(axis=1)]}
        return calls | self.outcome.build_class_columns("probability", response.T)

    def extract_scores(self, predictions: pd.DataFrame) -> ScoredSamples:
        y_true = pd.Index(self._class_names).get_indexer(predictions["observed"])
        response = predictions[self.outcome.list_class_columns("probability")].to_numpy(float)
        return build_scored_samples(predictions, y_true, response)

    def compute_summary(
        self, y_true: np.ndarray, response: np.ndarray, thresholds: HasThresholds
    ) -> dict[str, float]:
        confusion = self._compute_confusion_matrix(y_true, response)
        class_sizes = confusion.sum(axis=1).astype(int)
        is_present = class_sizes > 0
        return {
            "n": len(y_true),
            "AUC": self.outcome.metric.evaluate(y_true, response),
            "accuracy": confusion.trace() / len(y_true),
            "balanced_accuracy": (confusion.diagonal()[is_present] / class_sizes[is_present]).mean(),
            **self.outcome.build_class_columns("n", class_sizes.tolist()),
        }

    def compute_performance(
        self,
        predictions: pd.DataFrame,
        prevalence: float | None,
        inflation: VarianceInflation,
        specificity: float,
    ) -> dict[str, float]:
        self.outcome.reject_arguments(prevalence=prevalence)
        scored = self.extract_scores(predictions)
        class_sizes = self._count_classes(predictions, scored)
        pairs = self.outcome.concordance.build_pairs(scored.y_true)
        estimates = {
            "AUC": estimate_fold_concordance(pairs, scored, inflation.factor, get_fold_codes(predictions)),
            "balanced_accuracy": average_rates(self._estimate_sensitivities(scored, inflation.factor)),
            "accuracy": estimate_rate(_mark_correct_calls(scored), inflation.factor),
        }
        squared_errors = (scored.score - self.outcome.family.encode_one_hot(scored.y_true)) ** 2
        return {
            "n": int(class_sizes.sum()),
            "n_subjects": len(np.unique(scored.subjects)),
            **flatten_intervals(estimates),
            "brier": float(squared_errors.sum(axis=1).mean()),
            **self.outcome.build_class_columns("n", class_sizes.tolist()),
        }

    def compute_details(
        self, predictions: pd.DataFrame, inflation: VarianceInflation
    ) -> dict[str, pd.DataFrame]:
        scored = self.extract_scores(predictions)
        sample_count = self._count_classes(predictions, scored).sum()
        confusion = self._compute_confusion_matrix(scored.y_true, scored.score)
        mean_confusion = confusion * sample_count / len(scored.y_true)  # per repeat
        call_columns = self.outcome.build_class_columns("called", mean_confusion.T)
        return {
            "per_class": self._build_class_table(predictions, scored, inflation.factor),
            "confusion": pd.DataFrame({"observed": self._class_names, **call_columns}),
        }

    def compute_calibration_curves(self, predictions: pd.DataFrame) -> pd.DataFrame:
        scored = self.extract_scores(predictions)
        sample_count = predictions["sample"].nunique()
        curves = {}
        for code in np.unique(scored.y_true):
            one_vs_rest = _select_class(scored, code)
            curves[self._class_names[code]] = compute_class_calibration(one_vs_rest, sample_count)
        return build_calibration_table(curves)

    def list_calibration_rows(self, details: Mapping[str, pd.DataFrame]) -> list[tuple[str, PerformanceRow]]:
        rows = details.get("per_class", pd.DataFrame()).to_dict("records")
        return [(f"for {row['class']!r}", row) for row in rows]

    def get_class_sizes(self, row: PerformanceRow) -> list[float]:
        return [row[name] for name in self.outcome.list_class_columns("n")]

    def build_validation_warnings(self, row: PerformanceRow) -> list[Diagnostic]:
        class_sizes = zip(self.outcome.classes, self.get_class_sizes(row), strict=True)
        absent_classes = [label for label, size in class_sizes if not size]
        if not absent_classes:
            return []
        finding = (
            f"The validation cohort has no sample of {format_names(absent_classes)}, so the mean metrics "
            "cover only the other classes."
        )
        return [Diagnostic("class_absent", finding, "Add samples of every class.")]

    def _count_classes(self, predictions: pd.DataFrame, scored: ScoredSamples) -> np.ndarray:
        """Return the number of distinct samples in each class."""
        y = scored.y_true[get_first_occurrence_mask(predictions)]
        return np.bincount(y, minlength=len(self.outcome.classes))

    def _compute_confusion_matrix(self, y_true: np.ndarray, response: np.ndarray) -> np.ndarray:
        """Return the counts with observed classes in rows and called classes in columns."""
        family = self.outcome.family
        return family.encode_one_hot(y_true).T @ family.encode_one_hot(response.argmax(axis=1))

    def _estimate_sensitivities(self, scored: ScoredSamples, inflation: float) -> list[Interval]:
        calls = _mark_correct_calls(scored)
        class_codes = range(len(self.outcome.classes))
        return [estimate_rate(calls.subset(scored.y_true == code), inflation) for code in class_codes]

    def _build_class_table(
        self, predictions: pd.DataFrame, scored: ScoredSamples, inflation: float
    ) -> pd.DataFrame:
        """Return one row of estimates for each class against the rest."""
        class_sizes = self._count_classes(predictions, scored)
        fold_codes = get_fold_codes(predictions)
        study_codes = get_rescaled_study_codes(predictions)
        call_codes = scored.score.argmax(axis=1)
        auc_inflation = inflation + _CLASS_AUC_INFLATION if inflation > 1 else inflation
        rows = []
        for code, sensitivity in enumerate(self._estimate_sensitivities(scored, inflation)):
            one_vs_rest = _select_class(scored, code)
            in_class = one_vs_rest.y_true
            pairs = [ComparablePairs.from_case_mask(in_class)]
            rest_calls = one_vs_rest._replace(y_true=call_codes != code).subset(~in_class)
            estimates = {
                "AUC": estimate_fold_concordance(pairs, one_vs_rest, auc_inflation, fold_codes),
                "sensitivity": sensitivity,
                "specificity": estimate_rate(rest_calls, inflation),
                "calibration_slope": estimate_calibration_slope(one_vs_rest, inflation, study_codes),
            }
            # Rescaling centres the scores, which leaves the intercept nothing to test.
            if "rescaled" not in predictions:
                estimates["calibration_intercept"] = estimate_calibration_intercept(one_vs_rest)
            rows.append(
                {"class": self._class_names[code], "n": class_sizes[code], **flatten_intervals(estimates)}
            )
        return pd.DataFrame(rows)


def _select_class(scored: ScoredSamples, code: int) -> ScoredSamples:
    """Return `scored` as a binary outcome: the class with this `code` against the rest."""
    return scored._replace(y_true=scored.y_true == code, score=scored.score[:, code])


def _mark_correct_calls(scored: ScoredSamples) -> ScoredSamples:
    """Return `scored` with a `y_true` that says whether the most probable class is the observed one."""
    return scored._replace(y_true=scored.score.argmax(axis=1) == scored.y_true)
