"""Stability of a panel's coefficients and threshold when it is refitted without each study."""

import numpy as np
import pandas as pd

from ..data.assay_names import select_assay_features
from ..data.identifiers import locate_names
from ..model.locking import lock_model
from ..model.panel_model import PanelModel
from ..model.views import list_assay_views, select_study
from ..selection.context import SelectionContext
from ..selection.thresholds import fit_fixed_panel
from .held_out import take_training_cohort


def refit_panel(context: SelectionContext, model: PanelModel, sample_indices: np.ndarray) -> PanelModel:
    """Fit the markers and references of `model` again, on the cohort's samples at `sample_indices`."""
    cohort = take_training_cohort(context, sample_indices)
    settings = context.settings
    if settings.assays:
        references = {
            name: tuple(select_assay_features(model.references, name)) or assay.reference_features
            for name, assay in settings.assays.items()
        }
        settings = settings.replace(reference_features=references)
    elif model.references:
        settings = settings.replace(reference_features=tuple(model.references))
    marker_indices = locate_names(model.features, cohort.assay.features, "panel")
    return lock_model(fit_fixed_panel(SelectionContext(cohort, settings), marker_indices), cohort, settings)


def _convert_parameters(model: PanelModel, full_model: PanelModel) -> pd.Series:
    """Return the parameters of `model`, by name, for inputs that are standardised as in `full_model`.

    Each fit has its own centres, SDs and reference study.
    Only on a common scale is a difference one between the models.
    """
    full_model = select_study(full_model, model.reference_study)
    center_shift = full_model.center - model.center
    for view, full_view in zip(list_assay_views(model), list_assay_views(full_model), strict=True):
        if full_view.references:  # Their centres are learned too, and shift every marker of their assay.
            reference_shift = pd.Series(view.references) - pd.Series(full_view.references)
            center_shift[full_view.features] += reference_shift.mean()

    parameters = {}
    for column in model.outcome.predictor.coefficient_names:
        intercept, *slopes = model.coefficient_table[column]
        slopes_per_unit = np.array(slopes) / model.scale
        class_suffix = column.removeprefix("coefficient").replace("_", " for ", 1)
        parameters[f"(Intercept){class_suffix}"] = intercept + (slopes_per_unit * center_shift).sum()
        for term, slope in (slopes_per_unit * full_model.scale).reindex(full_model.scale.index).items():
            parameters[f"{term}{class_suffix}"] = slope
    if model.outcome.has_threshold:
        parameters["threshold"] = model.threshold
    return pd.Series(parameters)


def build_stability_table(full_model: PanelModel, refits: dict[str, PanelModel]) -> pd.DataFrame:
    """Return a row for each parameter: its value in `full_model`, and its spread and values in the `refits`.

    `refits` has, for each study, the panel as it was refitted without that study.
    """
    refit_parameters = pd.DataFrame(
        {f"without {study}": _convert_parameters(model, full_model) for study, model in refits.items()}
    )
    minimum = refit_parameters.min(axis=1)
    maximum = refit_parameters.max(axis=1)
    summary = pd.DataFrame(
        {
            "full": _convert_parameters(full_model, full_model),
            "sd": refit_parameters.std(axis=1),
            "min": minimum,
            "max": maximum,
            "range": maximum - minimum,
        }
    )
    return pd.concat([summary, refit_parameters], axis=1).rename_axis("parameter").reset_index()
