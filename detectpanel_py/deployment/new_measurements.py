"""Reading the new measurements of a transfer: each assay's matrix, layer, preset and feature maps."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any, NamedTuple

import pandas as pd

from .._utils.formatting import format_names
from ..config.per_assay import check_assay_arguments, get_assay_value
from ..data.alignment import AlignedSamples, align_source, build_sample_table
from ..data.assay import Assay
from ..data.assay_labels import UNNAMED_ASSAY
from ..data.assay_names import get_named_assays, qualify_feature, strip_assay_name
from ..data.dropped_samples import format_absent_assay_reason
from ..data.provenance import get_source_preset
from ..data.source import open_source
from ..data.stacking import flag_absent_assay
from ..errors import InputError
from ..messages import Argument, Message
from ..model.accessors import has_several_assays
from ..model.loading import label_view_messages
from ..model.new_data import has_obs
from ..model.panel_model import PanelModel
from ..model.views import select_assay
from ..types import FeatureMap, Layers, Preset
from ..validation.feature_matching import select_feature_map
from ..validation.inputs import InputTables
from .assay_platform import AssayPlatform, list_candidate_ids, read_assay_platform


class PlatformArguments(NamedTuple):
    """The arguments of `transfer_model` that describe the new platform. Each may be given by assay name."""

    preset: Preset | Mapping[str, Preset | None] | None
    layer: Layers | None
    feature_map: FeatureMap | Mapping[str, FeatureMap] | None
    model_feature_map: FeatureMap | Mapping[str, FeatureMap] | None


class NewMatrix(NamedTuple):
    """One assay's new measurements, with the arguments that apply to them."""

    matrix: Any
    preset: str | None
    layer: str | None
    feature_map: FeatureMap | None
    model_feature_map: FeatureMap | None

    @property
    def any_feature_map(self) -> FeatureMap | None:
        return self.model_feature_map if self.feature_map is None else self.feature_map


def _select_matrices(model: PanelModel, counts: Any) -> dict[str, Any]:
    """Return the matrices in `counts` of the assays that the panel uses, by name."""
    matrices = get_named_assays(counts)
    if matrices is None and not has_several_assays(model):
        return {next(iter(model.assay_names), UNNAMED_ASSAY): counts}
    if not model.assay_names:
        raise InputError(
            Message("The model reads one unnamed matrix, but ", Argument("counts"), " has named assays."),
            "Give the matrix of its markers alone.",
        )
    selected = {name: matrices[name] for name in model.assay_names if matrices and name in matrices}
    # An unknown name beside an absent one is likely misspelt, and its assay would not be transferred.
    if not selected or len(selected) < min(len(matrices or ()), len(model.assay_names)):
        actual = "one unnamed matrix" if matrices is None else format_names(matrices)
        raise InputError(
            Message(
                f"The panel uses the assays {format_names(model.assay_names)}, but ",
                Argument("counts"),
                f" has {actual}.",
            ),
            "Give only assays that the panel uses, each under the name that it had in the discovery.",
        )
    return selected


def list_new_matrices(model: PanelModel, counts: Any, arguments: PlatformArguments) -> dict[str, NewMatrix]:
    """Return the assays that are transferred, by name. They are those in `counts` that the panel uses."""
    matrices = _select_matrices(model, counts)
    given_names = list(get_named_assays(counts) or model.assay_names)
    check_assay_arguments({"preset": arguments.preset, "layer": arguments.layer}, given_names)
    new_matrices = {}
    for name, matrix in matrices.items():
        view = select_assay(model, name)
        with label_view_messages(view):
            layer = view.data_spec.assay.select_layer(matrix, get_assay_value(arguments.layer, name))
        preset = get_assay_value(arguments.preset, name) or get_source_preset(matrix)
        maps = [
            select_feature_map(value, name) for value in (arguments.feature_map, arguments.model_feature_map)
        ]
        new_matrices[name] = NewMatrix(matrix, preset, layer, *maps)
    return new_matrices


def _align_named_assays(
    model: PanelModel, tables: InputTables, matrices: dict[str, NewMatrix], role_columns: list[Any]
) -> AlignedSamples:
    """Align several matrices with their metadata, and drop the samples that lack one of them."""
    counts = {name: new.matrix for name, new in matrices.items()}
    layers = {name: new.layer for name, new in matrices.items()}
    if tables.metadata is not None or has_obs(tables.counts) or any(role_columns):
        metadata = build_sample_table(tables.counts, tables.metadata, tables.sample_id)
        named_tables = tables._replace(counts=counts, metadata=metadata, sample_id=None, layer=layers)
        aligned = named_tables.align_samples([], *role_columns)
    else:
        candidate_ids = [
            qualify_feature(name, feature)
            for name, new in matrices.items()
            for feature in list_candidate_ids(select_assay(model, name), new.any_feature_map)
        ]
        source = open_source(counts, layers, features=pd.Index(candidate_ids, dtype=object))
        aligned = align_source(source, pd.DataFrame(index=source.samples))

    for name, assay in aligned.source.joined_assays.items():
        is_absent = flag_absent_assay(assay)[aligned.sample_indices]
        if is_absent.all():
            raise InputError(
                f"No sample has values in the assay {name!r} as well as in the others.",
                "Give each sample the same id in every assay.",
            )
        aligned = aligned.drop_samples(is_absent, format_absent_assay_reason(name))
    return aligned


def align_new_samples(
    model: PanelModel, tables: InputTables, matrices: dict[str, NewMatrix], role_columns: list[Any]
) -> AlignedSamples:
    """Align the new measurements with their metadata, which samples without `role_columns` need not have."""
    if get_named_assays(tables.counts) is not None:
        return _align_named_assays(model, tables, matrices, role_columns)
    [new] = matrices.values()
    if tables.has_metadata or tables.markers is not None or tables.clinical is not None or any(role_columns):
        models = [] if model.assay_names else [model]  # Qualified ids do not identify a table's markers.
        return tables._replace(layer=new.layer).align_samples(
            models, *role_columns, is_mapped=new.any_feature_map is not None
        )
    source = open_source(tables.counts, new.layer, features=list_candidate_ids(model, new.any_feature_map))
    return align_source(source, pd.DataFrame(index=source.samples))


def _select_measurements(measurements: Assay, name: str) -> Assay:
    """Return one assay of `measurements` with ids `name:feature`, whether or not the user's had that form."""
    if name == UNNAMED_ASSAY:
        return measurements
    assay = measurements.by_name.get(name, measurements)
    user_ids = assay.features.map(strip_assay_name) if measurements.assay_names else assay.features
    prefix = qualify_feature(name, "")
    return replace(assay, features=pd.Index([prefix + id_.removeprefix(prefix) for id_ in user_ids], object))


def read_new_platforms(
    model: PanelModel, aligned: AlignedSamples, matrices: dict[str, NewMatrix], *, is_paired: bool
) -> dict[str, AssayPlatform]:
    """Return the platform of each of `matrices`, fitted on the `aligned` samples."""
    measurements = aligned.source.load(samples=aligned.sample_indices)
    platforms = {}
    for name, new in matrices.items():
        view = select_assay(model, name)
        maps = (new.feature_map, new.model_feature_map)
        with label_view_messages(view):
            assay = _select_measurements(measurements, name)
            platforms[name] = read_assay_platform(view, assay, new.preset, new.layer, maps, is_paired)
    return platforms
