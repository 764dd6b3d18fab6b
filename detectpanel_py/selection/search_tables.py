"""The public result of an exhaustive search, with R's tables."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from ..data.labels import Label
from ..data.splits import Split
from ..records import Record, stored_as
from .ranking import MAX_RANKED_PANELS, PanelRanking

_MARKER_SEPARATOR = " + "
_SELECTION_RULE = (
    "Among panels within the tolerance of the best mean CV AUC: higher mean candidate score, higher minimum "
    "detection rate, lower SD of the AUC, higher minimum AUC, then lower within-class |Spearman| correlation."
)


def format_panel_name(features: Iterable[str]) -> str:
    """Return a panel's printed name. Never parse it: a feature's name may contain the separator."""
    return _MARKER_SEPARATOR.join(sorted(features))


@stored_as("Search")
@dataclass(repr=False, eq=False)
class Search(Record):
    """Every combination of some candidates, cross-validated on the same splits.

    Attributes:
        results: A row for each panel.
        near_best: The panels within the tolerance of the best AUC, with the selected panel first.
        best_panel: The selected panel's markers.
        best_auc: The highest mean AUC of any panel.
        selection_rule: A description of how the panel was selected.
        splits: The cross-validation splits.
        settings: The panel size, the tolerance, and the numbers of candidates and combinations.
        positive: The positive class.
        note: Why the AUCs overstate the selected panel's performance.
    """

    title = "detectPanel panel search"
    results: pd.DataFrame
    near_best: pd.DataFrame
    best_panel: list[str]
    best_auc: float
    selection_rule: str
    splits: list[Split]
    settings: dict[str, Any]
    positive: Label
    note: str

    def summary(self) -> dict[str, Any]:
        """Return the main fields, by name."""
        return {name: self[name] for name in ("best_panel", "best_auc", "near_best", "note")}


def _sort_marker_names(panels: np.ndarray, candidate_names: np.ndarray) -> list[list[str]]:
    """Return each panel's names in alphabetical order. Sorting their ranks is faster than sorting strings."""
    name_order = np.argsort(candidate_names)
    name_ranks = np.argsort(name_order)
    return candidate_names[name_order][np.sort(name_ranks[panels], axis=1)].tolist()


def _format_note(ranking: PanelRanking) -> str:
    note = (
        "These AUCs were used to select the panel, so they are optimistic. The nested cross-validation of "
        "a discovery corrects for the selection."
    )
    if len(ranking.panels) == MAX_RANKED_PANELS < ranking.combination_count:
        kept_count = f"{MAX_RANKED_PANELS:,} of {ranking.combination_count:,}"
        note += f" Only the best {kept_count} panels are kept in the tables."
    return note


def build_search_result(
    ranking: PanelRanking, candidate_names: np.ndarray, tolerance: float, positive: Label
) -> Search:
    """Return `ranking` as a `Search`. `candidate_names` is an object array of shape (n_candidates,)."""
    sorted_names = _sort_marker_names(ranking.panels, candidate_names)
    marker_columns = candidate_names[ranking.panels].T
    columns = {
        "combination_id": ranking.combination_ids,
        "panel": np.array([_MARKER_SEPARATOR.join(names) for names in sorted_names], dtype=object),
        **{f"feature{number}": names for number, names in enumerate(marker_columns, start=1)},
        **ranking.build_columns(),
    }
    results = pd.DataFrame(columns)
    near_best_rows = ranking.sort_near_best(columns)
    near_best = results.take(near_best_rows)
    near_best.index = pd.RangeIndex(len(near_best))
    return Search(
        results=results,
        near_best=near_best,
        best_panel=sorted_names[near_best_rows[0]],
        best_auc=ranking.best_auc,
        selection_rule=_SELECTION_RULE,
        splits=ranking.splits,
        settings={
            "panel_size": ranking.panels.shape[1],
            "candidate_count": len(candidate_names),
            "combination_count": ranking.combination_count,
            "near_best_tolerance": tolerance,
        },
        positive=positive,
        note=_format_note(ranking),
    )
