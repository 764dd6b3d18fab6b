"""Record what users store: `python record.py DIRECTORY`, with the release to record installed.

A release's directory is written once, and never regenerated.
"""

import sys
import warnings
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

import detectpanel_py as dp

SAMPLE_COUNT = 48
FEATURE_COUNT = 14
SMALL_SEARCH = {"candidate_n": 5, "min_auc": 0.5, "outer_v": 3, "outer_repeats": 1, "inner_repeats": 1}
ACCURATE = {"strategy": "accurate", "outer_v": 3, "outer_repeats": 1}
# Name -> the measurement scale, and the arguments of the discovery.
MODELS = {
    "counts": ("counts", SMALL_SEARCH),
    "tpm": ("tpm", SMALL_SEARCH),
    "sparse_counts": ("sparse_counts", SMALL_SEARCH | {"preset": "sparse_counts"}),
    "proportion": ("proportion", SMALL_SEARCH | {"preset": "proportion"}),
    "log": ("log", SMALL_SEARCH | {"preset": "log", "covariates": ["age", "site"]}),
    "intensity": ("intensity", SMALL_SEARCH | {"preset": "intensity"}),
    "ct": ("ct", SMALL_SEARCH | {"preset": "ct"}),
    "delta_ct": ("delta_ct", SMALL_SEARCH | {"preset": "ct"}),
    "positive_delta_ct": ("positive_delta_ct", SMALL_SEARCH | {"preset": "ct"}),
    "ct_references": ("ct", SMALL_SEARCH | {"preset": "ct", "reference_features": ["G10", "G11"]}),
    "counts_references": ("counts", SMALL_SEARCH | {"preset": "counts", "reference_features": 2}),
    "self_normalising": ("counts", ACCURATE | {"reference_features": "panel"}),
    "grey_zone": ("log", ACCURATE | {"preset": "log", "grey_zone": 0.9, "marker_names": {"G0": "ABL1"}}),
    "classes": ("log", ACCURATE | {"preset": "log", "outcome": "subtype", "classes": "all"}),
    "survival": (
        "log",
        ACCURATE | {"preset": "log", "outcome": "dead", "time": "months", "covariates": "age"},
    ),
}


class Cohort(NamedTuple):
    counts: pd.DataFrame
    metadata: pd.DataFrame


def simulate_cohort(seed):
    rng = np.random.default_rng(seed)
    index = np.arange(SAMPLE_COUNT)
    is_case = index % 2
    sample_ids = [f"S{seed}_{number}" for number in index]
    log_level = (
        rng.normal(size=(FEATURE_COUNT, SAMPLE_COUNT)) * 0.6 + np.linspace(8.5, 10.5, FEATURE_COUNT)[:, None]
    )
    log_level[:3] += 0.9 * np.outer([1, 1, -1], is_case)
    log_level[3:5] += 1.2 * np.array([index % 3 == 1, index % 3 == 2])
    event_time = rng.exponential(30 * np.exp(9 - log_level[0]))
    censoring_time = rng.uniform(20, 80, SAMPLE_COUNT)
    metadata = {
        "group": np.where(is_case, "case", "control"),
        "subtype": np.array(["luminal", "basal", "her2"])[index % 3],
        "months": np.minimum(event_time, censoring_time).round(2) + 0.5,
        "dead": (event_time <= censoring_time).astype(int),
        "age": rng.normal(60, 8, SAMPLE_COUNT).round(1),
        "site": np.repeat(["north", "south", "west"], SAMPLE_COUNT // 3),
        "date": pd.date_range("2019-01-03", periods=SAMPLE_COUNT, freq="9D").strftime("%Y-%m-%d"),
        "patient": [f"MRN{seed}{subject:03d}" for subject in index // 4 * 2 + is_case],
    }
    feature_ids = [f"G{number}" for number in range(FEATURE_COUNT)]
    counts = pd.DataFrame(rng.poisson(2**log_level), feature_ids, sample_ids, float)
    return Cohort(counts, pd.DataFrame(metadata, sample_ids))


def convert_counts(counts, scale):
    is_missing = np.arange(counts.size).reshape(counts.shape) % 29 == 0
    return {
        "counts": counts,
        "tpm": (1e6 * counts / counts.sum()).round(2),
        "sparse_counts": counts.mask(is_missing, 0),
        "proportion": (counts / counts.sum()).round(5).mask(is_missing, 0),
        "log": np.log2(counts).round(3).mask(is_missing),
        "intensity": (counts * 31.7).round(1).mask(is_missing),
        "ct": (36 - np.log2(counts)).round(2).mask(is_missing),
        "delta_ct": (10 - np.log2(counts)).round(2).mask(is_missing),
        "positive_delta_ct": (17 - np.log2(counts)).round(2).mask(is_missing),
    }[scale]


def record_model(model, new_values, new_metadata, path):
    model.save(f"{path}.json")
    new_values.to_csv(f"{path}_values.csv")
    model.predict(new_values, "table", metadata=new_metadata).to_csv(f"{path}_predicted.csv")
    Path(f"{path}_formula.txt").write_text(model.formula() + "\n")


def record_discovered_models(directory, training, new):
    """Record the model of each entry of `MODELS`, and return the discoveries by name."""
    fits = {}
    for name, (scale, arguments) in MODELS.items():
        values = convert_counts(training.counts, scale)
        fits[name] = dp.discover_panel(values, training.metadata, **{"outcome": "group"} | arguments)
        new_values = convert_counts(new.counts, scale)
        record_model(fits[name].final_model, new_values, new.metadata, directory / "models" / name)
    return fits


def record_changed_models(directory, fits, training, new, bridge):
    """Record a model after each type of change, and return the models by name."""
    training_logs = convert_counts(training.counts, "log")
    new_logs = convert_counts(new.counts, "log")
    bridge_logs = convert_counts(bridge.counts, "log")
    bridge_ct = convert_counts(bridge.counts, "ct")
    fit = fits["grey_zone"]
    models_and_values = {
        "recalibrated": (dp.recalibrate(fit, bridge_logs, bridge.metadata, prevalence=0.2), new_logs),
        "recalibrated_survival": (dp.recalibrate(fits["survival"], bridge_logs, bridge.metadata), new_logs),
        "transferred": (dp.transfer_model(fit, bridge_logs + 1, bridge.metadata), new_logs + 1),
        "transferred_classes": (
            dp.transfer_model(fits["classes"], bridge_logs + 1, bridge.metadata),
            new_logs + 1,
        ),
        "transferred_to_ct": (
            dp.transfer_model(fit, bridge_ct, paired_with=bridge_logs, preset="ct"),
            convert_counts(new.counts, "ct"),
        ),
        "swapped": (dp.swap_markers(fit, training_logs, {fit.final_panel[0]: "G9"}), new_logs),
    }
    for name, (model, new_values) in models_and_values.items():
        record_model(model, new_values, new.metadata, directory / "models" / name)
    return {name: model for name, (model, _) in models_and_values.items()}


def record_exports(directory, fits, changed_models, training, new, bridge):
    fit = fits["counts"]
    cohorts = {"new": {"counts": new.counts, "metadata": new.metadata, "role": "same disease"}}
    results = {
        "original": fit,
        "classes": fits["classes"],
        "survival": fits["survival"],
        "recalibrated": changed_models["recalibrated"],
        "transferred": changed_models["transferred_to_ct"],
        "external": dp.validate_external(fit, *bridge),
        "external_survival": dp.validate_external(
            fits["survival"], convert_counts(new.counts, "log"), new.metadata
        ),
        "cohorts": dp.validate_cohorts(fit, cohorts),
        "temporal": dp.validate_temporal(*training, "group", date="date", **SMALL_SEARCH),
        "studies": dp.leave_one_study_out(*training, "group", study="site", **SMALL_SEARCH),
        "permutation": dp.permutation_test(*training, "group", n_permutations=9, **SMALL_SEARCH),
        "design": dp.check_design(training.metadata, "group"),
        "comparison": dp.compare_panels({"panel": fit, "G0": "G0"}, *new),
        "plan": dp.plan_validation(fit, prevalence=0.2, min_auc=0.6),
        "learning_curve": dp.learning_curve(*training, "group", fractions=(0.7, 1), **SMALL_SEARCH),
    }
    for name, result in results.items():
        attachments = [directory / "samples.csv"] if name == "original" else []
        dp.export_results(result, directory / f"export_{name}", attachments=attachments)


def record_release(directory):
    training = simulate_cohort(1)
    new = simulate_cohort(2)
    bridge = simulate_cohort(3)
    # A sample without an outcome gives a warning that names it.
    bridge.metadata.loc["S3_4", ["group", "subtype", "dead"]] = None
    training.metadata.loc["S1_7", ["group", "subtype", "dead"]] = None
    (directory / "models").mkdir(parents=True)
    tables = {
        "counts": training.counts,
        "samples": training.metadata,
        "new_samples": new.metadata,
        "bridge_counts": bridge.counts,
        "bridge_samples": bridge.metadata,
    }
    for name, table in tables.items():
        table.to_csv(directory / f"{name}.csv")
    fits = record_discovered_models(directory, training, new)
    changed_models = record_changed_models(directory, fits, training, new, bridge)
    record_exports(directory, fits, changed_models, training, new, bridge)


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    record_release(Path(sys.argv[1]))
