"""The text of a binary outcome."""

from collections.abc import Mapping
from typing import Any, ClassVar

import numpy as np
import pandas as pd

from ..._utils.estimate_format import SummaryRows, format_estimate, format_percentage, format_threshold
from ..._utils.formatting import pluralize
from ...metrics.thresholds import TARGET_METHODS
from ...outcomes import BinaryOutcome
from ...outcomes.labels import REST
from ...outcomes.metric import PerformanceRow
from ...outcomes.predictor import HasDecisionRule
from ..blocks import Block, Text, format_cell
from .text import (
    BRIER_HEADING,
    CALIBRATION_READING,
    CALIBRATION_SLOPE_HEADING,
    Details,
    OutcomeText,
    build_confusion_table,
    build_estimate_table,
)

_DEFAULT_FIXED_THRESHOLD = 0.5
# Columns that a performance row may have. The headings are formatted with the row.
_OPTIONAL_HEADINGS = {
    "LR_positive": "Positive likelihood ratio",
    "LR_negative": "Negative likelihood ratio",
    "sensitivity_at_specificity": "Sensitivity at a specificity of {fixed_specificity:g}",
    "partial_AUC": "Partial AUC (mean sensitivity at specificities from {fixed_specificity:g} to 1)",
    "grey_share": "Proportion in the grey zone",
    "rule_out_sensitivity": "Sensitivity at the grey zone's lower threshold",
    "rule_in_specificity": "Specificity at the grey zone's upper threshold",
}
_THRESHOLD_METHOD_NAMES = {"youden": "Youden's index", "midpoint": "midpoint at Youden's index"}
_UNBOUNDED_RATIO_CAUSES = {
    "LR_positive": "there was no false positive",
    "LR_negative": "there was no true negative",
}
_METRICS_NOTE = (
    "A calibration slope below 1 means that the predicted probabilities are too extreme, and an intercept "
    "below 0 means that they are too high. The Brier score is their mean squared error. A likelihood ratio "
    "is the factor by which a positive or a negative result multiplies the odds of being a case."
)


class BinaryText(OutcomeText[BinaryOutcome]):
    """Describes a positive class against a negative one."""

    headline: ClassVar = {"AUC": "AUC", "sensitivity": "Sensitivity", "specificity": "Specificity"}
    meaning = (
        "The AUC is the probability that a case scores higher than a control: 0.5 is chance, and 1 is "
        "perfect discrimination."
    )
    notation = "P is the predicted probability, and logit(P) = ln(P / (1 − P))."
    variance_method = "DeLong's variance (DeLong et al. 1988)"

    def get_cohort_rows(self, class_sizes: np.ndarray) -> SummaryRows:
        outcome = self.outcome
        rest_labels = outcome.remove_rare_labels().negative_labels if outcome.negative == REST else []
        if outcome.rare_labels:
            rest_labels = [*rest_labels, pluralize(len(outcome.rare_labels), "rare label")]
        label_list = f": {', '.join(rest_labels)}" if rest_labels else ""
        return [
            ("Positive class", f"{outcome.positive} ({class_sizes[1]} samples)"),
            ("Negative class", f"{outcome.negative} ({class_sizes[0]} samples{label_list})"),
        ]

    def get_performance_rows(self, row: PerformanceRow, details: Details) -> SummaryRows:
        return [
            ("Sensitivity", format_estimate(row, "sensitivity")),
            ("Specificity", format_estimate(row, "specificity")),
            ("Calibration slope", format_estimate(row, "calibration_slope")),
            ("Calibration intercept", format_estimate(row, "calibration_intercept")),
            ("Brier score", f"{row['brier']:.3f}"),
            *_format_clinical_rows(row),
        ]

    def get_nested_rows(self, row: PerformanceRow, details: Details) -> SummaryRows:
        return [
            (
                "Held-out samples",
                f"sensitivity {row['sensitivity']:.3f}, specificity {row['specificity']:.3f}",
            ),
            ("Calibration slope", format_estimate(row, "calibration_slope")),
            *_format_clinical_rows(row),
        ]

    def get_model_rows(self) -> SummaryRows:
        return [("Positive class", f"{self.outcome.positive} (against {self.outcome.negative})")]

    def get_call_rows(self, model: HasDecisionRule) -> SummaryRows:
        method = _THRESHOLD_METHOD_NAMES.get(str(model.threshold_method), model.threshold_method)
        rows = [("Threshold", f"{format_threshold(model.threshold)} ({method})")]
        if model.grey_zone is not None:
            rows.append(("Grey zone", " to ".join(map(format_threshold, model.grey_zone))))
        return rows

    @property
    def question(self) -> str:
        return f"{self.outcome.positive} against {self.outcome.negative}"

    @property
    def goal(self) -> str:
        negative = "the other classes" if self.outcome.negative == REST else self.outcome.negative
        return f"distinguish {self.outcome.positive} from {negative}"

    def describe_classification(self, row: PerformanceRow) -> str:
        if pd.isna([row.get("sensitivity"), row.get("specificity")]).any():
            return ""
        negative = "other" if self.outcome.negative == REST else self.outcome.negative
        text = (
            f"At the threshold, {format_percentage(row['sensitivity'])} of {self.outcome.positive} samples "
            f"and {format_percentage(row['specificity'])} of {negative} samples were classified correctly "
            "(sensitivity and specificity)."
        )
        if pd.notna([row.get("prevalence"), row.get("PPV"), row.get("NPV")]).all():
            text += (
                f" At a prevalence of {row['prevalence']:.3g}, {format_percentage(row['PPV'])} of positive "
                f"results and {format_percentage(row['NPV'])} of negative results would be correct."
            )
        return text

    def build_tables(
        self, row: PerformanceRow, details: Details, *, has_repeats: bool = False
    ) -> list[Block]:
        headings = {
            **self.headline,
            "calibration_slope": CALIBRATION_SLOPE_HEADING,
            "calibration_intercept": "Calibration intercept (ideal: 0)",
            "brier": BRIER_HEADING,
        }
        headings |= {
            name: heading.format(**row) for name, heading in _OPTIONAL_HEADINGS.items() if name in row
        }
        if pd.notna(row["prevalence"]):
            prevalence = f"at a prevalence of {row['prevalence']:g}"
            headings["calibration_intercept"] = f"Calibration intercept {prevalence} (ideal: 0)"
            headings["PPV"] = f"Positive predictive value {prevalence}"
            headings["NPV"] = f"Negative predictive value {prevalence}"
        # A ratio with a denominator of zero has no estimate, but it has a lower limit.
        unbounded_names = [name for name in _UNBOUNDED_RATIO_CAUSES if np.isinf(row.get(name, 0))]
        finite_row = {**row, **dict.fromkeys(unbounded_names, np.nan)}
        sentences = [_METRICS_NOTE, *(_describe_unbounded_ratio(row, name) for name in unbounded_names)]
        blocks: list[Block] = [build_estimate_table(finite_row, headings), Text(" ".join(sentences), "note")]
        if "TP" in row:
            class_names = [str(self.outcome.positive), str(self.outcome.negative)]
            counts = np.array([[row["TP"], row["FN"]], [row["FP"], row["TN"]]])
            class_sizes = self.outcome.evaluator.get_class_sizes(row)[::-1]
            blocks.append(build_confusion_table(class_names, counts, class_sizes, has_repeats=has_repeats))
        return blocks

    @property
    def captions(self) -> dict[str, str]:
        outcome = self.outcome
        return {
            "roc": (
                "The ROC curve shows the sensitivity and the specificity at every threshold, and its area is "
                "the AUC. In cross-validation it is the mean of the outer splits' curves. The point marks "
                "the threshold in use, and the dashed diagonal is chance."
            ),
            "calibration": (
                f"Each point is a group of samples with similar predictions, and shows the proportion that "
                f"were {outcome.positive} against their mean predicted probability. {CALIBRATION_READING} "
                f"The ticks mark the predictions for {outcome.positive} (top) and {outcome.negative} "
                "(bottom). The proportions are those of these samples, whatever prevalence was stated."
            ),
            "decision_curve": (
                "Net benefit counts the true positives and subtracts the false positives, which weigh more "
                "the higher the probability at which one would treat. The model is useful at the thresholds "
                "where its curve lies above those for treating everyone and treating no one."
            ),
        }

    @property
    def study_captions(self) -> dict[str, str]:
        roc_caption = (
            "The ROC curve of each held-out study that has both classes. A curve nearer the upper left "
            "corner separates the classes better, and the dashed diagonal is chance."
        )
        return super().study_captions | {"roc": roc_caption}

    @property
    def methods(self) -> str:
        return (
            "Sensitivity and specificity have Wilson CIs (Wilson 1927), from which the CIs of likelihood "
            "ratios and predictive values were derived (Donner and Zou 2012). In cross-validation, the CIs "
            "were widened to allow for the selection of the markers. All CIs allow for repeated samples of a "
            "subject (for the AUC, Obuchowski 1997). The calibration slope and intercept come from logistic "
            "regressions of the outcome on the predicted log odds. Net benefit follows Vickers and Elkin "
            "2006."
        )

    @property
    def output(self) -> str:
        return (
            "The model returns the probability of {positive}, and predicts that class at {threshold} or more."
        )

    def describe_threshold(self, settings: Mapping[str, Any]) -> list[str]:
        sentences = [f"The threshold was {_describe_threshold_method(settings)}."]
        grey_zone = settings.get("grey_zone")
        if grey_zone:
            sentences.append(
                f"A grey zone lay between thresholds for a sensitivity of {grey_zone[0]:g} and a specificity "
                f"of {grey_zone[1]:g}."
            )
        has_target = grey_zone or settings.get("threshold_method") in TARGET_METHODS
        # A result that records no `grey_zone` setting did not set its thresholds out of fold.
        if has_target and "grey_zone" in settings:
            confidence = settings.get("threshold_confidence")
            guarantee = "on average"
            if confidence is not None:
                guarantee = f"with a probability of {confidence:g} (Tong et al. 2018)"
            sentences.append(
                "A threshold for a target was an order statistic of held-out scores, chosen to meet it "
                f"{guarantee}. In each outer split the scores came from {settings['inner_v']} inner splits "
                "that repeated the whole selection."
            )
        return sentences


def _describe_threshold_method(settings: Mapping[str, Any]) -> str:
    """Return the phrase that completes "The threshold was"."""
    method = settings.get("threshold_method")
    target = settings.get("threshold_target")
    if method == "fixed":
        return f"fixed at {_DEFAULT_FIXED_THRESHOLD if target is None else target:g}"
    if method in TARGET_METHODS:
        return f"set for a {method} of {target:g}"
    youden_threshold = "the training probability that maximised Youden's index (Youden 1950)"
    if method == "midpoint":
        return f"halfway between {youden_threshold} and the next lower one"
    return youden_threshold


def _format_clinical_rows(row: PerformanceRow) -> SummaryRows:
    """Return the lines on predictive values and on the grey zone, if those were requested."""
    rows = []
    if pd.notna(row["prevalence"]):
        predictive_values = f"PPV {format_estimate(row, 'PPV')}, NPV {format_estimate(row, 'NPV')}"
        rows.append((f"At a prevalence of {row['prevalence']:g}", predictive_values))
    if "grey_share" in row:
        proportion = format_estimate(row, "grey_share")
        rates = f"sensitivity {row['rule_out_sensitivity']:.3f}, specificity {row['rule_in_specificity']:.3f}"
        rows.append(("Proportion in the grey zone", f"{proportion}; its thresholds give {rates}"))
    return rows


def _describe_unbounded_ratio(row: PerformanceRow, name: str) -> str:
    return (
        f"The {_OPTIONAL_HEADINGS[name].lower()} cannot be estimated because "
        f"{_UNBOUNDED_RATIO_CAUSES[name]}; its 95% CI starts at {format_cell(row[f'{name}_low'])}."
    )
