"""Time and memory as the input grows, as the settings vary, and as a discovery is repeated."""

import math
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
from cohorts import read_cohort, simulate_counts
from timing import measure_allocated_megabytes, measure_in_new_process, print_header, print_row, time_median

import detectpanel_py as dp
from detectpanel_py.data.assay import Assay
from detectpanel_py.data.source import open_source
from detectpanel_py.diagnostics.replicates import find_neighbours, find_replicate_codes
from detectpanel_py.diagnostics.sample_profiles import get_profile_values

POOL_SIZE = 14
FITS_PER_PANEL = 150  # Ten outer splits, each with 15 inner splits.
SPARSE_SETUP = """
import anndata, numpy as np, pandas as pd, scipy.sparse as sparse
rng = np.random.default_rng(0)
y = np.arange(50_000) % 2

def simulate_block(labels):
    is_detected = rng.random((len(labels), 20_000), np.float32) < 0.05
    is_detected[:, :20] = rng.random((len(labels), 20)) < 0.3 + 0.2 * labels[:, None]
    values = sparse.csr_matrix(is_detected, dtype=np.float32)
    values.data += rng.poisson(3, values.nnz)
    return values

data = anndata.AnnData(sparse.vstack([simulate_block(labels) for labels in np.split(y, 50)]))
data.obs["group"] = y
"""


def time_discovery_variants() -> None:
    """Print the time of a discovery with a pool of 14 on 2,000 features x 128 samples."""
    cohort = simulate_counts(2000, 128)
    is_missing = np.random.default_rng(1).random(cohort["counts"].shape) < 0.05
    variants = {f"panel of {size}": cohort | {"panel_size": size} for size in range(1, 7)}
    variants |= {
        "separable": simulate_counts(2000, 128, effect=6),
        "5% missing": cohort | {"counts": cohort["counts"].mask(is_missing)},
        "groups": cohort | {"groups": "visit_of"},
        "two covariates": cohort | {"covariates": ["age", "sex"]},
        "references chosen in training": cohort | {"reference_features": "auto"},
    }
    discover = partial(dp.discover_panel, outcome="group", candidate_n=POOL_SIZE, min_auc=0.5)
    print_header(["discovery", "fits", "s", "µs a fit"])
    for name, arguments in variants.items():
        fit_count = math.comb(POOL_SIZE, arguments.get("panel_size", 3)) * FITS_PER_PANEL
        seconds = time_median(partial(discover, **arguments))
        print_row(name, f"{fit_count:,}", seconds, seconds / fit_count * 1e6)


def measure_discovery(feature_count: int, sample_count: int, pool_size: int) -> tuple[float, float]:
    """Return the seconds and the allocated megabytes of a discovery on simulated counts."""
    cohort = simulate_counts(feature_count, sample_count)
    discover = partial(
        dp.discover_panel, **cohort, outcome="group", candidate_n=pool_size, allow_fallback=True
    )
    return time_median(discover), measure_allocated_megabytes(discover)


def measure_growth() -> None:
    """Print how time and memory grow with ten times the features, the samples or the panels."""
    # Dimension -> the smaller input's label, and both inputs as (features, samples, pool size).
    dimensions = {
        "features": ("10,000 × 128", (10_000, 128, 10), (100_000, 128, 10)),
        "samples": ("2,000 × 500", (2000, 500, 10), (2000, 5000, 10)),
        "panels": ("2,300", (2000, 128, 25), (2000, 128, 53)),
    }
    print_header(["ten times the", "from", "s", "times the time", "MB", "times the memory"])
    for dimension, (label, small_input, large_input) in dimensions.items():
        seconds, megabytes = measure_discovery(*small_input)
        large_seconds, large_megabytes = measure_discovery(*large_input)
        print_row(dimension, label, seconds, large_seconds / seconds, megabytes, large_megabytes / megabytes)


def measure_large_inputs() -> None:
    """Print the time and peak memory of large jobs, each in a new process. Memory includes the input."""
    discover_sparse = 'dp.discover_panel(data, outcome="group", preset="sparse_counts"{})'
    with tempfile.TemporaryDirectory() as directory:
        path = str(Path(directory, "large.h5ad"))
        open_backed = f"import anndata; data = anndata.read_h5ad({path!r}, backed='r')"
        jobs = {
            "rnaseq_platelets (132 MB as float64)": (
                'data = cohorts.read_cohort("rnaseq_platelets")',
                'dp.discover_panel(**data, outcome="group")',
            ),
            "pool of 60 on 128 samples: 5.1 million fits": (
                "data = cohorts.simulate_counts(2000, 128)",
                'dp.discover_panel(**data, outcome="group", candidate_n=60, allow_fallback=True)',
            ),
            "search of 1,004,731 panels: 50 million fits": (
                "data = cohorts.simulate_counts(183, 128, effect=0.8)\n"
                "values = dp.transform_assay(data['counts'])",
                "dp.search_panels(values, data['metadata']['group'], values.index, max_combinations=2e6)",
            ),
            "sparse AnnData, 50,000 × 20,000 at 5%": (
                f"{SPARSE_SETUP}data.write_h5ad({path!r})",
                discover_sparse.format(""),
            ),
            "the same, backed": (open_backed, discover_sparse.format("")),
            "the same, backed, accurate": (open_backed, discover_sparse.format(", strategy='accurate'")),
        }
        print_header(["case", "s", "peak MB", "of which the interpreter"])
        for name, (setup, statement) in jobs.items():
            usage = measure_in_new_process(setup, statement)
            print_row(name, usage.seconds, usage.peak_megabytes, usage.baseline_megabytes)


def search_replicates(assay: Assay) -> None:
    values = get_profile_values(assay)
    find_replicate_codes(values, find_neighbours(values))


def time_replicate_search() -> None:
    print_header(["search for replicates, samples", "s"])
    for sample_count in 1_000, 3_000, 10_000, 30_000, 100_000:
        assay = open_source(simulate_counts(300, sample_count)["counts"]).load()
        print_row(f"{sample_count:,}", time_median(partial(search_replicates, assay)))


def time_repeated_discoveries() -> None:
    """Print the cost of each further run of the selection, as a fraction of a whole discovery."""
    variants = {"default": {}, "fallback": {"allow_fallback": True}, "accurate": {"strategy": "accurate"}}
    # Each job, with its number of runs beyond one discovery.
    jobs = [
        (partial(dp.permutation_test, n_permutations=40), 40),
        (partial(dp.leave_one_study_out, study="fifth"), 5),
        (dp.learning_curve, 3),
    ]
    print_header(
        ["cohort", "settings", "discovery, s", "a permutation", "a study's two runs", "a size of the curve"]
    )
    for name, positive in ("rnaseq_covid", "COVID19"), ("rnaseq_platelets", "cancer"):
        cohort = read_cohort(name)
        cohort["metadata"]["fifth"] = cohort["metadata"].groupby("group").cumcount() % 5
        for label, settings in variants.items():
            arguments = cohort | {"outcome": "group", "positive": positive} | settings
            discovery_seconds = time_median(partial(dp.discover_panel, **arguments))
            fractions = []
            for job, run_count in jobs:
                added_seconds = time_median(partial(job, **arguments)) - discovery_seconds
                fractions.append(added_seconds / run_count / discovery_seconds)
            print_row(name, label, discovery_seconds, *fractions)
