"""Recorded R results, and shortcuts for building the metrics' inputs."""

import json
from pathlib import Path

import numpy as np

from detectpanel_py.metrics.performance import compute_binary_metrics
from detectpanel_py.metrics.scored_samples import ScoredSamples

R_REFERENCE = json.loads((Path(__file__).parent / "performance_reference.json").read_text())


def load_reference_cohort(name):
    """Return the classes and the probabilities of a cohort of record_performance.R."""
    cohort = R_REFERENCE["cohorts"][name]
    return np.array(cohort["y"], bool), np.array(cohort["probability"])


def compute_metrics(y_true, probability, subjects=None, prevalence=None):
    """Return the performance row of one repeat, at a threshold of 0.5."""
    scored = ScoredSamples.from_single_repeat(y_true, probability, subjects)
    return compute_binary_metrics(scored, scored.score >= 0.5, scored.y_true, prevalence=prevalence)


def replicate_repeat(scored, repeat_count):
    """Return `repeat_count` identical repeats of one."""
    rows = np.tile(np.arange(len(scored.y_true)), repeat_count)
    return scored.subset(rows)._replace(repeats=np.repeat(range(repeat_count), len(scored.y_true)))
