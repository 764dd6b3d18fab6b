"""Validation of what a strategy returns, which may come from a user's code."""

from collections.abc import Iterable
from numbers import Integral

from .._utils.formatting import format_names
from ..errors import InputError
from ..messages import Argument, Message
from .training import PanelChoice, Training

_MAX_MARKERS = 500


def get_candidate_indices(feature_ids: Iterable[str], training: Training) -> list[int]:
    """Return the indices in `training.features` of the ids, or the single id, that a strategy returned."""
    index_by_id = {feature_id: index for index, feature_id in enumerate(training.features)}
    feature_ids = [feature_ids] if isinstance(feature_ids, str) else list(feature_ids)
    unknown_ids = [feature_id for feature_id in feature_ids if feature_id not in index_by_id]
    if unknown_ids:
        raise InputError(
            f"The strategy returned {format_names(unknown_ids, 3)}, which is not among the candidates.",
            "Return ids from `training.features`.",
        )
    return [index_by_id[feature_id] for feature_id in feature_ids]


def _check_markers(choice: PanelChoice, training: Training) -> None:
    """Raise an `InputError` unless the markers are distinct candidates that include the forced ones."""
    markers = list(choice.markers)
    if len(markers) > _MAX_MARKERS:
        raise InputError(
            f"The strategy kept {len(markers):,} markers, and the limit is {_MAX_MARKERS}.",
            Message("Make the strategy stricter, or set ", Argument("panel_size"), "."),
        )
    candidate_count = len(training.features)
    are_indices = all(
        isinstance(marker, Integral) and 0 <= int(marker) < candidate_count for marker in markers
    )
    if not are_indices or len(set(markers)) < len(markers):
        raise InputError(
            f"The strategy's `PanelChoice` has the markers {format_names(list(map(str, markers)))}.",
            f"Use distinct indices into `training.features`, from 0 to {candidate_count - 1}.",
        )
    omitted = [training.features[index] for index in range(training.forced) if index not in markers]
    if omitted:
        raise InputError(
            f"The strategy's `PanelChoice` omits the forced markers {format_names(omitted)}.",
            "Include every index in `range(training.forced)`.",
        )


def _check_weights(choice: PanelChoice, training: Training) -> None:
    """Raise an `InputError` if there are weights, but not for exactly the model's inputs."""
    input_rows = {*choice.markers, *range(len(training.features), len(training.values))}
    if choice.weights is not None and set(choice.weights) != input_rows:
        raise InputError(
            f"The strategy's `PanelChoice` has weights for the rows {sorted(map(int, choice.weights))}, and "
            f"the model has the rows {sorted(map(int, input_rows))} of `training.values`.",
            "Give one weight for each marker and each covariate term.",
        )


def coerce_choice(result: Iterable[str] | PanelChoice, training: Training) -> PanelChoice:
    """Return a strategy's result as a valid `PanelChoice`. The forced markers are added to a list of ids."""
    if isinstance(result, PanelChoice):
        choice = result
    else:
        indices = [*range(training.forced), *get_candidate_indices(result, training)]
        choice = PanelChoice(list(dict.fromkeys(indices)))
    _check_markers(choice, training)
    _check_weights(choice, training)
    return choice
