"""New samples in the original ids and units of a study that `combine_studies` converted."""

import numpy as np
import pandas as pd

from ..data.identifiers import match_ids
from ..data.source import MatrixSource, open_source
from ..errors import ScaleError
from ..messages import FunctionName, Message
from ..preprocessing.samples import Samples
from ..preprocessing.study_source import StudySource
from .accessors import select_marker_rows
from .loading import list_features_read, load_features
from .parameters import ModelParameters
from .prediction import transform_features
from .views import select_study

_MIN_DETECTED_FRACTION = 0.1  # With fewer of the features that the model reads, and no marker, a run failed.
_MIN_DISTANCE_RATIO = 2  # between the distances from training of the rejected and the accepted reading
_MIN_REJECTED_DISTANCE = 3  # in training SDs


def _has_features(data: MatrixSource, features: list[str]) -> bool:
    return bool((match_ids(pd.Index(features, dtype=object).unique(), data.features) >= 0).all())


def _transform_original(model: ModelParameters, source: StudySource, data: MatrixSource) -> MatrixSource:
    """Return `data` as `combine_studies` converts it. A failed run keeps its non-detects."""
    indices = np.arange(len(data.features))
    if source.transform_method != "log2_cpm":  # Only a library size needs every feature.
        indices = match_ids(pd.Index(source.source_ids.values(), dtype=object).unique(), data.features)
    values = source.transform_assay(load_features(data, indices[indices >= 0]), fill_non_detects=False)
    is_detected = values.notna()
    has_marker = is_detected.loc[model.features].any()
    is_valid_run = has_marker | (is_detected.mean() >= _MIN_DETECTED_FRACTION)
    values.loc[:, is_valid_run] = values.loc[:, is_valid_run].T.fillna(source.fills).T
    return open_source(values)


def _measure_distance(view: ModelParameters, data: MatrixSource) -> float:
    """Return the median distance, in SDs, of the values of `data` from the training means of `view`."""
    features = list_features_read(view)
    indices = match_ids(features, data.features)
    frame = load_features(data, indices[indices >= 0]).to_frame().set_axis(features[indices >= 0])
    centres = pd.Series(select_marker_rows(view, view.center), view.features)
    sds = pd.Series(select_marker_rows(view, view.scale), view.features)
    if view.landmarks is not None:
        centres = pd.concat([centres, pd.Series(view.landmarks.centres, view.landmarks.features)])
        sds = pd.concat([sds, pd.Series(view.landmarks.sds, view.landmarks.features)])
    centres = centres[centres.index.isin(frame.index) & (sds > 0)]
    values = transform_features(view, Samples(open_source(frame).load()), centres.index.tolist()).values
    distances = np.abs(values - centres.to_numpy()[:, None]) / sds[centres.index].to_numpy()[:, None]
    return float(pd.Series(distances.ravel()).median())


def _choose_reading(
    view: ModelParameters, study: str, as_combined: MatrixSource, as_original: MatrixSource
) -> MatrixSource:
    """Return the one of two readings of a matrix that resembles training, if the other clearly does not."""
    combined_distance = _measure_distance(view, as_combined)
    original_distance = _measure_distance(view, as_original)
    if np.isnan(original_distance):  # Nothing was detected, so no sample gets a call.
        return as_original
    for reading, distance, other_distance in (
        (as_combined, combined_distance, original_distance),
        (as_original, original_distance, combined_distance),
    ):
        if other_distance > max(_MIN_DISTANCE_RATIO * distance, _MIN_REJECTED_DISTANCE):
            return reading
    raise ScaleError(
        f"The values could be the original values of study {study!r}, or their combined values.",
        Message(
            "Give all the study's features. If that is not enough, convert the samples with ",
            FunctionName("combine_studies"),
            " and pass its result.",
        ),
    )


def convert_original_values(model: ModelParameters, data: MatrixSource, study: str) -> MatrixSource:
    """Return samples of one training study as combined values, whether `data` holds those or the originals.

    The feature ids decide which it holds. If both sets of ids are present, the values decide.
    """
    source = model.study_sources.get(study)
    if source is None or not model.features:
        return data
    required_features = [*model.features, *model.references]
    if not _has_features(data, [source.source_ids.get(name, name) for name in required_features]):
        return data
    is_unchanged = source.transform_method == "none" and all(
        source.source_ids.get(name) == name for name in required_features
    )
    if is_unchanged or not _has_features(data, required_features):
        return _transform_original(model, source, data)

    view = select_study(model, study)
    try:
        as_original = _transform_original(model, source, data)
    except ScaleError:  # The values are not valid original values, so the error stands unless they fit.
        if _measure_distance(view, data) > _MIN_REJECTED_DISTANCE:
            raise
        return data
    return _choose_reading(view, study, data, as_original)
