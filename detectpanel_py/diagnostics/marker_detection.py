"""The detection rate of each marker of a panel, by class and by level of each technical variable."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from ..data.disclosure import MIN_SUBJECT_COUNT
from ..metrics.rates import compute_wilson_limits
from .technical_levels import NOT_RECORDED, OTHER_LEVELS, sort_levels

ALL_SAMPLES = "all"  # the `variable` and the `level` of the rows that are by class alone
_MIN_RATE_GAP = 0.4
_MIN_SEPARATION = 0.1  # Many levels are compared, so intervals that only just part are often chance.
_DTYPES = {
    "marker": object,
    "variable": object,
    "level": object,
    "class": object,
    "n": int,
    "n_detected": int,
}


def build_detection_table(
    is_detected: pd.DataFrame,
    y: np.ndarray,
    class_labels: Sequence[object],
    technical_levels: pd.DataFrame | None,
) -> pd.DataFrame:
    """Return a row for each marker, level and class, or no rows if every marker is always detected.

    Args:
        is_detected: A mask of markers x samples.
        y: Each sample's index in `class_labels`.
        class_labels: The outcome's labels.
        technical_levels: The table of `build_technical_levels`.
    """
    level_masks = [(ALL_SAMPLES, ALL_SAMPLES, np.ones(len(y), bool))]
    for variable, levels in () if technical_levels is None else technical_levels.items():
        level_masks += [(str(variable), level, (levels == level).to_numpy()) for level in sort_levels(levels)]
    rows = []
    if not is_detected.to_numpy().all():
        for marker, marker_mask in zip(is_detected.index, is_detected.to_numpy(), strict=True):
            for variable, level, level_mask in level_masks:
                for code in np.unique(y[level_mask]):
                    cell = marker_mask[level_mask & (y == code)]
                    rows.append((marker, variable, level, str(class_labels[code]), len(cell), cell.sum()))
    table = pd.DataFrame(rows, columns=list(_DTYPES)).astype(_DTYPES)
    return table.assign(detection_rate=table["n_detected"] / table["n"])


def find_detection_gaps(table: pd.DataFrame) -> pd.DataFrame:
    """Return each marker's row with the clearest shortfall against the other samples of the same class.

    A shortfall counts if it is at least `_MIN_RATE_GAP`, and the Wilson intervals are well apart. The
    rows come clearest first, and have the counts of the other samples in `n_other` and `n_detected_other`.
    """
    totals = table[table["variable"] == ALL_SAMPLES]
    rows = table.merge(totals, on=["marker", "class"], suffixes=("", "_total"))
    rows["n_other"] = rows["n_total"] - rows["n"]
    rows["n_detected_other"] = rows["n_detected_total"] - rows["n_detected"]
    is_large_enough = np.minimum(rows["n"], rows["n_other"]) >= MIN_SUBJECT_COUNT
    rows = rows[is_large_enough & ~rows["level"].isin([OTHER_LEVELS, NOT_RECORDED])]
    other_rate = rows["n_detected_other"] / rows["n_other"]
    _, level_high = compute_wilson_limits(rows["detection_rate"].to_numpy(), rows["n"].to_numpy())
    other_low, _ = compute_wilson_limits(other_rate.to_numpy(), rows["n_other"].to_numpy())
    rows = rows.assign(separation=other_low - level_high)
    gaps = rows[
        (other_rate - rows["detection_rate"] >= _MIN_RATE_GAP) & (rows["separation"] >= _MIN_SEPARATION)
    ]
    gaps = gaps.sort_values("separation", ascending=False, kind="stable").drop_duplicates("marker")
    return gaps[[*table.columns, "n_other", "n_detected_other"]]
