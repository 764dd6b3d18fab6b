"""`search_panels`: the exhaustive search of R's detectPanel, on candidates that the caller chose."""

from __future__ import annotations

from typing import Any, Literal

import numpy as np
import pandas as pd

from ..._utils.formatting import format_unknown_names, pluralize
from ..._utils.names import coerce_names
from ...cohort import Cohort, build_cohort_from_vectors
from ...cohort_loading import CohortOptions
from ...config.settings import Settings
from ...config.validators import MAX_PANEL_SIZE
from ...data.identifiers import locate_names
from ...data.single_input import require_one_scale
from ...data.splits import build_stratified_splits
from ...errors import Diagnostic, InputError, warn
from ...messages import Argument, Message
from ...preprocessing.impute import find_low_filled_inputs
from ...preprocessing.step import Inputs
from ...selection.exhaustive import rank_panels
from ...selection.feature_scores import Columns
from ...selection.ranking import PANEL_SUMMARIES, CandidatePool
from ...selection.search_settings import SearchSettings
from ...selection.search_tables import Search, build_search_result
from ...types import Column, Label, Names, SingleMatrix, Splits, Vector
from ..settings import resolve_settings
from ..splits import resolve_custom_splits
from .feature_tables import validate_feature_table


def _get_candidate_scores(candidate_table: Any, names: list[str]) -> Columns:
    """Return the candidates' screening scores, which break ties. A score that the table lacks is NaN."""
    score_names = [name for name, _ in PANEL_SUMMARIES.values()]
    table = pd.DataFrame({"feature": names}) if candidate_table is None else candidate_table
    table = validate_feature_table(table, "candidate_table", [], score_names)
    rows = locate_names(names, pd.Index(table["feature"]), "candidates, looked up in candidate_table,")
    scores = table.iloc[rows].reindex(columns=score_names)
    return {name: values.to_numpy(float) for name, values in scores.items()}


def _drop_unknown_candidates(candidates: tuple[str, ...], features: pd.Index) -> list[str]:
    """Return the candidates that are among `features`, and warn of the others."""
    unknown_names = [name for name in candidates if name not in features]
    if unknown_names:
        listed_names = format_unknown_names(unknown_names, features)
        finding = f"These candidates are not features of the matrix, and were not searched: {listed_names}."
        warn(
            Diagnostic(
                "unknown_features",
                finding,
                Message("Correct the spelling of the names in ", Argument("candidates"), "."),
            )
        )
    return [name for name in candidates if name in features]


def _build_candidate_pool(
    cohort: Cohort, names: list[str], candidate_table: Any, settings: Settings
) -> CandidatePool:
    values = cohort.assay.get_dense_rows(cohort.assay.features.get_indexer(names))
    missing_count = int(np.isnan(values).sum())
    if missing_count:
        finding = (
            f"The candidates have {pluralize(missing_count, 'missing value')}, which each split imputes "
            "from its training samples."
        )
        warn(Diagnostic("missing_values", finding, severity="note"))
    is_low_filled = find_low_filled_inputs(Inputs(names, values, [*names]), settings)
    scores = _get_candidate_scores(candidate_table, names)
    return CandidatePool(
        values, is_low_filled, cohort.y, candidate_count=len(names), forced_count=0, scores=scores
    )


def search_panels(
    expression: SingleMatrix,
    outcome: Vector | Column,
    candidates: Names,
    panel_size: int = 3,
    splits: Splits | None = None,
    candidate_table: pd.DataFrame | None = None,
    v: int = 5,
    repeats: int = 10,
    seed: int = 123,
    near_best_tolerance: float = 0.01,
    max_combinations: int = 50000,
    *,
    positive: Label | None = None,
    groups: Vector | Column | Literal[False] | None = None,
    layer: str | None = None,
    n_jobs: int | None = None,
    progress: bool | None = None,
) -> Search:
    """Cross-validate every combination of the candidates in a transformed matrix, on shared splits.

    The best panel's AUC is optimistic, because the same splits selected it. `discover_panel` corrects for
    that.

    Args:
        expression: Transformed values: a DataFrame of features x samples, or an AnnData.
        outcome: Each sample's class. With an AnnData, it may name a column of `obs`.
        candidates: The features to combine.
        panel_size: The number of markers in a panel.
        splits: Your own splits: a scikit-learn splitter, or pairs of training and held-out indices.
        candidate_table: The table from `preselect_markers`. Its scores break ties between panels.
        v: The number of folds. It is capped at the size of the smaller class.
        repeats: The number of repeats.
        seed: The seed of the folds. R's detectPanel makes the same folds from the same seed.
        near_best_tolerance: Panels whose mean AUC is within this distance of the best count as tied.
        max_combinations: A search of more panels than this is refused.
        positive: The label of the cases. It can be omitted where the labels make it evident, as 0 and 1 do.
        groups: Each sample's subject. With an AnnData, it may name a column of `obs`.
        layer: The AnnData layer to use, instead of `X`.
        n_jobs: The number of cores to use. The default is all of them.
        progress: Whether to show a progress bar. By default, long runs in a terminal show one.

    Returns:
        The `results` of all panels, those that are `near_best`, and the `best_panel`.

    Examples:
        >>> candidates = ["1636_g_at", "40202_at", "1674_at", "37015_at"]
        >>> len(dp.search_panels(expression, metadata["group"], candidates, panel_size=2).results)
        6
    """
    require_one_scale(expression, "search_panels")
    settings = resolve_settings(
        panel_size=panel_size,
        candidate_n=MAX_PANEL_SIZE,  # No screen limits the candidates, so this need only suit any size.
        inner_v=v,
        inner_repeats=repeats,
        seed=seed,
        near_best_tolerance=near_best_tolerance,
        max_combinations=max_combinations,
        n_jobs=n_jobs,
        progress=progress,
    )
    candidate_names = coerce_names(candidates)
    cohort_options = CohortOptions(groups, features=candidate_names)
    cohort = build_cohort_from_vectors(expression, outcome, positive, layer, cohort_options)
    names = _drop_unknown_candidates(candidate_names, cohort.assay.features)
    size = settings.model.min_size
    if len(settings.model.sizes) > 1 or len(names) < size:
        raise InputError(
            Message(Argument("panel_size"), f" is {panel_size} with {len(names)} candidates."),
            "Use one size that does not exceed the number of candidates.",
        )
    if splits is None:
        folds = settings.cross_validation
        splits = build_stratified_splits(
            cohort.y, folds.inner_v, folds.inner_repeats, folds.seed, cohort.subjects
        )
    else:
        splits = resolve_custom_splits(splits, cohort)
    pool = _build_candidate_pool(cohort, names, candidate_table, settings)
    ranking = rank_panels(pool, size, splits, settings, standalone=True)
    tolerance = settings.get_group(SearchSettings).near_best_tolerance
    return build_search_result(
        ranking, np.array(names, dtype=object), tolerance, cohort.outcome.class_fields["positive"]
    )
