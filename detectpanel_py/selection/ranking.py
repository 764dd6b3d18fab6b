"""The scored panels of an exhaustive search, and R's rule for choosing among them."""

import itertools
from typing import NamedTuple

import numpy as np

from .._kernels.compensated_sum import MEAN, MINIMUM, summarise_rows
from .._kernels.panel_fits import FILL_VALUE, fit_scaling
from .._kernels.ranks import compute_average_ranks
from ..data.splits import Split
from .feature_scores import Columns, sort_descending

MAX_RANKED_PANELS = 50_000
# Result column -> the candidates' column, and its statistic over a panel's markers.
PANEL_SUMMARIES = {
    "panel_mean_candidate_score": ("candidate_score", MEAN),
    "panel_mean_detectability_score": ("detectability_score", MEAN),
    "panel_min_detection_rate": ("detection_rate", MINIMUM),
    "panel_mean_value": ("mean_value", MEAN),
}

_WITHIN_CLASS_CORRELATION = "max_abs_spearman_within_group"
_POOLED_CORRELATION = "max_abs_spearman_pooled"
# The sort keys among the panels near the best, in order of priority. The sign is 1 if higher is better.
_TIE_BREAKERS = {
    "panel_mean_candidate_score": 1,
    "panel_min_detection_rate": 1,
    "sd_CV_AUC": -1,
    "minimum_CV_AUC": 1,
    _WITHIN_CLASS_CORRELATION: -1,
    "mean_CV_AUC": 1,
}
_MIN_CORRELATION_SAMPLES = 4


class CandidatePool(NamedTuple):
    """The data of an exhaustive search."""

    inputs: np.ndarray  # (n_inputs, n_samples): the forced markers, the other candidates, the covariate terms
    fill_low: np.ndarray  # (n_inputs,): whether a missing value is imputed as the minimum
    y: np.ndarray  # (n_samples,): 1 for a case, 0 for a control
    candidate_count: int  # includes the forced markers
    forced_count: int
    scores: Columns  # the candidates' screening columns, which only break ties


def _compute_abs_spearman(values: np.ndarray) -> np.ndarray:
    """Return the absolute Spearman correlations (n_rows, n_rows) of `values` (n_rows, n_samples).

    They are NaN for a constant row, and for fewer than four samples.
    """
    row_count, sample_count = values.shape
    if sample_count < _MIN_CORRELATION_SAMPLES:
        return np.full((row_count, row_count), np.nan)
    centred_ranks = compute_average_ranks(values) - (sample_count + 1) / 2
    products = centred_ranks @ centred_ranks.T  # Exact, because ranks are multiples of one half.
    norms = np.sqrt(products.diagonal())
    with np.errstate(invalid="ignore"):
        return np.minimum(np.abs(products) / np.outer(norms, norms), 1)


def _compute_max_correlation(pool: CandidatePool, panels: np.ndarray, within_classes: bool) -> np.ndarray:
    """Return each panel's largest absolute Spearman correlation between two markers, or 0 for one marker."""
    if panels.shape[1] == 1:
        return np.zeros(len(panels))
    values = pool.inputs[: pool.candidate_count]
    if np.isnan(values).any():
        fill_values = fit_scaling(values, pool.fill_low[: pool.candidate_count])[FILL_VALUE]
        values = np.where(np.isnan(values), fill_values[:, None], values)
    if within_classes:
        correlation = np.fmax(
            _compute_abs_spearman(values[:, pool.y == 0]), _compute_abs_spearman(values[:, pool.y == 1])
        )
    else:
        correlation = _compute_abs_spearman(values)
    marker_pairs = np.array(list(itertools.combinations(panels.T, 2)))  # pair x 2 x panel
    return np.fmax.reduce(correlation[marker_pairs[:, 0], marker_pairs[:, 1]])


class PanelRanking(NamedTuple):
    """The panels of a finished search. Each array has one row per panel."""

    pool: CandidatePool
    panels: np.ndarray  # (n_panels, panel_size) indices into the pool
    combination_ids: np.ndarray  # from 1, in lexicographic order of all the combinations
    auc_columns: Columns  # R's summaries of the inner AUCs
    is_near_best: np.ndarray  # whether the mean AUC is within `near_best_tolerance` of `best_auc`
    combination_count: int  # includes the combinations that have no row
    best_auc: float
    splits: list[Split]

    def take(self, rows: np.ndarray) -> "PanelRanking":
        """Return the panels at these row indices."""
        return self._replace(
            panels=self.panels[rows],
            combination_ids=self.combination_ids[rows],
            auc_columns={name: values[rows] for name, values in self.auc_columns.items()},
            is_near_best=self.is_near_best[rows],
        )

    def _compute_column(self, name: str, rows: np.ndarray) -> np.ndarray:
        if name in PANEL_SUMMARIES:
            source_column, statistic = PANEL_SUMMARIES[name]
            return summarise_rows(self.pool.scores[source_column][self.panels[rows]])[statistic]
        if name in (_WITHIN_CLASS_CORRELATION, _POOLED_CORRELATION):
            return _compute_max_correlation(self.pool, self.panels[rows], name == _WITHIN_CLASS_CORRELATION)
        return self.auc_columns[name][rows]

    def build_columns(self) -> Columns:
        """Return the columns of R's `results` table that follow the markers' names."""
        rows = np.arange(len(self.panels))
        names = [*self.auc_columns, *PANEL_SUMMARIES, _WITHIN_CLASS_CORRELATION, _POOLED_CORRELATION]
        columns = {name: self._compute_column(name, rows) for name in names}
        columns["near_best"] = self.is_near_best
        columns["auc_difference_from_best"] = self.best_auc - self.auc_columns["mean_CV_AUC"]
        return columns

    def sort_near_best(self, columns: Columns) -> np.ndarray:
        """Return the rows near the best, in order of preference. `columns` come from `build_columns`."""
        keys = [sign * columns[name] for name, sign in _TIE_BREAKERS.items()]
        return sort_descending(np.flatnonzero(self.is_near_best), [*keys, -self.combination_ids])

    def find_best_row(self) -> int:
        """Return the first row of `sort_near_best`, and compute only the columns that it takes to decide."""
        rows = np.flatnonzero(self.is_near_best)
        for name, sign in _TIE_BREAKERS.items():
            if len(rows) == 1:
                break
            key = sign * self._compute_column(name, rows)
            best_key = np.fmax.reduce(key)
            if not np.isnan(best_key):
                rows = rows[key == best_key]
        return int(rows[self.combination_ids[rows].argmin()])

    def sort_by_auc(self) -> "PanelRanking":
        """Return up to `MAX_RANKED_PANELS` in the order of R's `results`, always with the chosen panel."""
        columns = self.auc_columns
        keys = [columns["mean_CV_AUC"], -columns["sd_CV_AUC"], columns["minimum_CV_AUC"]]
        rows = sort_descending(np.arange(len(self.panels)), keys, MAX_RANKED_PANELS)
        if np.count_nonzero(self.is_near_best) > MAX_RANKED_PANELS:
            best_row = self.find_best_row()
            if best_row not in rows:
                rows[-1] = best_row
        return self.take(rows)
