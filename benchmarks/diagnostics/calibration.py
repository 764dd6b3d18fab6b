"""The warning that a validation's risks are wrong.

Whether a model is calibrated on real outcomes is unknown. So each trial keeps a real model's predictions for
the other half of a cohort, and draws outcomes from those risks, or from risks with a injected error.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import softmax

import detectpanel_py as dp
from detectpanel_py.diagnostics.calibration import check_calibration
from detectpanel_py.metrics.cross_validation import NO_INFLATION
from detectpanel_py.metrics.performance import DEFAULT_SPECIFICITY
from detectpanel_py.validation.tables import build_prediction_table

from .trials import RealCohort, Trial

_DRAW_COUNT = 3
_SAMPLE_COUNT = 200
# Scenario -> the true slope, and the true shift in the log odds of the last class or in the log hazard.
_SCENARIOS = {
    "calibrated": (1.0, 0.0),
    "odds or hazard 2.7 times too high": (1.0, -1.0),
    "slope of 0.5": (0.5, 0.0),
}


def _draw_classes(response: np.ndarray, slope: float, shift: float, rng: np.random.Generator) -> np.ndarray:
    """Return class codes that are drawn from the predicted probabilities, after a miscalibration."""
    probabilities = response if response.ndim == 2 else np.column_stack([1 - response, response])
    log_odds = slope * np.log(probabilities.clip(1e-12))
    log_odds[:, -1] += shift
    cumulative_probabilities = softmax(log_odds, axis=1).cumsum(axis=1)
    return (cumulative_probabilities < rng.random((len(response), 1))).sum(axis=1)


def _draw_survival(outcome: Any, log_hazard: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Return events and times under the model's baseline hazard, with independent censoring."""
    times = np.linspace(0, outcome.follow_up, 2001)[1:]
    is_alive = outcome.predict_survival(log_hazard, times) > rng.random((len(log_hazard), 1))
    event_times = np.append(times, np.inf)[is_alive.sum(axis=1)] - times[0] / 2
    censoring_times = np.minimum(rng.uniform(0, 2 * outcome.follow_up, len(log_hazard)), times[-1])
    return np.column_stack([event_times <= censoring_times, np.minimum(event_times, censoring_times)])


def _is_miscalibrated(model: Any, y_true: np.ndarray, response: np.ndarray) -> bool:
    ids = pd.RangeIndex(len(response))
    predictions = build_prediction_table(ids, y_true, response, model, ids.to_numpy())
    evaluator = model.outcome.evaluator
    performance = evaluator.compute_performance(predictions, None, NO_INFLATION, DEFAULT_SPECIFICITY)
    details = evaluator.compute_details(predictions, NO_INFLATION)
    return bool(check_calibration(model.outcome, performance, details))


def run_cohort_trials(cohort: RealCohort) -> Iterator[Trial]:
    training_ids, new_ids = cohort.split_halves(0)
    fit = cohort.discover(training_ids, outer_v=2)
    model = fit.final_model
    try:
        result = dp.validate_external(fit, cohort.counts[new_ids], cohort.metadata.loc[new_ids])
    except dp.InputError:
        return
    response = result.outcome.evaluator.extract_scores(result.predictions).score
    rng = np.random.default_rng(0)
    for scenario, (slope, shift) in _SCENARIOS.items():
        # The false alarms are measured at the half's own size too, where the intervals are least exact.
        is_faulty = scenario != "calibrated"
        sample_counts = [_SAMPLE_COUNT] if is_faulty else [_SAMPLE_COUNT, len(response)]
        for sample_count in sample_counts:
            for _ in range(_DRAW_COUNT):
                scores = rng.choice(response, sample_count)
                if model.outcome.is_classification:
                    y_true = _draw_classes(scores, slope, shift, rng)
                else:
                    y_true = _draw_survival(model.outcome, slope * scores + shift, rng)
                is_flagged = _is_miscalibrated(model, y_true, scores)
                yield Trial("calibration", f"{scenario}; {model.outcome.title}", is_faulty, is_flagged)
