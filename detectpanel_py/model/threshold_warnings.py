"""Checks of a decision threshold: whether a cohort is large enough to set it, and whether it is useful."""

import math

from ..cohort import Cohort
from ..config.settings import Settings
from ..errors import Diagnostic, InputError
from ..messages import Argument, Message
from ..metrics.delong import count_subjects_by_class
from ..metrics.thresholds import TARGET_METHODS, count_required_subjects
from .fitting import PanelFit

_MIN_USEFUL_RATE = 0.05


def _list_targets(settings: Settings) -> list[tuple[str, float]]:
    """Return the distinct pairs of "sensitivity" or "specificity" and its target: the threshold's first."""
    threshold_settings = settings.threshold
    targets = []
    if threshold_settings.threshold_method in TARGET_METHODS:
        assert threshold_settings.threshold_target is not None
        targets.append((str(threshold_settings.threshold_method), threshold_settings.threshold_target))
    if threshold_settings.grey_zone is not None:
        targets.extend(zip(TARGET_METHODS, threshold_settings.grey_zone, strict=True))
    return list(dict.fromkeys(targets))


def build_subject_count_warnings(cohort: Cohort, settings: Settings) -> list[Diagnostic]:
    """Return a warning for each target sensitivity or specificity for which there are too few subjects."""
    confidence = settings.threshold.threshold_confidence
    warnings = []
    for rate_name, target in _list_targets(settings):
        case_count, control_count = count_subjects_by_class(cohort.y == 1, cohort.subject_codes)
        subject_count = case_count if rate_name == "sensitivity" else control_count
        required_count = count_required_subjects(target, confidence)
        if subject_count >= required_count:
            continue
        subject_type = "cases" if rate_name == "sensitivity" else "controls"
        required_text = f"at least {required_count:,}" if required_count < math.inf else "infinitely many"
        confidence_text = "" if confidence is None else f", with a confidence of {confidence:g},"
        warnings.append(
            Diagnostic(
                "too_few_subjects_for_target",
                f"There are too few {subject_type} to set the threshold: a {rate_name} of {target:g} on new "
                f"patients{confidence_text} needs {required_text} {subject_type}, and there are "
                f"{subject_count}. They support a {rate_name} of about "
                f"{subject_count / (subject_count + 1):.2f} at best.",
                f"Add {subject_type}, or lower the target.",
            )
        )
    return warnings


def require_enough_subjects(cohort: Cohort, settings: Settings) -> None:
    """Raise `InputError` if `threshold_confidence` cannot be reached. Without it, a shortage only warns."""
    if settings.threshold.threshold_confidence is None:
        return
    warnings = build_subject_count_warnings(cohort, settings)
    if warnings:
        raise InputError(warnings[0].finding, warnings[0].remedy)


def build_degenerate_threshold_warnings(sensitivity: float, specificity: float) -> list[Diagnostic]:
    """Return a warning if a threshold with these rates gives nearly every sample the same call."""
    if not (sensitivity < _MIN_USEFUL_RATE or specificity < _MIN_USEFUL_RATE):
        return []
    call = "positive" if specificity < sensitivity else "negative"
    return [
        Diagnostic(
            "useless_threshold",
            f"The threshold classifies all or nearly all samples as {call}, so the predicted classes are "
            "uninformative.",
            Message(
                "Choose a less extreme ",
                Argument("threshold_target"),
                ", or find a panel that discriminates better.",
            ),
        )
    ]


def build_threshold_warnings(fit: PanelFit, cohort: Cohort, settings: Settings) -> list[Diagnostic]:
    """Return the warnings of both checks, for a fit on the whole cohort."""
    warnings = build_subject_count_warnings(cohort, settings)
    rates = fit.compute_training_rates(cohort.y_true)
    if len(fit.marker_indices) and rates:
        warnings += build_degenerate_threshold_warnings(*rates)
    return warnings
