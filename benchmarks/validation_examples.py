"""The results in docs/benchmarks/validation.md.

    DETECTPANEL_DATA=path/to/cohorts python benchmarks/validation_examples.py [section ...]

`breast` and `crc` read cohorts from DETECTPANEL_DATA. `leukemia` and `noise` need no files.
"""

import numpy as np
import pandas as pd
from cohorts import get_data_path, read_cohort
from sections import run_sections
from statsmodels.stats.proportion import proportion_confint

import detectpanel_py as dp

COLUMNS = ["n", "AUC", "AUC_low", "AUC_high", "sensitivity", "specificity"]
COLUMNS += ["calibration_slope", "calibration_intercept"]
NULL_DESIGNS = ("independent samples", "two samples a subject", "matched pairs", "confounded batch")


def read_symbols(cohort_name: str) -> pd.Series | None:
    """Return the gene symbol of each probe, or None if the cohort's features are symbols already."""
    path = get_data_path(cohort_name) / "probes.csv"
    return pd.read_csv(path, index_col="probe")["symbol"] if path.exists() else None


def print_table(table: pd.DataFrame) -> None:
    print(table.round(3).to_string(), end="\n\n")


def validate_breast_platforms() -> None:
    """Print a panel for ER status, discovered on one platform and validated on three others."""
    fit = dp.discover_panel(**read_cohort("breast_er_vdx"), outcome="er", preset="log")
    shared_arguments = {"role": "other platform", "model_feature_map": read_symbols("breast_er_vdx")}
    cohorts = {
        name: read_cohort(name) | shared_arguments | {"feature_map": read_symbols(name)}
        for name in ("breast_er_expo", "breast_er_nki", "breast_er_tcga")
    }
    evidence = dp.validate_cohorts(fit, cohorts)
    print_table(evidence.table[["cohort", *COLUMNS]])
    for name, validation in evidence.validations.items():
        print(f"{name}: {validation.overlap['share'][0]:.0%} of the discovery's gene symbols")
        print_table(validation.markers[["marker", "symbol", "feature", "found", "AUC"]])
    print('breast_er_expo with platform="same":')
    print_table(dp.validate_external(fit, **read_cohort("breast_er_expo")).performance[COLUMNS])


def hold_out_crc_studies() -> None:
    """Print the validation that holds out each of five colorectal cancer studies."""
    result = dp.leave_one_study_out(
        **read_cohort("crc_wirbel"), outcome="group", study="study", preset="sparse_counts"
    )
    print(result, end="\n\n")
    print_table(result.per_study[["study", *COLUMNS]])
    print_table(result.parameter_stability)
    print_table(result.transfer)
    print_table(result.operating_table.loc[:, :"too_few_samples"])


def validate_leukemia_by_date() -> None:
    """Print a temporal validation by the date of diagnosis."""
    result = dp.validate_temporal(*dp.load_example(), "group", "BCR/ABL", date="date", preset="log")
    print(result, end="\n\n")
    performance = pd.concat([dp.performance_table(result.fit), dp.performance_table(result)])
    print_table(performance[["rung", *COLUMNS]])


def simulate_null_cohort(design: str, seed: int) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Return 100 features x 40 samples, and metadata. Only the design links the values to the outcome."""
    rng = np.random.default_rng(seed)
    sample_index = np.arange(40)
    values = rng.normal(size=(100, 40))
    metadata = pd.DataFrame({"group": sample_index // 20})
    if design in ("two samples a subject", "matched pairs"):
        metadata["subject"] = sample_index % 20 if design == "matched pairs" else sample_index // 2
        values += rng.normal(size=(100, 20))[:, metadata["subject"]]
    if design == "confounded batch":
        metadata["batch"] = metadata["group"] ^ (sample_index % 4 == 0)
        values += np.outer(rng.normal(size=100), metadata["batch"])
    return pd.DataFrame(values).add_prefix("f", axis=0).add_prefix("s"), metadata.add_prefix("s", axis=0)


def measure_type_one_error(cohort_count: int = 500) -> None:
    """Print how often the permutation test rejects a true null hypothesis at 5%."""
    settings = {"preset": "log", "candidate_n": 5, "outer_repeats": 1, "inner_repeats": 1, "n_jobs": 1}
    settings |= {"n_permutations": 19, "choose_within_batch": False}
    for design_index, design in enumerate(NULL_DESIGNS):
        batch = "batch" if design == "confounded batch" else None
        rejection_count = 0
        for seed in range(design_index * cohort_count, (design_index + 1) * cohort_count):
            test = dp.permutation_test(
                *simulate_null_cohort(design, seed), "group", batch=batch, seed=seed, **settings
            )
            rejection_count += test.p_value <= 0.05
        low, high = proportion_confint(rejection_count, cohort_count, method="wilson")
        rate = rejection_count / cohort_count
        print(f"{design}: {rejection_count} of {cohort_count}, {rate:.1%} ({low:.1%} to {high:.1%})")


SECTIONS = {
    "breast": validate_breast_platforms,
    "crc": hold_out_crc_studies,
    "leukemia": validate_leukemia_by_date,
    "noise": measure_type_one_error,
}

if __name__ == "__main__":
    run_sections(SECTIONS, __doc__)
