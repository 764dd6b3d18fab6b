"""A view of a cross-validation for each of its assays, so that code for one assay serves several."""

from copy import copy

from ..config.fields import list_settings
from ..config.groups import AssaySettings
from ..config.per_assay import get_assay_value, list_assay_names
from ..data.assay_labels import UNNAMED_ASSAY
from ..data.assay_names import select_assay_features
from .assay_tables import select_assay_rows
from .results import Nested


def list_view_names(nested: Nested) -> list[str]:
    """Return the names of the assays of `nested`, or `UNNAMED_ASSAY` alone."""
    return list_assay_names(nested.settings) or [UNNAMED_ASSAY]


def build_assay_view(nested: Nested, assay_name: str) -> Nested:
    """Return `nested` with one assay's settings, data specification, quality, filter counts and exclusions.

    The counts of features and missing values are that assay's too. The other fields, such as the
    performance, remain those of the combination.
    """
    if not assay_name:
        return nested
    view = copy(nested)
    view.settings = nested.settings | {
        name: get_assay_value(nested.settings[name], assay_name) for name in list_settings(AssaySettings)
    }
    view.data_spec = None if nested.data_spec is None else nested.data_spec.select_assay(assay_name)
    view.quality = select_assay_rows(nested.quality, assay_name)
    view.filter_counts = select_assay_rows(nested.filter_counts, assay_name)
    excluded_features = select_assay_features(nested.excluded["feature"], assay_name)
    view.excluded = nested.excluded[nested.excluded["feature"].isin(excluded_features)]
    feature_count = nested.cohort["features"]
    if len(nested.per_assay):
        feature_count = int(select_assay_rows(nested.per_assay, assay_name)["features"].iloc[0])
    missing_count = round(view.quality["missing"].sum() * feature_count)
    view.cohort = nested.cohort | {"features": feature_count, "missing_values": missing_count}
    return view


def split_by_assay(nested: Nested) -> dict[str, Nested]:
    """Return the view of each assay by name. That of a single matrix is `nested` itself."""
    return {name: build_assay_view(nested, name) for name in list_view_names(nested)}
