"""Migration of the settings that the first release stored in run.json and in results."""

from typing import Any

_LASSO_SETTINGS = ("l1_ratio", "n_subsamples", "subsample_fraction", "selection_frequency", "class_weight")
_ORIGINAL_SETTINGS = (
    "detectability_weights",
    "preselection_weights",
    "near_best_tolerance",
    "max_combinations",
)
_SEARCH_SETTINGS = ("min_auc", "inner_repeats", "candidate_n")
_IGNORED_BY_STRATEGY = {
    "original": _LASSO_SETTINGS,
    "accurate": (*_LASSO_SETTINGS, *_ORIGINAL_SETTINGS, *_SEARCH_SETTINGS),
    "lasso": (*_ORIGINAL_SETTINGS, *_SEARCH_SETTINGS, "panel_size"),
}
_ALWAYS_RECORDED = {*_LASSO_SETTINGS, *_ORIGINAL_SETTINGS, "strategy", "layer", "n_jobs", "progress"}


def migrate_settings(settings: dict[str, Any]) -> dict[str, Any]:
    """Return the stored settings of any release as arguments that the current functions accept.

    The first release recorded the settings of every strategy. Those that the run ignored are removed.
    """
    is_first_release = settings.keys() >= _ALWAYS_RECORDED and "missing_is_low" not in settings
    if not is_first_release:
        return settings
    ignored_names = _IGNORED_BY_STRATEGY.get(settings["strategy"], ())
    return {name: value for name, value in settings.items() if name not in ignored_names}
