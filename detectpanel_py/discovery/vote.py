"""The outer folds that did not fail, and their vote on the final panel."""

from collections import defaultdict
from typing import NamedTuple

import numpy as np

from .._kernels import compensated_sum
from ..selection.panel_selection import Selection
from ..selection.screening import ScreeningResult
from ..selection.search_tables import format_panel_name
from .outer_fold import OuterFoldResult

Panel = tuple[str, ...]


class SuccessfulFold(NamedTuple):
    """A fold that did not fail, so that its screening and selection exist. R calls it a valid split."""

    result: OuterFoldResult
    screening: ScreeningResult
    selection: Selection


class PanelVotes(NamedTuple):
    """A panel, the number of folds that selected it, and its mean inner cross-validated metric in those."""

    panel: Panel
    fold_count: int
    mean_inner_metric: float


def get_successful_folds(fold_results: list[OuterFoldResult]) -> list[SuccessfulFold]:
    return [
        SuccessfulFold(result, result.screening, result.selection)
        for result in fold_results
        if result.error is None and result.screening is not None and result.selection is not None
    ]


def get_fold_panel(result: OuterFoldResult) -> Panel:
    """Return the ids of the markers that a fold selected; empty for null-model predictions."""
    if result.selection is None:
        return ()
    marker_by_input = result.selection.fit.preprocessing.inputs.markers
    return tuple(dict.fromkeys(marker for marker in marker_by_input if marker is not None))


def _get_rank_key(votes: PanelVotes) -> tuple[int, float, str]:
    inner_metric = 0.0 if np.isnan(votes.mean_inner_metric) else votes.mean_inner_metric
    return -votes.fold_count, -inner_metric, format_panel_name(votes.panel)


def count_panel_votes(folds: list[SuccessfulFold]) -> list[PanelVotes]:
    """Return each selected panel's votes, the winner first.

    The order is R's: by the number of folds, then by the mean inner metric, then by name.
    """
    inner_metrics: dict[Panel, list[float]] = defaultdict(list)
    for fold in folds:
        inner_metrics[get_fold_panel(fold.result)].append(fold.selection.choice.inner_auc)
    votes = []
    for panel, values in inner_metrics.items():
        mean = compensated_sum.summarise_rows(np.array(values))[compensated_sum.MEAN]
        votes.append(PanelVotes(panel, len(values), float(mean)))
    return sorted(votes, key=_get_rank_key)
