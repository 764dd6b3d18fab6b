"""Exhaustive search: every combination of the candidates, scored by AUC on the same inner splits."""

import itertools
import math
from functools import partial

import numpy as np

from .._kernels.compensated_sum import COUNT, summarise_rows
from .._kernels.panel_fits import FoldLayout, build_fold_layout, fit_panels
from .._kernels.ranks import compute_row_aucs
from .._kernels.simd import LANE_COUNT
from .._utils.parallel import map_on_threads, run_tasks
from ..config.settings import Settings
from ..data.splits import Split
from ..errors import InputError
from ..messages import Argument, Message
from ..metrics.auc import CHANCE_AUC
from .ranking import CandidatePool, PanelRanking
from .search_settings import SearchSettings

_MAX_PANEL_COUNT = 20_000_000  # Their scores alone take over 2 GB.
# Predictions in one kernel call. That takes a few milliseconds, so Ctrl-C is handled promptly.
_PREDICTIONS_PER_CHUNK = 1 << 17


def _check_panel_count(
    panel_count: int, candidate_count: int, panel_size: int, max_combinations: float
) -> None:
    count_text = f"{candidate_count} candidates give {panel_count:,} panels of {panel_size}"
    remedy = Message("Lower ", Argument("candidate_n"), " or ", Argument("panel_size"))
    if panel_count > max_combinations:
        raise InputError(
            Message(
                f"{count_text}, which exceeds ", Argument("max_combinations"), f" ({max_combinations:,.0f})."
            ),
            Message(remedy, ", or raise ", Argument("max_combinations"), "."),
        )
    if panel_count > _MAX_PANEL_COUNT:
        raise InputError(f"{count_text}, and the limit is {_MAX_PANEL_COUNT:,}.", Message(remedy, "."))


def _enumerate_panels(pool: CandidatePool, panel_size: int, max_combinations: float) -> np.ndarray:
    """Return every panel that has the forced markers, in lexicographic order: (n_panels, panel_size)."""
    free_candidates = range(pool.forced_count, pool.candidate_count)
    free_size = panel_size - pool.forced_count
    panel_count = math.comb(len(free_candidates), free_size)
    _check_panel_count(panel_count, pool.candidate_count, panel_size, max_combinations)
    free_markers = itertools.chain.from_iterable(itertools.combinations(free_candidates, free_size))
    panels = np.empty((panel_count, panel_size), np.int64)
    panels[:, : pool.forced_count] = np.arange(pool.forced_count)
    panels[:, pool.forced_count :] = np.fromiter(free_markers, np.int64).reshape(panel_count, free_size)
    return panels


def _append_covariates(panels: np.ndarray, pool: CandidatePool) -> np.ndarray:
    """Return `panels` with the indices of the covariate terms appended to every row."""
    covariates = np.arange(pool.candidate_count, len(pool.inputs))
    if not len(covariates):
        return panels
    return np.hstack([panels, np.tile(covariates, (len(panels), 1))])


def _split_into_chunks(panels: np.ndarray, predictions_per_panel: int) -> list[np.ndarray]:
    chunk_size = LANE_COUNT * max(1, _PREDICTIONS_PER_CHUNK // (LANE_COUNT * predictions_per_panel))
    return [panels[start : start + chunk_size] for start in range(0, len(panels), chunk_size)]


def _score_chunk(shared: tuple[CandidatePool, FoldLayout], panels: np.ndarray) -> np.ndarray:
    """Return a (7, n_panels) array: `summarise_rows` of the repeats' AUCs, then the count of failed fits."""
    pool, layout = shared
    fits = fit_panels(pool.inputs, pool.y, _append_covariates(panels, pool), layout)
    probabilities = fits.probability.reshape(-1, len(pool.y))
    aucs = compute_row_aucs(probabilities, pool.y)
    # R gives a constant prediction no AUC. Only the rows at chance can be constant.
    rows_at_chance = np.flatnonzero(aucs == CHANCE_AUC)
    is_constant = np.ptp(probabilities[rows_at_chance], axis=1) == 0
    aucs[rows_at_chance[is_constant]] = np.nan
    return np.vstack([summarise_rows(aucs.reshape(len(panels), -1)), fits.failure_count])


def _score_panels(
    pool: CandidatePool, panels: np.ndarray, splits: list[Split], settings: Settings, standalone: bool
) -> np.ndarray:
    """Return `_score_chunk` of all `panels`, computed in parallel."""
    repeat_indices = np.array([split.repeat_id - 1 for split in splits])
    folds = [(split.analysis, split.assessment) for split in splits]
    shared = pool, build_fold_layout(pool.inputs, pool.fill_low, folds, repeat_indices)
    chunks = _split_into_chunks(panels, len(pool.y) * (repeat_indices.max() + 1))
    if not standalone:
        return np.hstack(map_on_threads(partial(_score_chunk, shared), chunks))
    execution = settings.execution
    return np.hstack(
        run_tasks(
            _score_chunk,
            shared,
            chunks,
            n_jobs=execution.n_jobs,
            progress=execution.progress,
            description="Panels",
        )
    )


def rank_panels(
    pool: CandidatePool, panel_size: int, splits: list[Split], settings: Settings, *, standalone: bool = False
) -> PanelRanking:
    """Score every panel of the pool by its mean cross-validated AUC, and return them best first.

    A `standalone` search is not part of a discovery, so it starts workers and shows progress itself.
    """
    options = settings.get_group(SearchSettings)
    panels = _enumerate_panels(pool, panel_size, options.max_combinations)
    statistics = _score_panels(pool, panels, splits, settings, standalone)
    scored_rows = np.flatnonzero(statistics[COUNT] > 0)
    if not len(scored_rows):
        raise InputError("No panel has a cross-validated AUC. Each repeat must hold out every sample once.")
    mean, sd, median, minimum, maximum, repeat_count, failure_count = statistics[:, scored_rows]
    best_auc = float(mean.max())
    ranking = PanelRanking(
        pool=pool,
        panels=panels[scored_rows],
        combination_ids=scored_rows + 1,
        auc_columns={
            "mean_CV_AUC": mean,
            "sd_CV_AUC": np.where(np.isnan(sd), 0, sd),
            "median_CV_AUC": median,
            "minimum_CV_AUC": minimum,
            "maximum_CV_AUC": maximum,
            "valid_repeats": repeat_count.astype(int),
            "convergence_failures": failure_count.astype(int),
        },
        is_near_best=mean >= best_auc - options.near_best_tolerance,
        combination_count=len(panels),
        best_auc=best_auc,
        splits=splits,
    )
    return ranking.sort_by_auc()
