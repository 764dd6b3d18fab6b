"""The printed summary of an exhaustive search."""

from ...records import SummaryRows
from ...selection.search_tables import Search, format_panel_name


def summarize_search(search: Search) -> SummaryRows:
    """Return the search's size, its selected panel and its best AUC."""
    return [
        ("Positive class", str(search.positive)),
        ("Candidates", str(search.settings["candidate_count"])),
        ("Combinations", str(search.settings["combination_count"])),
        ("Best panel", format_panel_name(search.best_panel)),
        ("Maximum mean CV AUC", f"{search.best_auc:.3f}"),
        ("Note", search.note),
    ]
