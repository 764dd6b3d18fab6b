"""The target platform of one assay: what its values are, and which of its features the model reads.

A `model` in this module reads one assay on one scale. It may be a view of a larger model.
"""

from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from .._utils.formatting import format_names, format_unknown_names
from ..config.presets import is_linear_transform
from ..config.settings import Settings
from ..config.validators import PANEL_REFERENCE
from ..data.assay import Assay
from ..data.assay_names import strip_assay_name
from ..data.assay_spec import AssaySpec
from ..data.identifiers import coerce_ids, match_ids
from ..data.mapping import coerce_feature_map, normalize_feature_ids
from ..data.scale import resolve_assay_spec, resolve_platform_preset
from ..discovery.settings import resolve_unfiltered_settings
from ..errors import Diagnostic, InputError, warn
from ..messages import Argument, FunctionName, Message
from ..model.accessors import select_marker_rows
from ..model.panel_model import PanelModel
from ..preprocessing.levels import read_levels
from ..preprocessing.not_detected import NotDetected
from ..preprocessing.pipeline import fit_sample_steps, group_steps
from ..preprocessing.samples import Samples
from ..preprocessing.step import Step
from ..types import FeatureMap
from ..validation.feature_matching import FeatureMatcher
from ..validation.platforms import has_library_size

_MAX_PROPORTION_PRIOR_COUNT = 1e-2  # A smaller prior count shows that the model was trained on proportions.
_MIN_MATCHED_LIBRARY_FRACTION = 0.8  # of the training features, for the library to be taken as the same
_NORMALISATION_REMEDY = Message(
    "Repeat the discovery with ",
    Argument("reference_features", "auto"),
    " or ",
    Argument("reference_features", PANEL_REFERENCE),
    ", and transfer that model. To keep these markers, name them in ",
    Argument("force"),
    ".",
)


class AssayPlatform(NamedTuple):
    """One assay's samples on a new platform, and how a model is to read such samples."""

    model: PanelModel  # on the original platform
    assay: Assay  # recoded
    feature_ids: pd.Series  # the new id of each of the model's training features that has one
    steps: list[Any]  # the locked sample steps
    settings: Settings | None  # of the transform and the normalisation; None if the platform is unchanged
    spec: AssaySpec

    @classmethod
    def create_unchanged(cls, model: PanelModel, assay: Assay) -> "AssayPlatform":
        """Return the model's own platform, with the recoded samples in `assay`."""
        feature_ids = pd.Series(model.training_features, model.training_features, object)
        return cls(
            model, assay, feature_ids, group_steps(model.steps).sample_steps, None, model.data_spec.assay
        )

    @property
    def is_unchanged(self) -> bool:
        return self.settings is None

    @property
    def transform_method(self) -> str:
        return self.model.transform_method if self.settings is None else self.settings.assay.transform_method

    @property
    def has_same_transform(self) -> bool:
        """Whether both platforms share a transform, so that the identity is a plausible mapping."""
        return self.transform_method == self.model.transform_method

    @property
    def training_features(self) -> np.ndarray:
        """The ids of the platform's features."""
        return self.model.training_features if self.is_unchanged else self.assay.features.to_numpy(object)

    @property
    def absent_is_low(self) -> bool:
        """Whether a value that the new platform does not report is "too low to detect"."""
        return self.settings is not None and self.settings.assay.absent_is_low


def _strip_assay_names(model: PanelModel, features: Iterable[str]) -> pd.Index:
    """Return the ids that `features` have within the model's assay."""
    return pd.Index(map(strip_assay_name, features) if model.assay_names else features, dtype=object)


def list_candidate_ids(model: PanelModel, feature_map: FeatureMap | None) -> pd.Index:
    """Return the ids that the new data may have for the model's features, to find the table's orientation."""
    ids = [*model.features, *model.references]
    ids += [*_strip_assay_names(model, ids), *model.marker_names.values()]
    if feature_map is not None:
        mapping = coerce_feature_map(feature_map, "feature_map")
        ids += [*mapping.index, *mapping]
    return coerce_ids(ids)


def _build_matcher(
    model: PanelModel, assay: Assay, feature_map: FeatureMap | None, model_feature_map: FeatureMap | None
) -> FeatureMatcher:
    """Return the matcher for the user's maps, after inferring an absent or a reversed one."""
    new_ids = _strip_assay_names(model, assay.features)
    if feature_map is None and model_feature_map is None:
        model_ids = [*model.features, *model.references]
        if (match_ids(_strip_assay_names(model, model_ids), new_ids) < 0).all():
            # Assays are ordered under the sheet's names.
            named_ids = [feature for feature in model_ids if feature in model.marker_names]
            names = [model.marker_names[feature] for feature in named_ids]
            model_feature_map = dict(zip(_strip_assay_names(model, named_ids), names, strict=True)) or None
    elif model_feature_map is None:
        keys = normalize_feature_ids(coerce_feature_map(feature_map, "feature_map").index)
        maps_from_model_ids = not keys.isin(normalize_feature_ids(new_ids)).any()
        if maps_from_model_ids:
            model_feature_map = feature_map
            feature_map = None
    training_ids = pd.Index(model.training_features)
    return FeatureMatcher(training_ids, assay.features, model_feature_map, feature_map, model.assay_names)


def _match_feature_ids(model: PanelModel, assay: Assay, matcher: FeatureMatcher) -> pd.Series:
    """Return `AssayPlatform.feature_ids`. Each marker and reference must have a feature of its own."""
    new_indices = matcher.find_new_indices(assay)
    is_matched = new_indices >= 0
    training_ids = pd.Index(model.training_features)
    feature_ids = pd.Series(assay.features[new_indices[is_matched]], training_ids[is_matched], object)

    required_ids = [*model.features, *model.references]
    absent_ids = [name for name in required_ids if name not in feature_ids.index]
    if absent_ids:
        raise InputError(
            f"The new data lack {format_unknown_names(absent_ids, assay.features)}, which the model needs.",
            Message(
                "If they have other ids there, give ",
                Argument("feature_map"),
                ". If a marker cannot be measured, find a replacement with ",
                FunctionName("substitutes"),
                ".",
            ),
        )
    is_duplicate = feature_ids[required_ids].duplicated(keep=False)
    if is_duplicate.any():
        raise InputError(
            f"{format_names(is_duplicate.index[is_duplicate])} would be read from the same feature of the "
            "new data.",
            Message(
                "Map each to its own feature in ",
                Argument("feature_map"),
                ", or replace one with ",
                FunctionName("swap_markers"),
                ".",
            ),
        )
    return feature_ids


def was_trained_on_zeros(model: PanelModel) -> bool:
    """Return whether a marker was zero in training, and that counted as a value and not as undetected."""
    if not (is_linear_transform(model.transform_method) and model.prior_count):
        return False
    has_zero = np.isclose(select_marker_rows(model, model.minimum), np.log2(model.prior_count)).any()
    return bool(has_zero) and not model.data_spec.assay.zero_is_undetected


def _resolve_transform_settings(model: PanelModel, preset: str, is_declared: bool) -> Settings:
    """Return the transform of the new values. Undeclared amounts in the model's unit keep the model's."""
    preset_settings = resolve_unfiltered_settings(preset=preset)
    preset_method = preset_settings.assay.transform_method
    if not (is_linear_transform(model.transform_method) and is_linear_transform(preset_method)):
        return preset_settings
    prior_count = model.prior_count or 1
    has_same_unit = (preset == "proportion") == (prior_count < _MAX_PROPORTION_PRIOR_COUNT)
    model_settings = resolve_unfiltered_settings(
        transform_method=model.transform_method,
        prior_count=prior_count,
        missing_is_low=model.data_spec.assay.zero_is_undetected,
    )
    if not is_declared and (has_same_unit or model.library_shares is not None):
        return model_settings
    if preset_method == model.transform_method == "log2_cpm":
        return preset_settings.replace(prior_count=model_settings.assay.prior_count)
    return preset_settings


def _check_normalisation(model: PanelModel, assay: Assay, transform_method: str) -> None:
    """Raise `InputError` or warn if the new platform cannot cancel the amount of sample as the model does."""
    if model.references or model.self_normalising:
        return
    if model.library_shares is not None and (transform_method == "ct" or not has_library_size(model, assay)):
        new_data = "Ct values" if transform_method == "ct" else f"{len(assay.features)} features"
        raise InputError(
            f"The model divides each count by the library size over {len(model.training_features):,} "
            f"features. {new_data} give no library size, so the model cannot be transferred: the amount of "
            "sample would decide the prediction.",
            _NORMALISATION_REMEDY,
        )
    if transform_method == "ct" and model.transform_method != "ct":
        finding = (
            "The model has no reference features, so it is valid only for Ct values that are already "
            "normalised."
        )
        warn(Diagnostic("ct_not_normalised", finding, _NORMALISATION_REMEDY))


def _fit_platform_steps(
    samples: Samples, markers: list[str], spec: AssaySpec, settings: Settings
) -> list[Step]:
    """Return the locked sample steps of the new platform, fitted on `samples`."""
    steps = fit_sample_steps(
        samples,
        settings,
        NotDetected.build_steps(spec.limits),
        samples.get_feature_indices(markers),
    )
    return [step.lock(samples, markers) for step in steps]


def read_assay_platform(
    model: PanelModel,
    assay: Assay,
    preset: str | None,
    layer: str | None,
    maps: tuple[FeatureMap | None, FeatureMap | None],
    paired: bool,
) -> AssayPlatform:
    """Resolve what the new values are, and fit the steps that transform them.

    Args:
        model: The model to transfer.
        assay: The new platform's measurements.
        preset: The user's preset for them; None to infer it.
        layer: The layer that they were read from.
        maps: The user's `feature_map` and `model_feature_map`.
        paired: Whether the samples were also measured on the model's platform.
    """
    is_declared = preset is not None
    preset = preset or resolve_platform_preset(
        assay, model.data_spec.assay, has_library=has_library_size(model, assay), is_paired=paired
    )
    settings = _resolve_transform_settings(model, preset, is_declared)
    method = settings.assay.transform_method
    if is_linear_transform(method) and was_trained_on_zeros(model):
        # The linear mapping does not hold for a zero. As an undetected value, it scores as in training.
        settings = settings.replace(missing_is_low=True)
    _check_normalisation(model, assay, method)
    if method == "log2_cpm":
        preset = "counts"
    spec = resolve_assay_spec(assay, preset, method, settings.assay.missing_is_low, layer)
    feature_ids = _match_feature_ids(model, assay, _build_matcher(model, assay, *maps))
    has_same_library = len(feature_ids) >= _MIN_MATCHED_LIBRARY_FRACTION * len(model.training_features)
    if model.library_shares is not None and has_same_library:
        # Features that the discovery excluded stay out of the library.
        assay = assay.take(np.flatnonzero(assay.features.isin(feature_ids)))
    assay = spec.recode(assay)
    references = PANEL_REFERENCE if model.self_normalising else tuple(feature_ids[list(model.references)])
    settings = settings.replace(reference_features=references)
    steps = _fit_platform_steps(Samples(assay), feature_ids[model.features].tolist(), spec, settings)
    return AssayPlatform(model, assay, feature_ids, steps, settings, spec)


def refit_assay_platform(platform: AssayPlatform, held_out_ids: pd.Index) -> AssayPlatform:
    """Return `platform` with its steps fitted without the samples in `held_out_ids`.

    A reference that only those samples detect has no centre, and is left out of the normalisation.
    """
    model = platform.model
    settings = platform.settings
    if settings is None:
        return platform
    samples = Samples(platform.assay).take(np.flatnonzero(~platform.assay.samples.isin(held_out_ids)))
    if model.references:
        references = platform.feature_ids[list(model.references)]
        levels = read_levels(samples, references.tolist(), platform.transform_method)
        is_detected = ~np.isnan(levels).all(axis=1)
        settings = settings.replace(reference_features=tuple(references[is_detected]))
    markers = platform.feature_ids[model.features].tolist()
    return platform._replace(steps=_fit_platform_steps(samples, markers, platform.spec, settings))
