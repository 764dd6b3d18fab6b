"""Bland-Altman plots of samples that were measured on two platforms."""

from ..data.display_names import format_feature_label
from ..deployment.agreement import SCORE_ROW_NAME
from ..model.history import Change
from .axes import allocate_color, finish_axes
from .canvas import Axes, Canvas
from .style import FIGURE_WIDTH, GREY, REFERENCE_LINE_STYLE, format_label


def draw_bland_altman(change: Change, marker: str, marker_names: dict[str, str], canvas: Canvas) -> Axes:
    """Draw each pair's difference against its mean, on the scale of the original platform.

    Args:
        change: A transfer on paired samples.
        marker: A marker's id, or `SCORE_ROW_NAME` for the model's score.
        marker_names: The display name of each marker that has one.
        canvas: Where to draw.
    """
    if marker == SCORE_ROW_NAME:
        agreement = change["agreement"].iloc[0]
        name = "the model's score"
    else:
        agreement = change["markers"].set_index("feature").loc[marker]
        name = format_label(format_feature_label(marker, marker_names), 30, 2)
    pairs = change["pairs"].set_index("marker").loc[marker]
    means = (pairs["before"] + pairs["after"]) / 2
    differences = pairs["after"] - pairs["before"]

    ax = canvas(FIGURE_WIDTH, 3.4)
    ax.plot(means, differences, "o", color=allocate_color(ax), markersize=4)
    ax.axhline(agreement["bias"], color=GREY, linewidth=1)
    ax.axhline(agreement["limit_low"], **REFERENCE_LINE_STYLE)
    ax.axhline(agreement["limit_high"], **REFERENCE_LINE_STYLE)
    title = f"Agreement of {name}\nBland–Altman plot, cross-validated"
    return finish_axes(ax, title, "Mean of the two values", "Transferred minus original value")
