"""The refusal of values that contradict the preset, or that are not counts when there is no preset."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

import detectpanel_py as dp
from detectpanel_py.data.scale import resolve_assay_spec
from detectpanel_py.data.source import open_source
from detectpanel_py.discovery.settings import resolve_unfiltered_settings

from .trials import RealCohort, Trial

_PANEL_SIZE = 12


def is_refused(values: pd.DataFrame, preset: str | None) -> bool:
    settings = resolve_unfiltered_settings(preset=preset)
    try:
        resolve_assay_spec(
            open_source(values).load(), preset, settings.assay.transform_method, settings.assay.missing_is_low
        )
    except dp.InputError:
        return True
    return False


def build_scenarios(
    values: pd.DataFrame, preset: str, is_intensity: bool
) -> Iterator[tuple[str, bool, pd.DataFrame, str | None]]:
    """Yield each scenario's name, whether it is faulty, the values, and the preset that the user gives."""
    yield "the right preset", False, values, preset
    if preset in ("counts", "sparse_counts"):
        size_factors = values.sum() / values.sum().median()
        yield "counts, no preset", False, values, None
        yield "counts over size factors, no preset", False, values / size_factors, None
        yield "log counts, no preset", True, np.log2(values + 1), None
    elif preset == "intensity":
        yield "intensities, no preset", True, values, None
        yield "integer intensities, no preset", True, values.round(), None
        yield "logs under intensity", True, np.log2(values + 1), "intensity"
    elif preset == "log":
        yield "linear amounts under intensity", False, 2**values, "intensity"
        if is_intensity:
            yield "intensities, no preset", True, 2**values, None
        yield "logs under intensity", True, values, "intensity"
        yield "logs, Ct or proportions, no preset", True, values, None
    else:
        yield "logs, Ct or proportions, no preset", True, values.fillna(999 if preset == "ct" else 0), None


def run_cohort_trials(cohort: RealCohort) -> Iterator[Trial]:
    is_intensity = cohort.name.startswith(("array", "metab", "prot", "leukemia", "olink"))
    for seed, sample_ids in enumerate(cohort.split_halves(0)):
        whole = cohort.counts[sample_ids]
        well_detected = whole[(whole.fillna(0) != 0).mean(axis=1) >= 0.3]
        panel = well_detected.sample(min(_PANEL_SIZE, len(well_detected)), random_state=seed)
        for extent, values in (("whole", whole), ("12 features", panel)):
            for name, is_faulty, scenario_values, preset in build_scenarios(
                values, cohort.arguments["preset"], is_intensity
            ):
                yield Trial(
                    "measurement scale", f"{name}, {extent}", is_faulty, is_refused(scenario_values, preset)
                )
