"""`plot_marker_roc`: the ROC curves of single features."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from .._utils.formatting import format_names
from ..data.alignment import find_nonmissing_samples, open_source_with_vector
from ..data.identifiers import coerce_ids
from ..data.labels import categorize_values, encode_binary_outcome, find_label
from ..discovery.results import Discovery
from ..errors import Diagnostic, InputError, warn
from ..messages import MAPPING_TYPE, Argument, FunctionName, Message, refer_to_type
from ..metrics.auc import CHANCE_AUC, compute_auc
from ..model.panel_model import PanelModel
from ..types import Column, Label, Matrix, Names, Vector
from .canvas import resolve_canvas
from .inputs import load_feature_values, require_harmonised_values
from .roc_curves import LabelledScores, draw_roc_curves
from .style import format_label

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MAX_FEATURES = 64
_SIGN_BY_DIRECTION = {"higher_in_positive": 1, "lower_in_positive": -1, 1: 1, -1: -1}


def plot_marker_roc(
    expression: Matrix,
    outcome: Vector | Column,
    features: Names,
    positive: Label | None = None,
    *,
    direction: Discovery | PanelModel | pd.DataFrame | pd.Series | dict[str, int] | None = None,
    layer: str | None = None,
    ax: Axes | None = None,
) -> Axes:
    """Plot each feature's ROC curve, from transformed values.

    On validation data, pass `direction`. A marker that has reversed then shows an AUC below 0.5. Without it,
    each curve takes the direction of these samples, which only describes them, and the title says so.

    Args:
        expression: Transformed values: a DataFrame of features x samples, or an AnnData.
        outcome: Each sample's class. With an AnnData, it may name a column of `obs`.
        features: The features to show.
        positive: The class to detect. It may be left out where it is evident, as with 0 and 1.
        direction: What training found: the discovery, its model, the table of `evaluate_markers`, or a dict
            from feature to 1 or -1.
        layer: The AnnData layer to use, instead of `X`.
        ax: The axes to draw on. By default a new figure is made.

    Returns:
        The matplotlib axes.

    Examples:
        >>> ax = dp.plot_marker_roc(expression, metadata["group"], ["1636_g_at", "40202_at"])
    """
    require_harmonised_values(expression, "plot_marker_roc")
    if isinstance(direction, Discovery):
        direction = direction.final_model
    source, classes = open_source_with_vector(expression, outcome, "outcome", layer)
    labelled_indices = find_nonmissing_samples(classes, "outcome")
    if positive is None and isinstance(direction, PanelModel):
        _, labels = categorize_values(classes)
        if find_label(direction.positive, labels) is not None:
            positive = direction.positive
    encoded = encode_binary_outcome(classes.iloc[labelled_indices], positive)
    values = load_feature_values(source, features, _MAX_FEATURES, labelled_indices)
    signs = {} if direction is None else _resolve_signs(direction, values.index)
    curves = _build_curves(values, encoded.y, signs)
    sign_source = "from these samples (not a validation)" if direction is None else "as learned in training"
    title = f"Markers for {format_label(encoded.positive, 30, 2)}\nDirection {sign_source}"
    return draw_roc_curves(resolve_canvas(ax), curves, title)


def _build_curves(values: pd.DataFrame, y: np.ndarray, signs: dict[str, int]) -> list[LabelledScores]:
    """Return the signed scores of each feature. A feature without a sign takes that of these samples."""
    curves = []
    for name, feature_values in zip(values.index, values.to_numpy(), strict=True):
        is_measured = ~np.isnan(feature_values)
        y_true = y[is_measured]
        score = feature_values[is_measured]
        if len(set(y_true)) < 2:
            finding = f"{name!r} is not measured in both classes, and was left out of the plot."
            warn(Diagnostic("plot_feature_unmeasured", finding))
            continue
        sign = signs.get(name)
        if sign is None:
            sign = 1 if compute_auc(y_true, score) >= CHANCE_AUC else -1
        signed_score = sign * score
        direction_text = "higher" if sign > 0 else "lower"
        legend_text = f"{format_label(name)}, {direction_text} (AUC {compute_auc(y_true, signed_score):.3f})"
        curves.append(LabelledScores(legend_text, y_true, signed_score))
    return curves


def _compute_model_signs(model: PanelModel) -> pd.Series:
    """Return the sign of each input's correlation with the model's score in training.

    An input's own coefficient can have the other sign, when it corrects for a correlated input.
    """
    if model.outcome.family.score_shape:
        raise InputError(
            "A marker has no single direction in a multiclass model.",
            Message("Omit ", Argument("direction"), "."),
        )
    covariance_with_score = np.atleast_2d(model.correlation) @ model.coefficients[1:]
    return pd.Series(np.where(covariance_with_score < 0, -1, 1), model.center.index)


def _resolve_signs(direction: object, features: pd.Index) -> dict[str, int]:
    """Return 1 for each feature that `direction` gives as higher in the positive class, and -1 if lower."""
    if isinstance(direction, PanelModel):
        direction = _compute_model_signs(direction)
    elif isinstance(direction, pd.DataFrame) and {"feature", "direction"} <= set(direction):
        direction = direction.set_index("feature")["direction"]
    if not isinstance(direction, dict | pd.Series):
        raise InputError(
            Message(Argument("direction"), " is of type ", refer_to_type(direction), "."),
            Message(
                "Pass a discovery, a model, the table of ",
                FunctionName("evaluate_markers"),
                ", or ",
                MAPPING_TYPE,
                " from feature to 1 or -1.",
            ),
        )
    directions = dict(zip(coerce_ids(list(direction.keys())), dict(direction).values(), strict=True))
    unsigned_features = [
        name
        for name in features
        if not np.isscalar(directions.get(name)) or directions[name] not in _SIGN_BY_DIRECTION
    ]
    if unsigned_features:
        raise InputError(
            Message(Argument("direction"), f" has none for {format_names(unsigned_features)}."),
            Message(
                "Pass the table of ",
                FunctionName("evaluate_markers"),
                " for the training samples, or 1 or -1 for each feature.",
            ),
        )
    return {name: _SIGN_BY_DIRECTION[directions[name]] for name in features}
