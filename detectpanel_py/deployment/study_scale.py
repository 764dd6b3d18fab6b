"""The choice of one training study's scale, for a model that maps several."""

import pandas as pd

from ..model.accessors import get_study_column
from ..model.new_studies import assign_training_studies
from ..model.panel_model import PanelModel


def resolve_study(model: PanelModel, study: str | None) -> str | None:
    """Return the model's spelling of the argument `study`. The default is its reference study, if any.

    Raises:
        InputError: If `study` is not one of the model's training studies.
    """
    if study is None:
        return model.reference_study
    table = assign_training_studies(model, pd.RangeIndex(1), None, study)
    assert table is not None
    return str(table[get_study_column(model)].item())
