"""The check for dead assays in a transfer without pairs."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

import detectpanel_py as dp
from detectpanel_py.config.presets import is_linear_transform
from detectpanel_py.model.accessors import find_dominant_slopes, select_marker_rows

from .trials import RealCohort, Trial

CHECK = "dead assay"


def inject_faults(model: dp.PanelModel, readings: pd.Series) -> dict[str, np.ndarray]:
    """Return one marker's readings under each type of failure."""
    rng = np.random.default_rng(0)
    is_amount = is_linear_transform(model.transform_method)
    logged = np.log2(readings[readings > 0]) if is_amount else readings.dropna()
    level = logged.quantile(0.9 if model.transform_method == "ct" else 0.1)
    faults = {}
    for name, factor in ("a tenth", 0.1), ("a third", 1 / 3):
        background = rng.normal(level, factor * logged.std(), len(readings))
        faults[f"background with {name} of the SD"] = 2**background if is_amount else background
    if (readings.dropna() % 1 == 0).all():
        faults = {name: values.round() for name, values in faults.items()}
    faults["never detected"] = np.full(len(readings), 0.0 if is_amount else np.nan)
    faults["noise with the usual SD"] = rng.permutation(readings.to_numpy())
    return faults


def find_failed_markers(
    model: dp.PanelModel, counts: pd.DataFrame, metadata: pd.DataFrame, cohort: RealCohort
) -> list[str]:
    """Return the markers that a transfer drops. A refusal because of dead assays counts for all."""
    arguments = {name: cohort.arguments.get(name) for name in ("outcome", "preset", "groups")}
    try:
        table = dp.transfer_model(model, counts, metadata, **arguments).history[-1].markers
    except dp.InputError as error:
        if "seem to give no signal" in str(error):
            return model.features
        raise
    return table["marker"][~table["carries_over"]].tolist()


def run_cohort_trials(cohort: RealCohort) -> Iterator[Trial]:
    training_ids, new_ids = cohort.split_halves(0)
    if "time" in cohort.arguments or len(new_ids) < 24:
        return
    model = cohort.discover(training_ids).final_model
    labels = cohort.metadata.loc[new_ids, cohort.arguments["outcome"]].astype(str)
    marker_slopes = select_marker_rows(model, find_dominant_slopes(model).slopes)
    strongest_marker = model.features[np.abs(marker_slopes).argmax()]
    for seed in range(3):
        is_panel_only = seed != 1 and model.library_shares is None
        features = model.features if is_panel_only else cohort.counts.index
        shuffled = labels.sample(frac=1, random_state=seed)
        designs = {
            "up to 30 controls": shuffled[shuffled == str(model.outcome.labels[0])].head(30).index,
            "up to 20 of each class": shuffled.groupby(shuffled).head(20).index,
        }
        for design, sample_ids in designs.items():
            counts = cohort.counts.loc[features, sample_ids].astype(float)
            metadata = cohort.metadata.loc[sample_ids]
            try:
                failed = find_failed_markers(model, counts, metadata, cohort)
            except dp.InputError:  # No transfer is possible, as with too few subjects.
                continue
            layout = "panel only" if is_panel_only else "whole"
            yield Trial(CHECK, f"{design}, {layout}", False, bool(failed))
            if seed > 0:
                continue
            for fault, readings in inject_faults(model, cohort.counts.loc[strongest_marker, new_ids]).items():
                counts.loc[strongest_marker] = pd.Series(readings, new_ids)[sample_ids]
                try:
                    failed = find_failed_markers(model, counts, metadata, cohort)
                except dp.InputError:  # Another check refused the transfer.
                    continue
                yield Trial(CHECK, f"{fault}, {design}", True, strongest_marker in failed)
