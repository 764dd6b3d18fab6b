"""The row of metrics that every type of validation reports for a binary outcome."""

import numpy as np

from .calibration import estimate_calibration_intercept, estimate_calibration_slope
from .cross_validation import NO_INFLATION, VarianceInflation
from .delong import estimate_auc
from .rates import compute_likelihood_ratios, compute_predictive_values, estimate_rate
from .roc import estimate_high_specificity_metrics
from .scored_samples import Interval, ScoredSamples
from .thresholds import GREY_ZONE, ZONES

DEFAULT_SPECIFICITY = 0.9


def flatten_intervals(intervals: dict[str, Interval]) -> dict[str, float]:
    """Return the columns `<name>`, `<name>_low` and `<name>_high` for each interval."""
    columns = {}
    for name, (estimate, low, high) in intervals.items():
        columns[name] = float(estimate)
        columns[f"{name}_low"] = float(low)
        columns[f"{name}_high"] = float(high)
    return columns


def _estimate_sensitivity_and_specificity(
    scored: ScoredSamples, y_predicted: np.ndarray, inflation: VarianceInflation
) -> tuple[Interval, Interval]:
    correct = scored._replace(y_true=y_predicted == scored.y_true)
    cases = correct.subset(scored.y_true)
    controls = correct.subset(~scored.y_true)
    return (
        estimate_rate(cases, inflation.factor, inflation.training_sensitivities),
        estimate_rate(controls, inflation.factor, inflation.training_specificities),
    )


def _compute_mean_counts(
    sensitivity: float, specificity: float, case_count: int, control_count: int
) -> dict[str, float]:
    """Return the confusion counts, which are means over the repeats and so may be fractional."""
    correct_counts = np.nan_to_num([sensitivity * case_count, specificity * control_count])
    true_positives, true_negatives = correct_counts.round(9).tolist()
    return {
        "TP": true_positives,
        "FN": case_count - true_positives,
        "FP": control_count - true_negatives,
        "TN": true_negatives,
    }


def compute_binary_metrics(
    scored: ScoredSamples,
    y_predicted: np.ndarray,
    sample_classes: np.ndarray,
    inflation: VarianceInflation = NO_INFLATION,
    prevalence: float | None = None,
    fixed_specificity: float = DEFAULT_SPECIFICITY,
    study_codes: np.ndarray | None = None,
) -> dict[str, float]:
    """Return one row of the performance table. A metric that is undefined for these samples is NaN.

    Args:
        scored: The predicted probabilities.
        y_predicted: (n_rows,): whether each row was called positive.
        sample_classes: (n_samples,): `scored.y_true` with each sample once.
        inflation: The variance that selection adds.
        prevalence: That of the target population. The predictive values need it.
        fixed_specificity: Where the ROC curve is read for the sensitivity and the partial AUC.
        study_codes: (n_rows,): the studies within which the calibration slope is estimated.
    """
    case_count = int(sample_classes.sum())
    control_count = int((~sample_classes).sum())
    sensitivity, specificity = _estimate_sensitivity_and_specificity(scored, y_predicted, inflation)
    lr_positive, lr_negative = compute_likelihood_ratios(sensitivity, specificity)
    prevalence_or_nan = np.nan if prevalence is None else prevalence
    ppv, npv = compute_predictive_values((lr_positive, lr_negative), prevalence_or_nan)
    fixed_sensitivity, partial_auc = estimate_high_specificity_metrics(
        scored, fixed_specificity, inflation.factor
    )
    main_intervals = {
        "AUC": estimate_auc(scored, inflation.factor),
        "sensitivity": sensitivity,
        "specificity": specificity,
        "calibration_slope": estimate_calibration_slope(scored, inflation.factor, study_codes),
        "calibration_intercept": estimate_calibration_intercept(scored, prevalence),
    }
    return {
        "n": len(sample_classes),
        "n_positive": case_count,
        "n_negative": control_count,
        "n_subjects": len(np.unique(scored.subjects)),
        **flatten_intervals(main_intervals),
        "brier": float(np.mean((scored.score - scored.y_true) ** 2)),
        "prevalence": prevalence_or_nan,
        **flatten_intervals({"PPV": ppv, "NPV": npv, "LR_positive": lr_positive, "LR_negative": lr_negative}),
        **_compute_mean_counts(sensitivity[0], specificity[0], case_count, control_count),
        "fixed_specificity": fixed_specificity,
        **flatten_intervals({"sensitivity_at_specificity": fixed_sensitivity, "partial_AUC": partial_auc}),
    }


def _weight_by_prevalence(case_rate: Interval, control_rate: Interval, prevalence: float) -> Interval:
    """Return a rate in a population with this `prevalence`. The two classes' margins add in quadrature."""
    estimate = prevalence * case_rate[0] + (1 - prevalence) * control_rate[0]
    case_margins = prevalence * (np.array(case_rate[1:]) - case_rate[0])
    control_margins = (1 - prevalence) * (np.array(control_rate[1:]) - control_rate[0])
    lower_margin, upper_margin = np.hypot(case_margins, control_margins)
    return estimate, estimate - lower_margin, estimate + upper_margin


def compute_grey_zone_metrics(
    scored: ScoredSamples, zones: np.ndarray, inflation: VarianceInflation, prevalence: float | None
) -> dict[str, float]:
    """Return the fraction in the grey zone, the rule-out sensitivity and the rule-in specificity.

    `zones` (n_rows,) holds values of `ZONES`. With a `prevalence`, the fraction is that of the population.
    """
    is_negative, is_grey, is_positive = (zones == zone for zone in ZONES)

    def estimate_class_rate(is_counted: np.ndarray, class_mask: np.ndarray) -> Interval:
        return estimate_rate(scored._replace(y_true=is_counted).subset(class_mask), inflation.factor)

    if prevalence is None:
        grey_fraction = estimate_rate(scored._replace(y_true=is_grey), inflation.factor)
    else:
        case_rate = estimate_class_rate(is_grey, scored.y_true)
        control_rate = estimate_class_rate(is_grey, ~scored.y_true)
        grey_fraction = _weight_by_prevalence(case_rate, control_rate, prevalence)
    return flatten_intervals(
        {
            f"{GREY_ZONE}_share": grey_fraction,
            "rule_out_sensitivity": estimate_class_rate(~is_negative, scored.y_true),
            "rule_in_specificity": estimate_class_rate(~is_positive, ~scored.y_true),
        }
    )
