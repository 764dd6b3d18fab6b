"""Names beside the points of a scatter plot, placed so that they do not overlap."""

from collections.abc import Iterable
from typing import NamedTuple

import pandas as pd

from .canvas import Axes
from .style import NEAR_BLACK, format_label

_MAX_LABEL_LENGTH = 24
# As fractions of the axes.
_CHARACTER_WIDTH = 0.02
_LINE_HEIGHT = 0.045
_LABEL_BACKGROUND = {"facecolor": "white", "alpha": 0.75, "linewidth": 0, "pad": 0.5}


class _Extent(NamedTuple):
    """The space that a label takes, in axes coordinates."""

    left: float
    right: float
    y: float

    def overlaps(self, other: "_Extent") -> bool:
        return self.left < other.right and other.left < self.right and abs(self.y - other.y) < _LINE_HEIGHT


def _to_axis_fraction(value: float, limits: tuple[float, float]) -> float:
    low, high = limits
    return (value - low) / (high - low or 1)


def lay_out_point_labels(
    points: Iterable[tuple[object, float, float]],
    x_limits: tuple[float, float],
    y_limits: tuple[float, float],
) -> pd.DataFrame:
    """Return the `label`, `x`, `y` and `side` of each (name, x, y) point that can be labelled.

    `side` is 1 for a label right of its point and -1 for one on the left, whichever faces the centre.
    A label that would overlap an earlier one is omitted.
    """
    extents: list[_Extent] = []
    rows = []
    for name, x, y in points:
        label = format_label(name, _MAX_LABEL_LENGTH, max_lines=1)
        anchor = _to_axis_fraction(x, x_limits)
        side = 1 if anchor < 0.5 else -1
        far_end = anchor + side * _CHARACTER_WIDTH * (len(label) + 1)
        extent = _Extent(min(anchor, far_end), max(anchor, far_end), _to_axis_fraction(y, y_limits))
        if not any(extent.overlaps(earlier_extent) for earlier_extent in extents):
            extents.append(extent)
            rows.append((label, x, y, side))
    return pd.DataFrame(rows, columns=["label", "x", "y", "side"])


def draw_point_labels(ax: Axes, labels: pd.DataFrame) -> None:
    """Write the labels that `lay_out_point_labels` returned."""
    for label, x, y, side in labels.itertuples(index=False):
        ax.annotate(
            label,
            xy=(x, y),
            xytext=(7 * side, 0),
            textcoords="offset points",
            ha="left" if side > 0 else "right",
            va="center",
            fontsize=7.5,
            color=NEAR_BLACK,
            bbox=_LABEL_BACKGROUND,
        )
