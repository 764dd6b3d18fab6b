"""The gate for new data: a model of half a cohort predicts the other half, with and without faults."""

from collections.abc import Callable, Iterator

import numpy as np
import pandas as pd

import detectpanel_py as dp
from detectpanel_py.model.gate import OK

from .trials import RealCohort, Trial

REFUSAL = "new data: refusal of a batch"
NO_CALL = "new data: no call for a sample"
SINGLE_SAMPLE_COUNT = 8
SMALL_BATCH_SIZE = 8
Fault = Callable[[pd.DataFrame], pd.DataFrame]


def convert_to_tpm(counts: pd.DataFrame) -> pd.DataFrame:
    """Return TPM, for simulated feature lengths whose log2 has an SD of 1."""
    rates = counts.div(np.exp2(np.random.default_rng(0).normal(size=len(counts))), axis=0)
    return 1e6 * rates / rates.sum()


_COUNT_FAULTS: dict[str, Fault] = {"TPM for counts": convert_to_tpm, "logs for linear values": np.log1p}
_FAULTS: dict[str, dict[str, Fault]] = {
    "log": {
        "ln for log2": lambda values: values * np.log(2),
        "log10 for log2": lambda values: values * np.log10(2),
        "linear values for logs": lambda values: np.exp2(values.clip(upper=50)),
    },
    "counts": _COUNT_FAULTS,
    "sparse_counts": _COUNT_FAULTS,
    "proportion": {"percent for fractions": lambda values: 100 * values},
    "intensity": {"logs for linear values": np.log1p, "another unit (x 1000)": lambda values: 1000 * values},
    "ct": {"delta Ct for Ct": lambda values: values - values.median()},
}


def predict_status(model: dp.PanelModel, values: pd.DataFrame) -> np.ndarray | None:
    """Return each sample's status, or None if the batch is refused."""
    try:
        return model.predict(values, "table")["status"].to_numpy()
    except dp.InputError:
        return None


def is_last_sample_called(model: dp.PanelModel, values: pd.DataFrame) -> bool:
    statuses = predict_status(model, values)
    return statuses is not None and statuses[-1] == OK


def run_valid_trials(
    model: dp.PanelModel, values: pd.DataFrame, y: pd.Series, layout: str
) -> Iterator[Trial]:
    statuses = predict_status(model, values)
    yield Trial(REFUSAL, f"half a cohort, {layout}", False, statuses is None)
    for _, batch in y.groupby(y):
        is_refused = predict_status(model, values[batch.index]) is None
        yield Trial(REFUSAL, f"one class, {layout}", False, is_refused)
    is_refused = predict_status(model, values.iloc[:, :SMALL_BATCH_SIZE]) is None
    yield Trial(REFUSAL, f"{SMALL_BATCH_SIZE} samples, {layout}", False, is_refused)
    # No sample is excluded, so a justified no-call for missing markers counts as a false alarm too.
    for status in () if statuses is None else statuses:
        yield Trial(NO_CALL, f"within half a cohort, {layout}", False, status != OK)
    for sample in values.columns[:SINGLE_SAMPLE_COUNT]:
        yield Trial(NO_CALL, f"alone, {layout}", False, not is_last_sample_called(model, values[[sample]]))


def run_fault_trials(model: dp.PanelModel, values: pd.DataFrame, fault: str, layout: str) -> Iterator[Trial]:
    yield Trial(REFUSAL, f"{fault}, {layout}", True, predict_status(model, values) is None)
    is_called = is_last_sample_called(model, values.iloc[:, :1])
    yield Trial(NO_CALL, f"{fault}, alone, {layout}", True, not is_called)


def run_blank_trials(model: dp.PanelModel, values: pd.DataFrame, preset: str) -> Iterator[Trial]:
    """Add a blank in which 1% of the features show the lowest measured value."""
    blank = pd.Series(np.nan if preset in ("log", "ct") else 0.0, values.index)
    trace = values.max(axis=None) if preset == "ct" else values[values > 0].min(axis=None)
    blank.iloc[::100] = trace
    is_called = is_last_sample_called(model, values.iloc[:, :SMALL_BATCH_SIZE].assign(blank=blank))
    yield Trial(NO_CALL, "a blank among samples", True, not is_called)


def run_model_trials(
    model: dp.PanelModel, values: pd.DataFrame, y: pd.Series, preset: str
) -> Iterator[Trial]:
    layouts = {"whole table": values.index}
    if model.library_shares is None:
        layouts["panel only"] = pd.Index(model.features)
    for layout, features in layouts.items():
        yield from run_valid_trials(model, values.loc[features], y, layout)
    for fault, inject in _FAULTS.get(preset, {}).items():
        faulty = inject(values)
        for layout, features in layouts.items():
            yield from run_fault_trials(model, faulty.loc[features], fault, layout)
    if preset in ("counts", "sparse_counts"):
        reads = np.random.default_rng(0).binomial(values.round().astype(np.int64), 0.2)
        is_refused = predict_status(model, pd.DataFrame(reads, values.index, values.columns)) is None
        yield Trial(REFUSAL, "a fifth of the depth, whole table", False, is_refused)
    yield from run_blank_trials(model, values, preset)


def run_cohort_trials(cohort: RealCohort) -> Iterator[Trial]:
    halves = cohort.split_halves(seed=0)
    for training_ids, new_ids in (halves, halves[::-1]):
        model = cohort.discover(training_ids, outer_v=2).final_model
        y = cohort.metadata.loc[new_ids, cohort.arguments["outcome"]]
        if model.features:
            yield from run_model_trials(model, cohort.counts[new_ids], y, cohort.arguments["preset"])


def run_simulated_trials(seed: int) -> Iterator[Trial]:
    """Measure false alarms with a small training set and few features, which no real cohort here has."""
    rng = np.random.default_rng(seed)
    y = pd.Series(np.tile(["control", "case"], 50)).rename("S{}".format)
    for feature_count in (12, 20, 50):
        logs = rng.normal(8, 1.5, (feature_count, 1)) + rng.standard_t(8, (feature_count, len(y)))
        logs[:3] += 1.5 * (y == "case").to_numpy()
        values = pd.DataFrame(logs, columns=y.index).rename("G{}".format)
        model = dp.fit_panel(values.iloc[:, :24], y[:24], ["G0", "G1", "G2"], preset="log")
        yield from run_valid_trials(model, values.iloc[:, 24:], y[24:], "simulated small assay")
