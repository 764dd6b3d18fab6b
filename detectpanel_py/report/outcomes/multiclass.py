"""The text of a multiclass outcome."""

from typing import ClassVar

import numpy as np
import pandas as pd

from ..._utils.estimate_format import SummaryRows, format_estimate, format_percentage
from ..._utils.formatting import join_words
from ...outcomes import MulticlassOutcome
from ...outcomes.metric import PerformanceRow
from ...outcomes.predictor import HasDecisionRule
from ...types import Label
from ..blocks import Block, Text, build_interval_table
from .text import (
    BRIER_HEADING,
    CALIBRATION_READING,
    Details,
    OutcomeText,
    build_confusion_table,
    build_estimate_table,
)

_MAX_LISTED_CLASSES = 6
_MIN_JUDGED_CLASS_SIZE = 5
_CLASS_HEADINGS = {
    "class": "Class",
    "n": "Samples",
    "AUC": "AUC",
    "sensitivity": "Sensitivity",
    "specificity": "Specificity",
    "calibration_slope": "Calibration slope",
}
_METRICS_NOTE = (
    "Balanced accuracy is the mean of the classes' sensitivities, so each class counts equally. The Brier "
    "score is the mean squared error of the predicted probabilities, summed over the classes. A calibration "
    "slope below 1 means that a class's probabilities are too extreme."
)


class MulticlassText(OutcomeText[MulticlassOutcome]):
    """Describes the means over the classes, and each class against the rest."""

    headline: ClassVar = {"AUC": "Mean AUC", "balanced_accuracy": "Balanced accuracy"}
    meaning = (
        "A class's AUC is the probability that one of its samples scores higher for that class than a "
        "sample of another class does: 0.5 is chance, and 1 is perfect discrimination. The reported AUC is "
        "the mean over the classes."
    )
    notation = "P is a class's predicted probability."
    marker_headings: ClassVar = {"class": "Most distinct class"}

    def get_cohort_rows(self, class_sizes: np.ndarray) -> SummaryRows:
        labelled_sizes = zip(self.outcome.classes, class_sizes, strict=True)
        return [("Classes", ", ".join(f"{label} ({size})" for label, size in labelled_sizes))]

    def get_performance_rows(self, row: PerformanceRow, details: Details) -> SummaryRows:
        rows = []
        for class_row in details["per_class"].to_dict("records"):
            if class_row["n"]:
                estimates = (
                    f"AUC {format_estimate(class_row, 'AUC')}, sensitivity {class_row['sensitivity']:.3f}"
                )
                rows.append((f"{class_row['class']} against the rest", estimates))
        rows.append(("Balanced accuracy", format_estimate(row, "balanced_accuracy")))
        rows.append(("Brier score", f"{row['brier']:.3f}"))
        return rows

    def get_model_rows(self) -> SummaryRows:
        return [("Classes", ", ".join(map(str, self.outcome.classes)))]

    def get_call_rows(self, model: HasDecisionRule) -> SummaryRows:
        return [("Predicted class", "the most probable class")]

    @property
    def question(self) -> str:
        return join_words(self.outcome.classes, "or")

    @property
    def goal(self) -> str:
        classes = self.outcome.classes
        if len(classes) > _MAX_LISTED_CLASSES:
            return f"distinguish between {len(classes)} classes"
        return f"distinguish between {join_words(classes)}"

    def describe_missed_classes(self, details: Details) -> str:
        table = details["per_class"]
        is_missed = (table["sensitivity"] < 1 / len(table)) & (table["n"] >= _MIN_JUDGED_CLASS_SIZE)
        rates = [
            f"{format_percentage(row['sensitivity'])} of {row['class']}"
            for row in table[is_missed].to_dict("records")
        ]
        if not rates:
            return ""
        return f"The model classified {join_words(rates)} samples correctly, which is worse than guessing."

    def describe_classification(self, row: PerformanceRow) -> str:
        if pd.isna(row.get("balanced_accuracy")):
            return ""
        return (
            f"On average over the classes, {format_percentage(row['balanced_accuracy'])} of samples were "
            "classified correctly (balanced accuracy)."
        )

    def build_tables(
        self, row: PerformanceRow, details: Details, *, has_repeats: bool = False
    ) -> list[Block]:
        confusion = details["confusion"]
        per_class = details["per_class"]
        return [
            build_estimate_table(row, self.headline | {"accuracy": "Accuracy", "brier": BRIER_HEADING}),
            Text(_METRICS_NOTE, "note"),
            build_interval_table("Each class against the rest, with 95% CIs", per_class, _CLASS_HEADINGS),
            build_confusion_table(
                confusion["observed"].tolist(),
                confusion.iloc[:, 1:].to_numpy(float),
                per_class["n"].tolist(),
                has_repeats=has_repeats,
            ),
        ]

    @property
    def captions(self) -> dict[str, str]:
        return {
            "roc": (
                "The ROC curve of each class against all other classes, from all held-out predictions "
                "together. A curve nearer the upper left corner is better, and the dashed diagonal is chance."
            ),
            "confusion": (
                "Each row shows which classes were predicted for the samples of one observed class. The "
                "diagonal holds the correct predictions, and a dark cell elsewhere marks a common error."
            ),
            "calibration": (
                "For each class, a point is a group of samples with similar predictions, and shows the "
                f"proportion in that class against their mean predicted probability. {CALIBRATION_READING}"
            ),
        }

    @property
    def study_captions(self) -> dict[str, str]:
        return self.captions

    @property
    def coefficient_caption(self) -> str:
        return (
            "The coefficients of the final model, with a symbol for each class. A higher value of the marker "
            "favours the classes to the right of zero over those to the left."
        )

    @property
    def methods(self) -> str:
        return (
            "The AUC is the mean of the classes' one-versus-rest AUCs. The predicted class is the most "
            "probable one. Balanced accuracy is the mean of the classes' sensitivities, and its CI was "
            "derived from their Wilson CIs (Wilson 1927; Donner and Zou 2012). Each class's calibration "
            "slope comes from a logistic regression on its predicted log odds. The CIs allow for repeated "
            "samples of a subject, and in cross-validation they were widened to allow for the selection of "
            "the markers."
        )

    @property
    def output(self) -> str:
        return "The model returns each class's probability, and predicts the most probable class."

    def describe_marker_difference(self, labels: list[Label]) -> str:
        return "the mean of the most distinct class minus the mean of all other samples"
