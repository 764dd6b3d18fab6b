"""The reading of a labelled cohort under a model's feature ids, with each sample's assays and study."""

from dataclasses import replace
from functools import partial

import pandas as pd

from .._utils.formatting import format_names
from ..config.per_assay import get_assay_value
from ..data.assay import Assay
from ..data.assay_names import get_assay_name, get_named_assays, qualify_feature
from ..data.identifiers import match_ids
from ..data.levels import get_level_names
from ..data.provenance import is_combined_studies
from ..data.single_input import STUDY_COLUMN
from ..data.source import MatrixSource, open_source
from ..data.stacking import stack_assays
from ..errors import InputError
from ..messages import Argument, Message
from ..model.accessors import get_study_column, has_several_assays
from ..model.new_data import convert_study_values
from ..model.new_studies import assign_training_studies
from ..model.panel_model import PanelModel
from ..outcomes.encoding import OutcomeArguments
from ..types import Column, Labels
from .inputs import InputTables, LabelledCohort, read_labelled_samples


def find_model_assay(model: PanelModel, tables: InputTables) -> str | None:
    """Return the assay with most of the markers of a model of one unnamed matrix, if `tables` has several."""
    matrices = get_named_assays(tables.counts)
    if matrices is None or model.assay_names:
        return None
    markers = pd.Index(model.features, dtype=object)
    marker_counts = {}
    for name, matrix in matrices.items():
        features = open_source(matrix, get_assay_value(tables.layer, name), features=markers).features
        marker_counts[name] = (match_ids(markers, features) >= 0).sum()
    names = [name for name, count in marker_counts.items() if count == max(marker_counts.values())]
    if len(names) > 1:
        raise InputError(
            "The model was fitted on one unnamed matrix, and its markers do not show which of the assays "
            f"{format_names(names)} it reads.",
            "Give that assay's matrix alone, or repeat the discovery with the matrix under its assay name.",
        )
    return names[0]


def _name_assays(model: PanelModel, assay: Assay) -> Assay:
    """Return `assay` with the ids `assay:feature`, if the model has such ids."""
    if not model.assay_names:
        return assay
    if not assay.assay_names:
        prefixes = set(map(get_assay_name, assay.features))
        if not prefixes.isdisjoint(model.assay_names):
            assay = stack_assays(replace(assay, assay_names=tuple(model.assay_names)).by_name)
        elif not has_several_assays(model):
            features = assay.features.map(partial(qualify_feature, model.assay_names[0]))
            assay = replace(assay, features=features, assay_names=tuple(model.assay_names))
    absent_assays = [name for name in model.assay_names if name not in assay.by_name]
    if absent_assays:
        raise InputError(
            f"The new data lack the assay {format_names(absent_assays)}.",
            f"Give each assay that the panel uses under its name: {format_names(model.assay_names)}.",
        )
    return assay


def list_cohort_studies(models: list[PanelModel], tables: InputTables, metadata: pd.DataFrame) -> list[str]:
    """Return the studies of a cohort that are known to have their own scales."""
    column = next(filter(None, map(get_study_column, models)), None)
    if is_combined_studies(tables.counts):
        column = STUDY_COLUMN
    return sorted(set(get_level_names(metadata[column]))) if column in metadata else []


def _require_one_study(studies: list[str]) -> None:
    if len(studies) > 1:
        raise InputError(
            f"The samples are from {len(studies)} studies that each have their own scale "
            f"({format_names(studies)}), but they would be read on one scale.",
            "Give the samples of one study at a time.",
        )


def _map_training_studies(
    model: PanelModel, tables: InputTables, labelled: LabelledCohort, study: str | None, remedy: str
) -> LabelledCohort:
    """Return the cohort with each sample's training study, and with combined instead of original values."""
    aligned = labelled.aligned
    try:
        metadata = assign_training_studies(model, aligned.metadata.index, aligned.metadata, study)
    except InputError as error:
        raise InputError(error.cause, Message(error.remedy, remedy if model.studies else "")) from None
    assert metadata is not None
    assay = convert_study_values(
        model, tables.counts, MatrixSource.from_assay(labelled.assay), metadata
    ).load()
    return labelled._replace(aligned=aligned._replace(metadata=metadata), assay=assay)


def read_model_cohort(
    model: PanelModel,
    tables: InputTables,
    outcome_column: Column | None,
    positive: Labels | None,
    arguments: OutcomeArguments,
    *role_columns: object,
    study: str | None = None,
    study_remedy: str = "",
    is_mapped: bool = False,
    is_same_platform: bool = True,
) -> LabelledCohort:
    """Return the samples that have an outcome. On the same platform, the gate can read their `assay`.

    Args:
        model: The locked model.
        tables: The caller's data.
        outcome_column: The sample-sheet column with the outcome.
        positive: The label of the cases.
        arguments: The other arguments that specify the outcome.
        *role_columns: The other arguments that may name a sample-sheet column, such as the groups.
        study: The training study on whose scale all samples are, if the sample sheet does not say.
        study_remedy: What else the caller's user can do if the samples name no training study.
        is_mapped: Whether a feature map applies.
        is_same_platform: Whether the samples are on a scale that the model was trained on.
    """
    if study is not None and not is_same_platform:
        raise InputError(
            Message(
                Argument("study"),
                " has no effect with ",
                Argument("platform", "different"),
                ", which rescales the markers within the new cohort.",
            ),
            "Leave out one of the two.",
        )
    tables = tables.select_assay(find_model_assay(model, tables))
    aligned = tables.align_samples(
        [model],
        outcome_column,
        arguments.time,
        *role_columns,
        is_mapped=is_mapped,
        is_same_platform=is_same_platform,
    )
    labelled = read_labelled_samples(model.outcome, aligned, outcome_column, positive, arguments)
    labelled = labelled._replace(assay=_name_assays(model, labelled.assay))
    if not (model.studies and is_same_platform):
        _require_one_study(list_cohort_studies([model], tables, labelled.aligned.metadata))
    return (
        _map_training_studies(model, tables, labelled, study, study_remedy) if is_same_platform else labelled
    )
