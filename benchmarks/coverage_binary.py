"""Simulations of whether the intervals, targets and probabilities for two classes hold on new patients."""

from typing import Any, TypeAlias

import numpy as np
import pandas as pd
from designs import SUBJECT_VARIANCE, VISIT_VARIANCE, Design
from scipy.special import expit, logit, ndtri

import detectpanel_py as dp
from detectpanel_py.metrics.auc import compute_auc
from detectpanel_py.metrics.delong import compute_auc_and_variance, estimate_added_auc
from detectpanel_py.metrics.meta_analysis import compute_logit_auc, pool_aucs
from detectpanel_py.metrics.performance import compute_binary_metrics
from detectpanel_py.metrics.scored_samples import ScoredSamples

PREVALENCE = 0.1
RATES = ["sensitivity", "specificity"]
CALIBRATION_METRICS = ["calibration_slope", "calibration_intercept"]
SUBGROUP_METRICS = ["AUC", *RATES, *CALIBRATION_METRICS]
ALL_METRICS = [
    *SUBGROUP_METRICS,
    "LR_positive",
    "LR_negative",
    "PPV",
    "NPV",
    "sensitivity_at_specificity",
    "partial_AUC",
]
MIN_AUC_FOR_SLOPE = 0.7  # The calibration slope of a weaker model is too unstable to report.
COMPARATOR_AUC = 0.65
NORMAL_INTERVAL_WIDTH = 3.92  # The width of a 95% interval, in standard errors.

Statistics: TypeAlias = dict[str, float]


def measure_coverage(estimates: pd.DataFrame, name: str, true_value: float | pd.Series) -> float:
    """Return the percentage of the defined intervals of the metric `name` that contain `true_value`."""
    low = estimates[f"{name}_low"]
    high = estimates[f"{name}_high"]
    is_covered = (low <= true_value) & (true_value <= high)
    return 100 * is_covered[low.notna()].mean()


def _compute_metrics(scored: ScoredSamples, threshold: float = 0.5) -> Statistics:
    return compute_binary_metrics(scored, scored.score >= threshold, scored.y_true, prevalence=PREVALENCE)


def _discover_and_score(design: Design, seed: int, **settings: Any) -> tuple[dp.Discovery, ScoredSamples]:
    """Return a discovery, and its final model's probabilities for new patients."""
    cohort, (new_values, new_metadata) = design.draw_cohorts(seed)
    groups = "subject" if design.visit_count > 1 else False
    fit = dp.discover_panel(*cohort, "y", preset="log", groups=groups, seed=seed, n_jobs=1, **settings)
    return fit, ScoredSamples.from_single_repeat(
        new_metadata["y"], fit.predict(new_values, check_scale=False)
    )


def _average_true_metrics(true_metrics: pd.DataFrame) -> pd.Series:
    """Return the mean of each metric. Ratios and predictive values are derived from the mean rates."""
    means = true_metrics.mean()
    means["LR_positive"] = means["sensitivity"] / (1 - means["specificity"])
    means["LR_negative"] = (1 - means["sensitivity"]) / means["specificity"]
    means["PPV"] = expit(np.log(means["LR_positive"]) + logit(PREVALENCE))
    means["NPV"] = expit(-(np.log(means["LR_negative"]) + logit(PREVALENCE)))
    return means


def simulate_discoveries(design: Design, strategy: str, cohort_count: int) -> Statistics:
    """Return the coverage of a discovery's intervals.

    The true value is the final models' mean on new patients. For calibration and added value it is the
    average estimate, since no final model stands for the splits' models.
    """
    performance_tables = []
    comparator_tables = []
    true_rows = []
    for seed in range(cohort_count):
        fit, new_scores = _discover_and_score(design, seed, strategy=strategy)
        performance_tables.append(dp.performance_table(fit, prevalence=PREVALENCE, subgroup="subgroup"))
        comparator_tables.append(fit.nested.comparators.rename(columns={"added_AUC": "added"}))
        true_rows.append(_compute_metrics(new_scores, fit.final_model.threshold))
    performance = pd.concat(performance_tables)
    overall = performance[performance["subgroup"] == "all"]
    subgroup = performance[performance["subgroup"] == "quarter"]
    true_metrics = pd.DataFrame(true_rows)
    true_values = _average_true_metrics(true_metrics)
    true_values[CALIBRATION_METRICS] = overall[CALIBRATION_METRICS].median()

    statistics = {}
    for name in ALL_METRICS:
        statistics[f"discovery: {name}, % covered"] = measure_coverage(overall, name, true_values[name])
    for name in SUBGROUP_METRICS:
        statistics[f"subgroup: {name}, % covered"] = measure_coverage(subgroup, name, true_values[name])
    for name, rows in pd.concat(comparator_tables).groupby("model"):
        statistics[f"discovery: added to {name}, % covered"] = measure_coverage(
            rows, "added", rows["added"].mean()
        )
    if design.subject_count >= 200:
        mean_width = (overall["AUC_high"] - overall["AUC_low"]).mean()
        needed_width = NORMAL_INTERVAL_WIDTH * overall["AUC"].std()
        statistics["discovery: AUC, width over needed, n of 200 or more"] = mean_width / needed_width
    if true_values["AUC"] >= MIN_AUC_FOR_SLOPE and strategy == "original":
        statistics[f"final model: median true slope, {strategy}"] = true_metrics["calibration_slope"].median()
    return statistics


def simulate_calibration(design: Design, strategy: str, cohort_count: int) -> Statistics:
    """Return the final model's median calibration slope on new patients. This needs no outer splits."""
    true_rows = []
    for seed in range(cohort_count // 2):
        (values, metadata), (new_values, new_metadata) = design.draw_cohorts(seed)
        classifier = dp.PanelClassifier(strategy=strategy, seed=seed, n_jobs=1)
        classifier.fit(values.T, metadata["y"], metadata["subject"] if design.visit_count > 1 else None)
        probabilities = classifier.predict_proba(new_values.T)[:, 1]
        true_rows.append(_compute_metrics(ScoredSamples.from_single_repeat(new_metadata["y"], probabilities)))
    true_metrics = pd.DataFrame(true_rows)
    is_informative = true_metrics["AUC"].mean() >= MIN_AUC_FOR_SLOPE
    slope = true_metrics["calibration_slope"].median() if is_informative else np.nan
    return {f"final model: median true slope, {strategy}": slope}


def simulate_threshold_targets(design: Design, strategy: str, cohort_count: int) -> Statistics:
    """Return the true sensitivity and specificity at the two thresholds of a grey zone.

    A confidence level is requested only where the smaller class is large enough to give it.
    """
    has_confidence = min(design.prevalence, 1 - design.prevalence) * design.subject_count >= 60
    settings = {"grey_zone": 0.9, "threshold_confidence": 0.9} if has_confidence else {"grey_zone": 0.95}
    true_rates = []
    for seed in range(cohort_count // 2):
        fit, scored = _discover_and_score(design, seed, strategy=strategy, outer_repeats=1, **settings)
        lower_threshold, upper_threshold = fit.final_model.grey_zone
        sensitivity = (scored.score[scored.y_true] >= lower_threshold).mean()
        specificity = (scored.score[~scored.y_true] < upper_threshold).mean()
        true_rates.append([sensitivity, specificity])
    rates = pd.DataFrame(true_rates, columns=RATES)
    if has_confidence:
        percentages = 100 * (rates >= 0.9).mean()
        return percentages.add_prefix("target 0.9 at confidence 0.9: % of models that reach the ").to_dict()
    return rates.mean().add_prefix("target 0.95: mean true ").to_dict()


def _simulate_scores(
    rng: np.random.Generator, case_count: int, control_count: int, auc: float, distribution: str
) -> ScoredSamples:
    """Return a locked model's probabilities in a new cohort, for a model whose true AUC is `auc`."""
    subject_count = case_count + control_count
    subjects = np.repeat(np.arange(subject_count), 3 if distribution == "three visits" else 1)
    is_case = subjects < case_count
    if distribution == "skewed":
        scores = rng.exponential(size=len(subjects)) * np.where(is_case, auc / (1 - auc), 1)
        return ScoredSamples.from_single_repeat(is_case, expit(np.log(scores) - logit(auc) / 2), subjects)
    subject_levels = rng.normal(size=subject_count)[subjects]
    noise = np.sqrt(SUBJECT_VARIANCE) * subject_levels + np.sqrt(VISIT_VARIANCE) * rng.normal(
        size=len(subjects)
    )
    effect = np.sqrt(2) * ndtri(auc)
    return ScoredSamples.from_single_repeat(
        is_case, expit(effect * (noise + effect * (is_case - 0.5))), subjects
    )


def simulate_external_validations(
    class_sizes: tuple[int, int], auc: float, distribution: str, cohort_count: int
) -> Statistics:
    """Return the coverage of a locked model's intervals, in cohorts of `class_sizes` cases and controls."""
    case_count, control_count = class_sizes
    rng = np.random.default_rng([case_count, control_count, int(100 * auc), len(distribution)])
    multiplier = 200_000 // sum(class_sizes)
    population = _simulate_scores(rng, multiplier * case_count, multiplier * control_count, auc, distribution)
    true_values = _compute_metrics(population) | {"added": auc - COMPARATOR_AUC}
    rows = []
    for _ in range(2 * cohort_count):
        scored = _simulate_scores(rng, case_count, control_count, auc, distribution)
        comparator = _simulate_scores(rng, case_count, control_count, COMPARATOR_AUC, distribution).score
        difference = compute_auc(scored.y_true, scored.score) - compute_auc(scored.y_true, comparator)
        _, low, high = estimate_added_auc(difference, scored, comparator)
        rows.append(_compute_metrics(scored) | {"added_low": low, "added_high": high})
    estimates = pd.DataFrame(rows)
    return {
        f"external: {name}, % covered": measure_coverage(estimates, name, true_values[name])
        for name in [*ALL_METRICS, "added"]
    }


def simulate_meta_analyses(
    study_count: int, class_size: int, auc: float, tau: float, cohort_count: int
) -> Statistics:
    """Return the coverage of the pooled AUC's two intervals. `tau` is the SD of the logit AUC."""
    rng = np.random.default_rng([study_count, class_size])
    rows = []
    for _ in range(2 * cohort_count):
        *study_aucs, new_study_auc = expit(logit(auc) + tau * rng.normal(size=study_count + 1))
        logit_estimates = []
        for study_auc in study_aucs:
            scored = _simulate_scores(rng, class_size, class_size, study_auc, "normal")
            estimate, variance = compute_auc_and_variance(scored.y_true, scored.score, scored.subjects)
            logit_estimates.append(compute_logit_auc(estimate, variance, (class_size, class_size)))
        rows.append(pool_aucs(*np.transpose(logit_estimates)) | {"new_study_auc": new_study_auc})
    estimates = pd.DataFrame(rows)
    return {
        "studies: pooled AUC, % covered": measure_coverage(estimates, "AUC", auc),
        "studies: AUC in a new study, % covered": measure_coverage(
            estimates, "prediction", estimates["new_study_auc"]
        ),
    }


def simulate_other_platform(prevalence: float, cohort_count: int) -> Statistics:
    """Return the mean difference in the rates between a rescaled platform and the original one."""
    effects = (1.5,) * 3
    errors = []
    for seed in range(cohort_count // 10):
        (values, metadata), _ = Design(200, 0.5, effects).draw_cohorts(seed)
        (new_values, new_metadata), _ = Design(400, prevalence, effects).draw_cohorts(seed)
        model = dp.fit_panel(
            values, metadata["y"], ["f0", "f1", "f2"], preset="log", threshold_method="midpoint"
        )
        original = dp.validate_external(model, new_values, new_metadata, "y", groups=False)
        rescaled = dp.validate_external(
            model, 2 * new_values - 5, new_metadata, "y", groups=False, platform="different", preset="log"
        )
        errors.append(rescaled.performance.loc[0, RATES] - original.performance.loc[0, RATES])
    return pd.DataFrame(errors).mean().add_prefix("other platform: error of the ").to_dict()
