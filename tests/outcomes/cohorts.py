"""Small simulated cohorts of normal log values, in which f0, f1 and f2 carry the outcome."""

import numpy as np
import pandas as pd

import detectpanel_py as dp

OUTCOME_ARGUMENTS = {
    "classes": {"outcome": "kind", "classes": "all"},
    "survival": {"outcome": "event", "time": "months"},
}


def simulate_cohort(seed=0, n=120, features=40, effect=1.0, prefix="s"):
    """Return a matrix of features x samples, and metadata with both a class and a time to event.

    f0 and f1 follow the class in column "kind". f2 and the stage raise the hazard.
    """
    rng = np.random.default_rng(seed)
    class_codes = np.arange(n) % 3
    values = rng.normal(size=(features, n))
    values[:2] += 2 * effect * (class_codes == np.array([[1], [2]]))
    stage_codes = rng.integers(0, 2, n)
    event_times = 30 * rng.exponential(size=n) / np.exp(effect * values[2] + 0.7 * stage_codes)
    censoring_times = rng.uniform(10, 80, n)
    metadata = {
        "kind": np.array(["lung", "colon", "breast"])[class_codes],
        "event": (event_times <= censoring_times).astype(int),
        "months": np.minimum(event_times, censoring_times).round(1),
        "stage": np.array(["early", "late"])[stage_codes],
        "site": np.arange(n) // 3 % 3,
        "year": 2000 + np.arange(n) * 10 // n,
    }
    sample_ids = [f"{prefix}{seed}_{index}" for index in range(n)]
    feature_ids = [f"f{index}" for index in range(features)]
    return pd.DataFrame(values + 8, feature_ids, sample_ids), pd.DataFrame(metadata, sample_ids)


def run_discovery(outcome_type, values, metadata, function=dp.discover_panel, **overrides):
    """Call `function` on a simulated cohort, with the arguments of `outcome_type` and one outer repeat."""
    arguments = OUTCOME_ARGUMENTS[outcome_type] | {"preset": "log", "outer_repeats": 1} | overrides
    return function(values, metadata, **arguments)


def run_binary_discovery(values, metadata, *arguments, **overrides):
    """Return a discovery of two classes with the accurate strategy and one outer repeat."""
    settings = {"preset": "log", "outer_repeats": 1, "strategy": "accurate"} | overrides
    return dp.discover_panel(values, metadata, *arguments, **settings)


def save_and_load(model):
    """Return `model` after a round trip through the text of its file."""
    return dp.PanelModel.from_json(model.to_json())


def assert_same_predictions(fit, expected_fit):
    pd.testing.assert_frame_equal(fit.nested.predictions, expected_fit.nested.predictions)


def fit_logistic_models():
    """Return an "unpenalised" and a "penalised" model of the example data, with one imputed value."""
    markers = ["1636_g_at", "40202_at"]
    expression, metadata = dp.load_example()
    expression.loc[markers[0], expression.columns[0]] = np.nan
    separated_expression = expression + 20 * (metadata["group"] == "BCR/ABL")
    unpenalised = dp.fit_panel(expression, metadata["group"], markers, preset="log")
    penalised = dp.fit_panel(separated_expression, metadata["group"], markers, preset="log")
    assert unpenalised.fit_method == "glm"
    assert penalised.fit_method == "ridge_fallback"
    return {"unpenalised": unpenalised, "penalised": penalised}
