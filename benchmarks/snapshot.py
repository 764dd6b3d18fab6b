"""Check that a refactoring leaves results unchanged, across outcomes, strategies, presets and functions.

    python benchmarks/snapshot.py record before.pickle     # with the earlier checkout on PYTHONPATH
    python benchmarks/snapshot.py compare before.pickle    # with the changed checkout

Numbers, labels, model files and diagnostic codes are compared. Sentences are not.
"""

import argparse
import dataclasses
import json
import pickle
import re
import runpy
import tempfile
import warnings
from collections.abc import Callable, Iterator, Mapping
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

import detectpanel_py as dp

FIXTURES = runpy.run_path(str(Path(__file__).parents[1] / "tests" / "stored" / "record.py"))
CROSS_VALIDATION = {"outer_v": 3, "outer_repeats": 2}
OUTCOMES: dict[str, dict[str, Any]] = {
    "binary": {"outcome": "group"},
    "multiclass": {"outcome": "subtype", "classes": "all"},
    "survival": {"outcome": "dead", "time": "months"},
}
VARIANTS: dict[str, dict[str, Any]] = {
    "accurate_sizes": {"strategy": "accurate", "panel_size": range(1, 5)},
    "accurate_batch": {"strategy": "accurate", "batch": "site", "groups": "patient", "force": "G7"},
    "lasso_covariates": {"strategy": "lasso", "n_subsamples": 20, "covariates": ["age", "site"]},
}
THRESHOLDS: dict[str, dict[str, Any]] = {
    "sensitivity": {"threshold_method": "sensitivity", "threshold_target": 0.9, "prevalence": 0.1},
    "specificity": {"threshold_method": "specificity", "threshold_target": 0.8, "threshold_confidence": 0.8},
    "midpoint": {"threshold_method": "midpoint"},
}
VOLATILE_FIELDS = re.compile(r"/(created|date|versions|checksum|sha256)(/|$)")
MIN_SENTENCE_WORDS = 4

Job = tuple[str, Callable[[], Any]]


def list_discovery_jobs() -> Iterator[Job]:
    """Yield a discovery for each preset, and for each outcome with each strategy."""
    counts, metadata = FIXTURES["simulate_cohort"](1)
    logs = FIXTURES["convert_counts"](counts, "log")
    for name, (scale, arguments) in FIXTURES["MODELS"].items():
        values = FIXTURES["convert_counts"](counts, scale)
        yield name, partial(discover_and_predict, values, metadata, {"outcome": "group"} | arguments)
    for outcome_name, outcome in OUTCOMES.items():
        for variant_name, variant in VARIANTS.items():
            arguments = {"preset": "log"} | CROSS_VALIDATION | outcome | variant
            yield f"{outcome_name}_{variant_name}", partial(discover_and_predict, logs, metadata, arguments)
    for name, threshold in THRESHOLDS.items():
        arguments = {"outcome": "group", "strategy": "accurate"} | CROSS_VALIDATION | threshold
        yield name, partial(discover_and_predict, counts, metadata, arguments)
    expression, example_metadata = dp.load_example()
    yield "example", partial(dp.discover_panel, expression, example_metadata, "group", preset="log")


def discover_and_predict(values: pd.DataFrame, metadata: pd.DataFrame, arguments: dict[str, Any]) -> Any:
    """Return a discovery with its predictions, performance table and assay sheet."""
    fit = dp.discover_panel(values, metadata, **arguments)
    return {
        "fit": fit,
        "predictions": fit.final_model.predict(values, "table", metadata=metadata),
        "performance": dp.performance_table(fit),
        "sheet": dp.assay_sheet(fit),
    }


def list_downstream_jobs(outcome: dict[str, Any]) -> Iterator[Job]:
    """Yield each validation, model update and comparison for one type of outcome."""
    counts, metadata = FIXTURES["simulate_cohort"](1)
    new_counts, new_metadata = FIXTURES["simulate_cohort"](2)
    logs = FIXTURES["convert_counts"](counts, "log")
    new_logs = FIXTURES["convert_counts"](new_counts, "log")
    new_ct = FIXTURES["convert_counts"](new_counts, "ct")
    settings = {"preset": "log", "strategy": "accurate", "outer_v": 3, "outer_repeats": 1} | outcome
    fit = dp.discover_panel(logs, metadata, **settings)
    other_fit = dp.discover_panel(logs, metadata, panel_size=1, **settings)
    cohorts = {"new": {"counts": new_logs, "metadata": new_metadata, "role": "same disease"}}

    yield "external", partial(dp.validate_external, fit, new_logs, new_metadata, subgroup="site")
    yield "platform", partial(dp.validate_external, fit, new_logs * 2 + 3, new_metadata, platform="different")
    yield "cohorts", partial(dp.validate_cohorts, fit, cohorts)
    yield "temporal", partial(dp.validate_temporal, logs, metadata, date="date", **settings)
    yield "studies", partial(dp.leave_one_study_out, logs, metadata, study="site", **settings)
    yield "permutation", partial(dp.permutation_test, logs, metadata, n_permutations=5, **settings)
    yield "design", partial(dp.check_design, metadata, batch="site", **outcome)
    yield "learning_curve", partial(dp.learning_curve, logs, metadata, fractions=(0.7, 1), **settings)
    yield "comparison", partial(dp.compare_panels, {"a": fit, "b": other_fit}, new_logs, new_metadata)
    yield "substitutes", partial(dp.substitutes, fit, logs, metadata, top=2)
    yield "swap", partial(dp.swap_markers, fit, logs, {fit.final_panel[0]: "G9"}, metadata)
    yield "transfer", partial(dp.transfer_model, fit, new_logs + 1, new_metadata)
    yield "paired_transfer", partial(dp.transfer_model, fit, new_ct, paired_with=new_logs, preset="ct")
    yield "plan", partial(dp.plan_validation, fit, prevalence=0.2, min_auc=0.6)
    yield "net_benefit", partial(dp.net_benefit, fit)
    for update in ("intercept", "slope", "weights"):
        yield f"recalibrate_{update}", partial(dp.recalibrate, fit, new_logs, new_metadata, update=update)


def list_stage_jobs() -> Iterator[Job]:
    """Yield the stage functions of the R package, and the scikit-learn estimator."""
    counts, metadata = FIXTURES["simulate_cohort"](1)
    logs = dp.transform_assay(counts)
    group = metadata["group"]
    detectability = dp.score_detectability(counts, group)
    marker_metrics = dp.evaluate_markers(logs, group)
    estimator = dp.PanelClassifier(strategy="accurate")

    yield "preselect", partial(dp.preselect_markers, detectability, marker_metrics, min_auc=0.5)
    yield "search", partial(dp.search_panels, logs, group, list(logs.index[:5]))
    yield "fit_panel", partial(dp.fit_panel, counts, group, ["G0", "G2"])
    yield "outliers", partial(dp.flag_pca_outliers, logs, group)
    yield "estimator", lambda: estimator.fit(counts.T, group).predict_proba(counts.T)


def list_jobs() -> Iterator[Job]:
    yield from list_discovery_jobs()
    yield from list_stage_jobs()
    for outcome_name, outcome in OUTCOMES.items():
        for name, job in list_downstream_jobs(outcome):
            yield f"{outcome_name}_{name}", job


def read_model_file(model: dp.PanelModel) -> Any:
    with tempfile.TemporaryDirectory() as directory:
        path = Path(directory, "panel.json")
        model.save(path)
        return json.loads(path.read_text(encoding="utf-8"))


def flatten(value: Any, path: str) -> Iterator[tuple[str, Any]]:
    """Yield the path and value of each numeric array and each scalar within a result."""
    if isinstance(value, dp.PanelModel):
        yield from flatten(read_model_file(value), path)
    elif isinstance(value, pd.DataFrame):
        yield from flatten({"columns": list(value.columns), "index": value.index} | dict(value.items()), path)
    elif isinstance(value, pd.Series | pd.Index | np.ndarray):
        array = np.asarray(value)
        if array.dtype.kind in "biuf":
            yield path, array
        else:
            yield from flatten(array.tolist(), path)
    elif dataclasses.is_dataclass(value):
        fields = {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
        yield from flatten(fields, path)
    elif isinstance(value, str) and hasattr(value, "code"):
        yield from flatten({name: getattr(value, name) for name in ("code", "severity", "values")}, path)
    elif isinstance(value, Mapping):
        for key, item in value.items():
            yield from flatten(item, f"{path}/{key}")
    elif isinstance(value, list | tuple):
        for index, item in enumerate(value):
            yield from flatten(item, f"{path}/{index}")
    elif isinstance(value, float | int | np.number):
        yield path, np.asarray(value)
    elif len(str(value).split()) < MIN_SENTENCE_WORDS:
        yield path, str(value)


def take_snapshot() -> dict[str, Any]:
    """Return every value of every job, by path. A refused job is recorded as such."""
    snapshot = {}
    for name, job in list_jobs():
        try:
            result = job()
        except dp.InputError:
            result = {"refused": True}
        snapshot |= {path: value for path, value in flatten(result, name) if not VOLATILE_FIELDS.search(path)}
    return snapshot


def measure_difference(before: Any, after: Any) -> float:
    """Return the largest difference, relative to 1 or the earlier value. It is inf for unlike values."""
    if not (isinstance(before, np.ndarray) and isinstance(after, np.ndarray)):
        return 0 if str(before) == str(after) else np.inf
    if before.shape != after.shape:
        return np.inf
    is_different = (before != after) & ~(pd.isna(before) & pd.isna(after))
    earlier = before[is_different].astype(float)
    differences = np.abs(after[is_different] - earlier) / np.maximum(np.abs(earlier), 1)
    return float(np.nan_to_num(differences, nan=np.inf, posinf=np.inf).max(initial=0))


def compare_snapshots(before: dict[str, Any], after: dict[str, Any], tolerance: float) -> bool:
    """Print the values that differ by more than `tolerance`, and return whether there are none."""
    paths = sorted(before.keys() | after.keys())
    differences = {path: measure_difference(before.get(path), after.get(path)) for path in paths}
    failures = [path for path in paths if differences[path] > tolerance]
    for path in failures:
        print(f"{path}: {differences[path]:.2g} ({before.get(path)!s:.50} -> {after.get(path)!s:.50})")
    identical_count = sum(difference == 0 for difference in differences.values())
    print(f"{len(paths):,} values: {identical_count:,} are identical, and {len(failures):,} differ too much.")
    return not failures


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("action", choices=["record", "compare"])
    parser.add_argument("path", type=Path)
    parser.add_argument("--tolerance", type=float, default=0, help="the relative difference to allow")
    arguments = parser.parse_args()
    warnings.simplefilter("ignore")
    snapshot = take_snapshot()
    if arguments.action == "record":
        arguments.path.write_bytes(pickle.dumps(snapshot))
    elif not compare_snapshots(pickle.loads(arguments.path.read_bytes()), snapshot, arguments.tolerance):
        raise SystemExit(1)


if __name__ == "__main__":
    main()
