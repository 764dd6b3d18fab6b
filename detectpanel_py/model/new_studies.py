"""The training study of each new sample, for a model that maps several studies to one scale."""

import numpy as np
import pandas as pd

from .._utils.formatting import format_names
from .._utils.names import normalize_label
from ..data.identifiers import get_column
from ..data.levels import get_complete_levels, get_level_names
from ..data.studies import MAX_STUDY_COUNT
from ..errors import InputError
from ..messages import Argument, FunctionName, Message
from .accessors import get_study_column
from .parameters import ModelParameters


def _build_study_error(model: ModelParameters, cause: str) -> InputError:
    return InputError(
        Message(cause, f" Its training studies are {format_names(model.studies, MAX_STUDY_COUNT)}."),
        Message(
            "If the samples were measured as one of those was, name it in ",
            Argument("study"),
            f" or in the column {get_study_column(model)!r} of the sample sheet. For another site or "
            "platform, use ",
            FunctionName("transfer_model"),
            " first.",
        ),
    )


def find_study_column(model: ModelParameters, metadata: pd.DataFrame | None) -> pd.Series | None:
    """Return the column of `metadata` that has the name of the model's study column, or None."""
    if metadata is None:
        return None
    try:
        return get_column(metadata, get_study_column(model), "study")
    except InputError:
        return None


def _match_training_studies(model: ModelParameters, labels: np.ndarray) -> np.ndarray:
    """Return the model's spelling of each of `labels`, or empty text if it is no training study."""
    studies = {normalize_label(study): study for study in model.studies}
    return np.array([studies.get(normalize_label(label), "") for label in labels], object)


def resolve_study_labels(
    model: ModelParameters, metadata: pd.DataFrame | None, study: str | None, sample_count: int
) -> np.ndarray:
    """Return each sample's training study: `study`, or else its entry in the study column of `metadata`.

    Raises:
        InputError: If a sample's study is not given or is unknown, or if the column contradicts `study`.
    """
    column = find_study_column(model, metadata)
    if study is not None:
        if np.ndim(study):
            raise _build_study_error(model, Message("The model takes one name in ", Argument("study"), "."))
        labels = np.full(sample_count, study, object)
    elif column is not None and metadata is not None:
        labels = get_complete_levels(metadata, get_study_column(model), "study")
    else:
        raise _build_study_error(model, "The model needs each sample's study, to map it to its own scale.")

    studies = _match_training_studies(model, labels)
    if (studies == "").any():
        unknown_studies = format_names(dict.fromkeys(labels[studies == ""]))
        raise _build_study_error(model, f"The model has no mapping for the study {unknown_studies}.")
    if study is not None and column is not None:
        other_studies = set(_match_training_studies(model, get_level_names(column))) - {"", studies[0]}
        if other_studies:
            raise InputError(
                Message(
                    Argument("study", study),
                    f" contradicts the column {get_study_column(model)!r} of the sample sheet, which has "
                    f"{format_names(sorted(other_studies))}.",
                ),
                Message("Omit ", Argument("study"), ", or correct the column."),
            )
    return studies


def assign_training_studies(
    model: ModelParameters, samples: pd.Index, metadata: pd.DataFrame | None, study: str | None = None
) -> pd.DataFrame | None:
    """Return `metadata`, whose rows are `samples`, with the study column of `resolve_study_labels`."""
    if not model.studies:
        if study is not None:
            raise InputError(
                Message(Argument("study"), " is given, but the model does not map several studies."),
                "Omit it.",
            )
        return metadata
    labels = resolve_study_labels(model, metadata, study, len(samples))
    table = pd.DataFrame(index=samples) if metadata is None else metadata
    column = find_study_column(model, table)
    table = table.copy() if column is None else table.drop(columns=[column.name])
    table[get_study_column(model)] = labels
    return table
