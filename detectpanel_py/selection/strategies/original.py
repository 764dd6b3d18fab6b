"""The strategy "original": R's exhaustive search of a few candidates, and its vote among the splits."""

from functools import partial
from typing import Any, ClassVar

import numpy as np

from ..._utils.formatting import pluralize
from ...config.settings import Settings
from ...errors import InputError
from ...messages import Argument, Message
from ...outcomes import Outcome
from ..exhaustive import rank_panels
from ..feature_scores import (
    CANDIDATE_ORDER,
    Columns,
    build_auc_columns,
    build_detectability_columns,
    build_preselection_columns,
    get_filter_minimums,
)
from ..feature_statistics import AbundanceStatistics
from ..ranking import CandidatePool
from ..search_settings import SearchSettings
from ..search_tables import build_search_result
from ..strategy import Strategy, format_panel_sizes
from ..training import PanelChoice, Training

_R_GROUP_NAMES = ["X0", "X1"]  # R's make.names of the class codes


class OriginalStrategy(Strategy):
    """The method of R's detectPanel, for a binary outcome."""

    name = "original"
    settings_class = SearchSettings
    defaults: ClassVar[dict[str, Any]] = {}
    settles_by_vote = True
    reads_spread = True

    def suits(self, outcome_type: type[Outcome]) -> bool:
        return outcome_type.has_threshold

    def check(self, settings: Settings) -> None:
        candidate_count = settings.screening.candidate_n
        max_size = settings.model.max_size
        if candidate_count < max_size:
            raise InputError(
                Message(
                    Argument("candidate_n"),
                    f" ({candidate_count}) is below ",
                    Argument("panel_size"),
                    f" ({max_size}).",
                ),
                Message("Raise ", Argument("candidate_n"), "."),
            )

    def score(
        self, abundance: AbundanceStatistics, raw_auc: np.ndarray, settings: Settings
    ) -> tuple[Columns, list[np.ndarray]]:
        options = settings.get_group(SearchSettings)
        is_ct = settings.assay.transform_method == "ct"
        columns = build_detectability_columns(
            abundance, _R_GROUP_NAMES, options.detectability_weights, low_is_abundant=is_ct
        )
        columns |= build_auc_columns(raw_auc)
        columns |= build_preselection_columns(
            columns, get_filter_minimums(settings), options.preselection_weights
        )
        return columns, [columns[name] for name in (*CANDIDATE_ORDER, "mean_value", "detection_rate")]

    def pool_sizes(self, settings: Settings, sample_count: int) -> tuple[int, int]:
        return settings.screening.candidate_n, settings.screening.candidate_n

    def choose(self, training: Training, size: int) -> PanelChoice:
        options = training.settings.get_group(SearchSettings)
        pool = CandidatePool(
            inputs=training.values,
            fill_low=training.fills_low,
            y=training.y,
            candidate_count=len(training.features),
            forced_count=training.forced,
            scores=training.scores,
        )
        ranking = rank_panels(pool, size, training.folds(), training.settings)
        best_row = ranking.find_best_row()
        candidate_names = np.array(training.features, object)
        return PanelChoice(
            markers=ranking.panels[best_row],
            ridge=0.0,
            inner_auc=float(ranking.auc_columns["mean_CV_AUC"][best_row]),
            search=partial(build_search_result, ranking, candidate_names, options.near_best_tolerance),
        )

    def weigh(self, training: Training) -> PanelChoice:
        return PanelChoice(range(training.forced), ridge=0.0)

    def describe(self, settings: Settings) -> str:
        options = settings.get_group(SearchSettings)
        detectability_weight, auc_weight = options.preselection_weights
        criterion = "single-marker AUC"
        if detectability_weight:
            components = "abundance {:g}, detection {:g}, stability {:g}".format(
                *options.detectability_weights
            )
            criterion = (
                f"detectability (weight {detectability_weight:g}; {components}) and single-marker AUC "
                f"(weight {auc_weight:g})"
            )
        cross_validation = settings.cross_validation
        return (
            f"Candidates were ranked by {criterion}, and every combination of {format_panel_sizes(settings)} "
            f"among the top {settings.screening.candidate_n} was scored by logistic regression in "
            f"{pluralize(cross_validation.inner_repeats, 'repeat')} of {cross_validation.inner_v}-fold inner "
            f"cross-validation. Among panels within {options.near_best_tolerance:g} of the best mean AUC, "
            "the one with the best-ranked markers was chosen. Any unstable logistic fit was replaced by a "
            "ridge fit."
        )
