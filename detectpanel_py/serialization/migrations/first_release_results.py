"""Migration of the results that the first release saved in R. What it did not record is left empty."""

from collections.abc import Callable

import numpy as np
import pandas as pd

from ...data.identifiers import get_column
from ...diagnostics.subject_columns import encode_subjects
from ...outcomes import BinaryOutcome
from ..codec import Fields, decode_step, to_builtins
from .flat_model import ADDED_OUTCOME_FIELDS, build_steps_of_flat_model

_SELECTION_SENTENCES = {
    "original": "Markers were chosen by detectPanel's exhaustive search of the top candidates.",
    "accurate": (
        "Markers were chosen by ridge-penalised likelihood, among the combinations of a forward-selected "
        "pool."
    ),
    "lasso": "Markers were chosen by stability selection with a logistic lasso or elastic net.",
}


def _build_empty_table(**dtypes: type) -> pd.DataFrame:
    return pd.DataFrame({name: np.array([], dtype) for name, dtype in dtypes.items()})


def _convert_to_file_fields(model: Fields) -> Fields:
    """Return the fields of a model in the form that its version 1 file had."""
    inputs = []
    for input_name in model["center"].index:
        inputs.append({name: model[name][input_name] for name in ("center", "scale", "fill", "minimum")})
    return model | {
        "inputs": inputs,
        "covariates": [{"name": name, "levels": levels} for name, levels in model["covariates"].items()],
        "references": [{"name": name, "center": center} for name, center in model["references"].items()],
        "training_metrics": model["training_metrics"].to_dict("records")[0],
    }


def _migrate_model(model: Fields) -> Fields:
    stored_steps = to_builtins(build_steps_of_flat_model(_convert_to_file_fields(model)))
    covariate_term_count = len(model["center"]) - len(model["features"])
    return model | {
        "steps": [decode_step(step) for step in stored_steps],
        "input_markers": [*model["features"], *[None] * covariate_term_count],
        "landmarks": None,
        "often_undetected": False,
        "outcome": BinaryOutcome(model["positive"], model["negative"]),
        **dict.fromkeys(ADDED_OUTCOME_FIELDS),
    }


def _describe_methods(settings: Fields) -> dict[str, str]:
    if settings["strategy"] == "original":
        final_panel_rule = "the one that the outer splits chose most often"
    else:
        final_panel_rule = "selected on all samples in the same way"
    return {
        "imputed_covariates": "",
        "preprocessing": f"The transform was {settings['transform_method']}.",
        "selection": _SELECTION_SENTENCES[settings["strategy"]],
        "final_panel": final_panel_rule,
    }


def _migrate_nested(nested: Fields) -> Fields:
    subject_column = nested["cohort"]["groups"]
    subject_codes = None
    if subject_column is not None:
        subject_codes = encode_subjects(get_column(nested["metadata"], subject_column, "groups"))
    return nested | {
        "quality": _build_empty_table(sample=object, depth=float, detected=int, missing=float, flag=object),
        "confounding": _build_empty_table(
            variable=object, AUC_alone=float, AUC_within=float, matched_pairs=int, verdict=object
        ),
        "completed_predictions": nested["predictions"].iloc[:0],
        "subjects": subject_codes,
        "split_training": _build_empty_table(
            split_id=object, AUC=float, sensitivity=float, specificity=float
        ),
        "operating_table": pd.DataFrame(),
        "outcome": BinaryOutcome(nested["positive"], nested["negative"]),
        "details": {},
        "methods": _describe_methods(nested["settings"]),
    }


def _migrate_discovery(discovery: Fields) -> Fields:
    return discovery | {"operating_table": pd.DataFrame()}


def _migrate_validation(validation: Fields) -> Fields:
    return validation | {
        "shift": "",
        "operating_table": pd.DataFrame(),
        "comparators": _build_empty_table(
            model=object, AUC=float, added_AUC=float, added_low=float, added_high=float
        ),
        "methods": "",
        "marker_values": None,
        "outcome": BinaryOutcome(validation["positive"], "others"),
        "details": {},
        "dropped_samples": _build_empty_table(sample=object, reason=object),
    }


def _migrate_study_validation(validation: Fields) -> Fields:
    return validation | {"shift": "", "details": {}}


_MIGRATIONS: dict[str, Callable[[Fields], Fields]] = {
    "PanelModel": _migrate_model,
    "Nested": _migrate_nested,
    "Discovery": _migrate_discovery,
    "Validation": _migrate_validation,
    "TemporalValidation": _migrate_validation,
    "StudyValidation": _migrate_study_validation,
}


def migrate_first_release_result(class_path: list[str], fields: Fields) -> tuple[str, Fields]:
    """Return the storage key and the second release's fields, for a [module name, class name] pair."""
    module_name, class_name = class_path
    if not module_name.startswith("detectpanel_py."):
        return f"{module_name}.{class_name}", fields  # No class has such a key.
    if class_name in _MIGRATIONS:
        fields = _MIGRATIONS[class_name](fields)
    return class_name, fields
