"""Operating tables: what thresholds for target sensitivities and specificities achieve on new samples."""

import numpy as np
import pandas as pd

from ..discovery.estimates import HELD_OUT_SAMPLES
from ..metrics.delong import count_subjects_by_class
from ..metrics.operating_points import (
    MIN_SUPPORT,
    OPERATING_TARGETS,
    build_operating_table,
    compute_empirical_thresholds,
)
from ..metrics.scored_samples import ScoredSamples
from ..model.accessors import get_training_class_counts
from ..model.panel_model import PanelModel

_RATE_NAMES = ("sensitivity", "specificity")


def build_model_operating_table(model: PanelModel, scored: ScoredSamples) -> pd.DataFrame:
    """Evaluate the discovery's thresholds on `scored`. If the model has none, set them on these samples."""
    if model.cutoffs is not None:
        control_count, case_count = get_training_class_counts(model)
        return build_operating_table(
            model.cutoffs, scored, (case_count, control_count), set_on=HELD_OUT_SAMPLES
        )
    if scored.has_both_classes:
        thresholds = compute_empirical_thresholds(scored)
    else:
        thresholds = np.full(len(_RATE_NAMES) * len(OPERATING_TARGETS), np.nan)
    return build_operating_table(thresholds, scored, set_on="this cohort").dropna(subset="cutoff")


def _evaluate_training_thresholds(training: ScoredSamples, test: ScoredSamples) -> pd.DataFrame:
    """Set a threshold for each target on `training`, and return the rates that it achieves on `test`."""
    subject_counts = count_subjects_by_class(training.y_true, training.subjects)
    table = build_operating_table(compute_empirical_thresholds(training), test, subject_counts)
    return table.drop(columns="too_few_samples")


def build_study_operating_tables(
    all_studies: ScoredSamples,
    holdouts: dict[str, tuple[ScoredSamples, ScoredSamples]],
    refits: list[ScoredSamples],
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Return the operating table of a leave-one-study-out validation, and its long form.

    Args:
        all_studies: The final model's scores of all samples.
        holdouts: For each study, the scores of the model that was discovered without it: first of that
            model's training samples, which set its thresholds, and then of the study.
        refits: The training scores of the final panel, refitted without each study.

    Returns:
        A table with a row for each target, and one with a row for each target and held-out study.
    """
    study_tables = {study: _evaluate_training_thresholds(*scores) for study, scores in holdouts.items()}
    by_study = pd.concat(study_tables, names=["study"])
    by_target = by_study.groupby(level=1)
    refit_thresholds = pd.DataFrame([compute_empirical_thresholds(scores) for scores in refits])

    table = _evaluate_training_thresholds(all_studies, all_studies)[["measure", "target", "cutoff"]]
    table["cutoff_sd"] = by_target["cutoff"].std()
    table["cutoff_sd_same_panel"] = refit_thresholds.std()
    for rate in _RATE_NAMES:
        table[[f"{rate}_mean", f"{rate}_min", f"{rate}_max"]] = by_target[rate].agg(["mean", "min", "max"])
    table["support"] = by_target["support"].min()
    table["too_few_samples"] = table["support"] < MIN_SUPPORT
    for study in holdouts:
        for rate in _RATE_NAMES:
            table[f"{rate} in {study}"] = by_study.loc[study, rate]
    return table, by_study.reset_index("study").reset_index(drop=True)
