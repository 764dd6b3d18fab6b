"""The results in docs/benchmarks/transfer.md.

DETECTPANEL_DATA=path/to/cohorts python benchmarks/deployment.py [section ...]
"""

from collections import defaultdict
from functools import partial

import numpy as np
import pandas as pd
from cohorts import get_data_path, read_cohort, simulate_normal_cohort
from sections import print_rows, run_sections

import detectpanel_py as dp
from detectpanel_py.metrics.thresholds import choose_threshold

DRAW_COUNT = 20
MAX_CYCLE = 40
COUNT_COHORTS = {
    "mirna_cervical": "tumor",
    "mirna_alzheimer": "AD",
    "rnaseq_covid": "COVID19",
    "rnaseq_platelets": "cancer",
}


def simulate_ct(counts: pd.DataFrame, assays: list[str], rng: np.random.Generator) -> pd.DataFrame:
    """Return Ct values, with an offset and an efficiency by assay, a load by sample, and noise by well."""
    log_cpm = np.log2((counts.loc[assays] + 0.5) / counts.sum() * 1e6)
    log_amount = log_cpm + rng.normal(0, 1, counts.shape[1])
    efficiency = rng.uniform(0.85, 1.05, len(assays))
    offset = rng.uniform(33, 37, (len(assays), 1))
    ct = offset - log_amount.div(np.log2(1 + efficiency), axis=0) + rng.normal(0, 0.2, log_amount.shape)
    return ct.where(ct < MAX_CYCLE).round(2)


def measure_call_agreement(fit: dp.Discovery, counts: pd.DataFrame) -> list[float]:
    """Return, for each transfer from 20 pairs, the fraction of the other samples that keep their call."""
    model = fit.final_model
    rng = np.random.default_rng(0)
    original_calls = model.predict(counts, "class", check_scale=False).astype(object)
    agreements = []
    for _ in range(DRAW_COUNT):
        ct = simulate_ct(counts, [*model.features, *model.references], rng)
        paired_ids = rng.choice(counts.columns, 20, replace=False)
        transferred = dp.transfer_model(fit, ct[paired_ids], paired_with=counts, preset="ct")
        expected_calls = original_calls.drop(paired_ids).dropna()
        calls = transferred.predict(ct[expected_calls.index], "class").astype(object)
        agreements.append((calls == expected_calls).mean())
    return agreements


def transfer_by_pairs() -> None:
    """Print the agreement of the calls after a transfer from counts to simulated Ct values."""
    rows = []
    for name, positive in COUNT_COHORTS.items():
        cohort = read_cohort(name)
        for references in ("auto", "panel"):
            fit = dp.discover_panel(
                **cohort,
                outcome="group",
                positive=positive,
                strategy="accurate",
                reference_features=references,
            )
            agreements = measure_call_agreement(fit, cohort["counts"])
            rows.append(
                {
                    "cohort": name,
                    "references": references,
                    "same call": np.mean(agreements),
                    "minimum": min(agreements),
                }
            )
    print_rows(rows)


def compute_rates(is_called: pd.Series, is_case: pd.Series) -> np.ndarray:
    """Return the sensitivity and the specificity."""
    return np.array([is_called[is_case].mean(), 1 - is_called[~is_case].mean()])


def measure_rates(
    model: dp.PanelModel, values: pd.DataFrame, is_case: pd.Series, check_scale: bool = False
) -> np.ndarray:
    """Return the model's sensitivity and specificity in the samples of `is_case`."""
    calls = model.predict(values[is_case.index], "class", check_scale=check_scale)
    return compute_rates(calls == model.positive, is_case)


def measure_oracle_rates(model: dp.PanelModel, values: pd.DataFrame, is_case: pd.Series) -> np.ndarray:
    """Return the sensitivity and specificity at the Youden threshold of these same samples."""
    scores = model.predict(values[is_case.index], "link", check_scale=False).dropna()
    threshold = choose_threshold(is_case[scores.index].to_numpy(int), scores.to_numpy(), "youden")
    return compute_rates(scores >= threshold, is_case)


def format_rates(rates: np.ndarray) -> str:
    return " / ".join(f"{rate:.2f}" for rate in rates)


def transfer_by_controls() -> None:
    """Print sensitivity / specificity in breast_er_expo, after a transfer by 30 of its controls."""
    values, metadata = read_cohort("breast_er_expo").values()
    is_case = metadata["er"] == "positive"
    rows = []
    for strategy in ("original", "accurate", "lasso"):
        fit = dp.discover_panel(**read_cohort("breast_er_vdx"), outcome="er", preset="log", strategy=strategy)
        rng = np.random.default_rng(0)
        transferred_rates = []
        oracle_rates = []
        for _ in range(DRAW_COUNT):
            control_ids = rng.choice(metadata.index[~is_case], 30, replace=False)
            transferred = dp.transfer_model(fit, values[control_ids], metadata.loc[control_ids])
            test_labels = is_case.drop(control_ids)
            transferred_rates.append(measure_rates(transferred, values, test_labels, check_scale=True))
            oracle_rates.append(measure_oracle_rates(fit.final_model, values, test_labels))
        largest_loss = np.subtract(oracle_rates, transferred_rates).max(axis=1)
        rows.append(
            {
                "strategy": strategy,
                "before": format_rates(measure_rates(fit.final_model, values, is_case)),
                "after": format_rates(np.mean(transferred_rates, axis=0)),
                "best threshold": format_rates(np.mean(oracle_rates, axis=0)),
                "draws within 0.1": (largest_loss <= 0.1).mean(),
            }
        )
    print_rows(rows)


def update_at_site(fit: dp.Discovery, values: pd.DataFrame, bridge: pd.DataFrame) -> dict[str, dp.PanelModel]:
    """Return the models that the bridging samples allow, by the label of their column."""
    controls = bridge[bridge["group"] != "AD"]
    models = {"half the controls": dp.transfer_model(fit, values[controls.index], controls)}
    if len(controls) < len(bridge):
        transferred = dp.transfer_model(fit, values[bridge.index], bridge)
        models["half of each class"] = transferred
        models["and recalibrated"] = dp.recalibrate(transferred, values[bridge.index], bridge, "group")
    return models


def transfer_to_sites() -> None:
    """Print the rates at each site of csf_proteomics_ad, for a 0.95 sensitivity threshold from the others."""
    values, metadata = read_cohort("csf_proteomics_ad").values()
    settings = {
        "preset": "intensity",
        "strategy": "accurate",
        "threshold_method": "sensitivity",
        "threshold_target": 0.95,
    }
    rows = []
    for site, site_metadata in metadata.groupby("study"):
        training_metadata = metadata.drop(site_metadata.index)
        fit = dp.discover_panel(values[training_metadata.index], training_metadata, "group", **settings)
        is_case = site_metadata["group"] == "AD"
        rates_by_model = defaultdict(list)
        for seed in range(DRAW_COUNT):
            bridge = site_metadata.groupby("group").sample(frac=0.5, random_state=seed)
            for label, model in update_at_site(fit, values, bridge).items():
                rates_by_model[label].append(measure_rates(model, values, is_case.drop(bridge.index)))
        row = {"site": site, "AD": is_case.sum(), "controls": (~is_case).sum()}
        row["before"] = format_rates(measure_rates(fit.final_model, values, is_case))
        rows.append(
            row | {label: format_rates(np.mean(rates, axis=0)) for label, rates in rates_by_model.items()}
        )
    print_rows(rows)


def transfer_to_fourth_study() -> None:
    """Print the rates in each breast_er cohort, after a transfer from the other three by 36 samples."""
    studies = {
        name: tuple(read_cohort(f"breast_er_{name}").values()) for name in ("expo", "nki", "tcga", "vdx")
    }
    probe_paths = {name: get_data_path(f"breast_er_{name}/probes.csv") for name in studies}
    feature_maps = {name: pd.read_csv(path) for name, path in probe_paths.items() if path.exists()}
    rows = []
    for site, (values, metadata) in studies.items():
        combined = dp.combine_studies(
            {name: study for name, study in studies.items() if name != site},
            feature_maps={name: probes for name, probes in feature_maps.items() if name != site},
            presets="log",
        )
        features = dp.shared_features(combined, values, feature_map=feature_maps.get(site))
        fit = dp.discover_panel(combined, None, "er", "positive", study="study", features=features)
        transfer = partial(dp.transfer_model, fit, preset="log", feature_map=feature_maps.get(site))
        is_case = metadata["er"] == "positive"
        rates_by_mode = defaultdict(list)
        lost_marker_count = 0
        for seed in range(DRAW_COUNT):
            bridge = metadata.sample(36, random_state=seed)
            models = {
                "labelled": transfer(values[bridge.index], bridge),
                "unlabelled": transfer(values[bridge.index], case_mix="same"),
            }
            lost_marker_count += not models["labelled"].history[-1].markers["carries_over"].all()
            for mode, model in models.items():
                rates_by_mode[mode].append(
                    measure_rates(model, values, is_case.drop(bridge.index), check_scale=True)
                )
        row = {"site": site, "cases": is_case.mean(), "in discovery": fit.final_model.training_outcome.mean()}
        row |= {mode: format_rates(np.mean(rates, axis=0)) for mode, rates in rates_by_mode.items()}
        rows.append(row | {"markers": len(fit.final_panel), "draws that lose one": lost_marker_count})
    print_rows(rows)


def transfer_without_shift() -> None:
    """Print the balanced accuracy in tcga_brca_mirna_val, before and after a transfer by 8 of each class."""
    training = read_cohort("../benchmark/classes/tcga_brca_mirna")
    values, metadata = read_cohort("../benchmark/classes/tcga_brca_mirna_val").values()
    fit = dp.discover_panel(**training, outcome="group", classes="all", preset="log", panel_size=range(2, 11))
    accuracies = defaultdict(list)
    for seed in range(DRAW_COUNT):
        bridge = metadata.groupby("group").sample(8, random_state=seed)
        test_metadata = metadata.drop(bridge.index)
        transferred = dp.transfer_model(fit, values[bridge.index], bridge)
        for label, model in ("before", fit), ("after", transferred):
            validation = dp.validate_external(model, values[test_metadata.index], test_metadata)
            accuracies[label].append(validation.performance["balanced_accuracy"].item())
    print_rows([pd.DataFrame(accuracies).mean().to_dict()])


def recalibrate_out_of_fold() -> None:
    """Print the median calibration in 2,000 new samples, before and after `recalibrate(fit)`."""
    rng = np.random.default_rng(0)
    rows = []
    for sample_count, effect in (60, 0.8), (60, 1.5), (150, 0.8):
        metrics = defaultdict(list)
        for _ in range(10 * DRAW_COUNT):
            fit = dp.discover_panel(*simulate_normal_cohort(sample_count, effect, rng), "group", preset="log")
            new_cohort = simulate_normal_cohort(2000, effect, rng)
            for label, model in ("before", fit), ("after", dp.recalibrate(fit)):
                performance = dp.validate_external(model, *new_cohort, "group", groups=False).performance
                metrics[f"slope {label}"].append(performance.loc[0, "calibration_slope"])
                metrics[f"Brier {label}"].append(performance.loc[0, "brier"])
        rows.append({"samples": sample_count, "effect": effect} | pd.DataFrame(metrics).median().to_dict())
    print_rows(rows)


SECTIONS = {
    "pairs": transfer_by_pairs,
    "controls": transfer_by_controls,
    "sites": transfer_to_sites,
    "studies": transfer_to_fourth_study,
    "unshifted": transfer_without_shift,
    "out_of_fold": recalibrate_out_of_fold,
}

if __name__ == "__main__":
    run_sections(SECTIONS, __doc__)
