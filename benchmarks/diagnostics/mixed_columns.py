"""Tables whose numeric columns are not measurements of one quantity: `read_assay` must ask for `values`.

A injected column counts as found if it is not read as measurements. Its heading is in no word list.
"""

import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd

import detectpanel_py as dp
from detectpanel_py.io.mixed_columns import check_homogeneous_columns

from .clinical_features import simulate_targeted_panel
from .trials import RealCohort, Trial

CHECK = "columns of one kind"
_FILE_FEATURE_COUNT = 200


def _read_table(table: pd.DataFrame, id_heading: str) -> pd.DataFrame | None:
    """Write `table` and read it back. Return None if it is refused."""
    with tempfile.TemporaryDirectory() as directory:
        path = Path(directory, "table.csv")
        table.to_csv(path, index_label=id_heading, float_format="%.6g")
        try:
            return dp.read_assay(path)
        except dp.InputError:
            return None


def _is_refused(table: pd.DataFrame, row_type: str) -> bool:
    try:
        check_homogeneous_columns(table.to_numpy(float), list(table.columns), row_type)
    except dp.InputError:
        return True
    return False


def _run_valid_files(counts: pd.DataFrame, scenario: str) -> Iterator[Trial]:
    for table, id_heading in ((counts, "feature"), (counts, "id"), (counts.T, "sample"), (counts.T, "id")):
        yield Trial(CHECK, scenario, False, _read_table(table, id_heading) is None)


def run_cohort_trials(cohort: RealCohort) -> Iterator[Trial]:
    rng = np.random.default_rng(0)
    counts = cohort.counts
    for table, row_type in ((counts, "features"), (counts, "unknown"), (counts.T, "unknown")):
        yield Trial(CHECK, "whole cohort, either orientation", False, _is_refused(table, row_type))
    for sample_ids in cohort.split_halves(0):
        for feature_count in (10, _FILE_FEATURE_COUNT):
            subset = counts[sample_ids[:40]].sample(min(feature_count, len(counts)), random_state=rng)
            yield from _run_valid_files(subset, f"{feature_count} features of a half, either orientation")
    injected_columns = {
        "masses": {"Masse": rng.uniform(80, 1200, len(subset))},
        "peptide counts": {"Peptidzahl": rng.integers(1, 30, len(subset))},
        "a constant threshold": {"Schwelle": 0.021},
        "a flag for each sample": {f"Güte {number}": rng.integers(0, 2, len(subset)) for number in range(10)},
    }
    for scenario, columns in injected_columns.items():
        for id_heading in ("feature", "id"):
            assay = _read_table(subset.assign(**columns), id_heading)
            is_found = assay is None or not assay.columns.isin(columns).any()
            yield Trial(CHECK, f"{scenario}, ids headed {id_heading!r}", True, is_found)


def run_simulated_trials(seed: int) -> Iterator[Trial]:
    rng = np.random.default_rng(seed)
    panel = simulate_targeted_panel(rng, 10).round(2).rename(columns="P{}".format)
    yield from _run_valid_files(panel, "targeted panel over six orders of magnitude")
    wells = panel.iloc[:, :12].stack().rename_axis(["Ziel", "Probe Nr"]).reset_index(name="Kopien")
    wells = wells.assign(Schwelle=rng.uniform(0, 1, len(wells))).rename(index="W{}".format)
    yield Trial(CHECK, "a row for each sample and target", True, _read_table(wells, "Kammer") is None)
