"""Provenance of a table. It is stored in the DataFrame's `attrs`, and in R as attributes."""

from typing import Any

import numpy as np
import pandas as pd

from ..config.per_assay import check_assay_arguments, get_assay_value
from ..types import Preset
from .assay_names import get_named_assays
from .source import MAIN_MATRIX, is_anndata

PRESET_ATTRIBUTE = "preset"  # the preset of the format that the table was read from
VALUE_RANGE_ATTRIBUTE = "value_range"  # the range of its values when it was read
CLINICAL_COLUMNS_ATTRIBUTE = "clinical_left_out"  # columns of the file, such as age, that were not read
REORDERED_ATTRIBUTE = "reordered"  # marks metadata whose rows were put in the matrix's order
ATTRIBUTES = (PRESET_ATTRIBUTE, VALUE_RANGE_ATTRIBUTE, CLINICAL_COLUMNS_ATTRIBUTE, REORDERED_ATTRIBUTE)
STUDY_SOURCES_KEY = "detectpanel_study_sources"  # in the `uns` of an AnnData from `combine_studies`


def _compute_value_range(values: np.ndarray) -> list[float]:
    """Return the minimum and maximum without zeros, which mean "not detected" and are kept by log(x + 1)."""
    is_measured = (values != 0) & ~np.isnan(values)
    return [
        float(values.min(initial=np.inf, where=is_measured)),
        float(values.max(initial=-np.inf, where=is_measured)),
    ]


def attach_preset(frame: pd.DataFrame, preset: str | None) -> pd.DataFrame:
    """Record `preset`, unless it is None, and the range of the values in `frame.attrs`. Return `frame`."""
    if preset is not None:
        frame.attrs |= {
            PRESET_ATTRIBUTE: preset,
            VALUE_RANGE_ATTRIBUTE: _compute_value_range(frame.to_numpy()),
        }
    return frame


def is_combined_studies(data: Any) -> bool:
    """Return whether `data` comes from `combine_studies`, so that its main matrix is on a log scale."""
    return is_anndata(data) and STUDY_SOURCES_KEY in getattr(data, "uns", ())


def get_source_preset(data: object) -> Preset | None:
    """Return the preset of the format that `data` was read from, or None if its values were transformed.

    pandas and R both keep attributes through a logarithm or a subtraction, but the values leave their range.
    """
    if is_combined_studies(data):
        return "log"
    if (
        not isinstance(data, pd.DataFrame)
        or not {PRESET_ATTRIBUTE, VALUE_RANGE_ATTRIBUTE} <= data.attrs.keys()
    ):
        return None
    preset = data.attrs[PRESET_ATTRIBUTE]
    original_minimum, original_maximum = data.attrs[VALUE_RANGE_ATTRIBUTE]
    values = data.select_dtypes("number").to_numpy(float, na_value=np.nan)
    minimum, maximum = _compute_value_range(values)
    if preset == "sparse_counts" and (values % 1 > 0).any():
        return None
    if preset in ("intensity", "concentration") and original_maximum > 1:
        # log2(x + 1) raises values below 1, so it can stay within the range, but only at its lower end.
        is_logged = maximum <= 1.001 * np.log2(original_maximum + 1) and maximum < original_maximum
        if is_logged:
            return None
    return preset if original_minimum <= minimum and maximum <= original_maximum else None


def apply_source_preset(arguments: dict[str, Any]) -> dict[str, Any]:
    """Return a call's arguments with the preset of its matrix, unless a preset or a transform is given.

    With several assays, `preset` becomes a mapping that names each. The settings know the assays by it.
    """
    data = arguments.get("counts", arguments.get("assay"))
    assays = get_named_assays(data)
    check_assay_arguments(arguments, list(assays or ()))
    choices = [arguments.get(name) for name in ("preset", "transform_method", "layer")]
    if assays is None:
        preset = _choose_preset(data, *choices)
        return arguments if preset is None else arguments | {"preset": preset}
    presets = {
        name: _choose_preset(matrix, *(get_assay_value(choice, name) for choice in choices))
        for name, matrix in assays.items()
    }
    return arguments | {"preset": presets}


def _choose_preset(data: object, preset: Any, transform_method: Any, layer: Any) -> Any:
    is_main_matrix = layer in (None, MAIN_MATRIX)  # The provenance does not describe a layer.
    if preset is None and transform_method is None and is_main_matrix:
        return get_source_preset(data)
    return preset
