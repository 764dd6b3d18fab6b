"""The warning that groups of samples are on different scales, which overrides a discovery's headline."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from cohorts import get_data_path

from .discoveries import CohortHalf, get_halves, has_code
from .trials import RealCohort, Trial

CHECK = "stacked platforms"
# These cohorts join studies or runs whose scales differ.
STACKED_COHORTS = {"stemcells_4studies": "four studies, of which each has its own platform effects"}
_COLLECTIONS = ("bladder_invasive", "ovarian_debulking", "tb_blood")


def _run_trials(scenario: str, half: CohortHalf, studies: np.ndarray) -> Iterator[Trial]:
    for label, stacked in (("with", half.add_columns(study=studies)), ("without", half)):
        is_flagged = has_code(stacked.run_nested(panel_size=1), "stacked_platforms")
        yield Trial(CHECK, f"{scenario}, {label} a study column", True, is_flagged)


def run_cohort_trials(cohort: RealCohort) -> Iterator[Trial]:
    rng = np.random.default_rng(0)
    halves = get_halves(cohort)
    if cohort.name not in STACKED_COHORTS:
        for half, result in halves:
            yield Trial(CHECK, f"as published, {half.view}", False, has_code(result, "stacked_platforms"))
    # Injected offsets would not move zeros, and would push Ct values past the last cycle.
    if cohort.arguments["preset"] not in ("proportion", "sparse_counts", "ct"):
        for half, _ in halves[::2]:
            half = half.simplify()
            studies = np.arange(len(half.metadata)) % 3 == 0
            offsets = 5 * half.compute_log_sds() * rng.normal(size=(len(half.counts), 1)) * studies
            yield from _run_trials(f"probe effects, {half.view}", half.add_log_offsets(offsets), 1 * studies)


def run_simulated_trials(seed: int) -> Iterator[Trial]:
    """Stack two or three random studies of a real collection."""
    rng = np.random.default_rng(seed)
    directory = get_data_path("../benchmark/studies") / _COLLECTIONS[seed % len(_COLLECTIONS)]
    metadata = pd.read_csv(directory / "metadata.csv", index_col=0)
    selected_studies = rng.choice(metadata["study"].unique(), rng.integers(2, 4), replace=False)
    metadata = metadata[metadata["study"].isin(selected_studies)]
    counts = pd.read_csv(directory / "assay.csv.gz", index_col=0, nrows=400)[metadata.index]
    arguments = {"outcome": "group", "positive": metadata["group"].iloc[0], "preset": "log"}
    half = CohortHalf("", counts, metadata[["group"]], arguments)
    yield from _run_trials("real studies", half, metadata["study"].to_numpy())
    by_study = counts.T.groupby(metadata["study"])
    standardised = by_study.transform(lambda values: (values - values.mean()) / values.std()).T
    result = half._replace(counts=standardised, metadata=metadata[["group", "study"]]).run_nested()
    yield Trial(CHECK, "real studies, each standardised", False, has_code(result, "stacked_platforms"))
