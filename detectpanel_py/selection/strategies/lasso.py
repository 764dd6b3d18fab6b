"""The strategy "lasso": stability selection (Meinshausen and Bühlmann 2010, JRSS B 72).

A logistic lasso or elastic net is fitted to repeated class-stratified subsamples of the training samples,
along a path of penalties that ends at the lowest cross-validated deviance. The markers that it selects often
enough at some penalty are refitted together by ridge regression. The outcome's family supplies the binomial
responses that approximate its likelihood.

A *free* candidate is one that is not forced. Indices of free candidates start at 0.
"""

from dataclasses import dataclass
from typing import Any, ClassVar, Literal, NamedTuple

import numpy as np
import pandas as pd

from ..._kernels.elastic_net import fit_elastic_net_path
from ..._kernels.folds import draw_r_permutations
from ..._kernels.logistic import FALLBACK_RIDGE
from ..._utils.parallel import raise_if_cancelled
from ...config.fields import SettingsGroup, declare_setting
from ...config.settings import Settings
from ...config.validators import make_number_validator, validate_repeat_count
from ...data.splits import Split
from ...outcomes import select_outcome_type
from ..batches import centre_within_batches
from ..calibration import calibrate_slopes, make_calibration_splits
from ..strategy import Strategy, format_panel_sizes
from ..study_agreement import compute_agreement
from ..training import PanelChoice, Training

_PENALTY_FRACTIONS = np.geomspace(0.7, 0.02, 9)  # of the smallest penalty that selects nothing
_INFINITE_PENALTY = np.array([1e9])
_MIN_GRADIENT = 1e-6
_MIXED_STRATUM = 0.5  # for subjects with samples of several classes. It differs from every class code.


@dataclass(frozen=True, kw_only=True)
class LassoSettings(SettingsGroup):
    l1_ratio: float = declare_setting(
        1.0,
        "The L1 proportion of the penalty: 1 gives the lasso, and less gives the elastic net.",
        make_number_validator(0.01, 1),
    )
    n_subsamples: int = declare_setting(50, "The number of subsamples.", validate_repeat_count)
    subsample_fraction: float = declare_setting(
        0.7, "The proportion of each class in a subsample.", make_number_validator(0.1, 1)
    )
    selection_frequency: float | None = declare_setting(
        0.8, "The minimum proportion of subsamples that must select a marker.", make_number_validator(0.01, 1)
    )
    class_weight: Literal["balanced"] | None = declare_setting(
        None, "With balanced, the classes get equal weight."
    )


class _ElasticNetModel(NamedTuple):
    """Penalised logistic regressions of one or more binomial responses on the same design."""

    design: np.ndarray  # (n_samples, n_columns): intercept, forced markers, covariates, free candidates
    responses: list[tuple[np.ndarray, np.ndarray]]  # each one's proportions and weights, (n_samples,)
    unpenalised_count: int  # the columns before the free candidates
    l1_ratio: float

    def compute_penalties(self) -> np.ndarray:
        """Return the penalties (n_responses, n_penalties), from strong to weak."""
        max_gradients = []
        for y, weights in self.responses:
            fits = fit_elastic_net_path(
                self.design, y, weights, self.unpenalised_count, _INFINITE_PENALTY, 1.0
            )
            _, gradient = next(fits)
            max_gradients.append(np.abs(gradient[self.unpenalised_count :]).max(initial=_MIN_GRADIENT))
        return _PENALTY_FRACTIONS * np.array(max_gradients)[:, None] / self.l1_ratio

    def fit_path(self, sample_indices: np.ndarray, penalties: np.ndarray) -> np.ndarray:
        """Return the coefficients (n_responses, n_penalties, n_columns) fitted on these samples."""
        sample_counts = np.bincount(sample_indices, minlength=len(self.design))
        path = []
        for (y, weights), response_penalties in zip(self.responses, penalties, strict=True):
            fits = fit_elastic_net_path(
                self.design,
                y,
                sample_counts * weights,
                self.unpenalised_count,
                response_penalties,
                self.l1_ratio,
            )
            for coefficients, _ in fits:
                raise_if_cancelled()
                path.append(coefficients)
        return np.reshape(path, (*penalties.shape, -1))

    def compute_loss(self, path: np.ndarray, sample_indices: np.ndarray) -> np.ndarray:
        """Return the weighted mean log loss (n_penalties,) in these samples, summed over the responses."""
        total = np.zeros(path.shape[1])
        for (all_y, all_weights), coefficients in zip(self.responses, path, strict=True):
            y = all_y[sample_indices]
            weights = all_weights[sample_indices]
            columns = np.flatnonzero(coefficients.any(axis=0))
            design = self.design[np.ix_(sample_indices, columns)]
            log_odds = np.einsum("kj,ij->ki", coefficients[:, columns], design)
            losses = y * np.logaddexp(0, -log_odds) + (1 - y) * np.logaddexp(0, log_odds)
            total += losses @ weights / max(weights.sum(), 1e-300)
        return total


def _build_model(training: Training) -> _ElasticNetModel:
    options = training.settings.get_group(LassoSettings)
    forced, free, covariates = np.split(training.standardised, [training.forced, len(training.features)])
    if training.studies is not None:  # A smaller column is penalised more.
        residuals = np.atleast_2d(training.kind.family.compute_null_residuals(training.truth).T)
        targets = centre_within_batches(residuals, training.studies)
        free = free * compute_agreement(free, targets, training.studies)[:, None]
    design = np.vstack([np.ones(len(training.y)), forced, covariates, free]).T.copy()
    responses = training.kind.family.build_binomial_responses(training.truth)
    if options.class_weight == "balanced":
        balanced_weights = 1 / np.bincount(training.y)[training.y]
        responses = [(y, balanced_weights) for y, _ in responses]
    return _ElasticNetModel(design, responses, design.shape[1] - len(free), options.l1_ratio)


def _cross_validate_path(
    model: _ElasticNetModel, penalties: np.ndarray, splits: list[Split]
) -> tuple[int, list[np.ndarray]]:
    """Return the length of the path up to the lowest held-out loss, and each split's ranking.

    A ranking orders the free candidates by their absolute coefficients, summed along that part of the path.
    The sum along the whole path breaks ties.
    """
    paths = [model.fit_path(split.analysis, penalties) for split in splits]
    losses = [model.compute_loss(path, split.assessment) for path, split in zip(paths, splits, strict=True)]
    path_length = int(np.argmin(sum(losses))) + 1
    rankings = []
    for path in paths:
        magnitudes = np.abs(path[..., model.unpenalised_count :]).sum(axis=0)  # penalty x free candidate
        rankings.append(np.lexsort((-magnitudes.sum(axis=0), -magnitudes[:path_length].sum(axis=0))))
    return path_length, rankings


def _fit_calibrated_weights(
    training: Training, free_markers: np.ndarray, splits: list[Split], rankings: list[np.ndarray]
) -> dict[int, np.ndarray | float] | None:
    """Return the panel's ridge slopes, as `PanelChoice.weights`, or None for an empty panel.

    They are calibrated on the held-out scores of panels of the same size from the splits' `rankings`.
    """
    if not training.forced and not len(free_markers):
        return None
    family = training.kind.family
    y_true = training.truth
    fixed_inputs = [*range(training.forced), *range(len(training.features), len(training.standardised))]
    panels = [
        np.array([*fixed_inputs, *(ranking[: len(free_markers)] + training.forced)], int)
        for ranking in (free_markers, *rankings)
    ]
    sample_sets = [np.arange(len(y_true)), *(split.analysis for split in splits)]
    coefficient_sets = [
        family.fit(
            training.standardised[np.ix_(panel, samples)], y_true[samples], FALLBACK_RIDGE
        ).coefficients
        for panel, samples in zip(panels, sample_sets, strict=True)
    ]

    def compute_scores(inputs: np.ndarray) -> np.ndarray:
        fits = zip(coefficient_sets, panels, strict=True)
        scores = np.array([(coefficients[1:].T @ inputs[panel]).T for coefficients, panel in fits])
        if family.score_shape:  # The calibration fits no intercepts: its offsets are the class proportions.
            intercepts = np.array([coefficients[:1] for coefficients in coefficient_sets])
            scores += intercepts - family.compute_offsets(y_true, None)
        return scores[:, None]

    factor = calibrate_slopes(training, compute_scores, splits)[0]
    weights = (factor * coefficient_sets[0][1:].T / training.scale[panels[0]]).T
    return dict(zip(panels[0].tolist(), weights, strict=True))


def _draw_subsamples(training: Training) -> list[np.ndarray]:
    """Return the sample indices of class-stratified subsamples of whole subjects, without replacement."""
    options = training.settings.get_group(LassoSettings)
    y = training.y
    subjects = np.arange(len(y)) if training.subjects is None else pd.factorize(training.subjects)[0]
    sample_counts = np.bincount(subjects)
    mean_class = np.bincount(subjects, y) / sample_counts
    has_several_classes = np.bincount(subjects, y * y) / sample_counts > mean_class**2
    subject_strata = np.where(has_several_classes, _MIXED_STRATUM, mean_class)
    strata = [np.flatnonzero(subject_strata == stratum) for stratum in np.unique(subject_strata)]
    stratum_sizes = [len(stratum) for stratum in strata]

    permutations = draw_r_permutations(training.seed, stratum_sizes, options.n_subsamples)
    leading_masks = [
        np.arange(size) < max(1, round(options.subsample_fraction * size)) for size in stratum_sizes
    ]
    drawn_subjects = np.concatenate(strata)[permutations][:, np.concatenate(leading_masks)]
    return [np.flatnonzero(np.isin(subjects, drawn)) for drawn in drawn_subjects]


def _compute_selection_frequencies(
    training: Training, model: _ElasticNetModel, penalties: np.ndarray
) -> np.ndarray:
    """Return the fraction of the subsamples that select each free candidate: (n_penalties, n_free)."""
    subsamples = _draw_subsamples(training)
    counts = np.zeros((penalties.shape[1], model.design.shape[1] - model.unpenalised_count))
    for sample_indices in subsamples:
        path = model.fit_path(sample_indices, penalties)
        counts += path[..., model.unpenalised_count :].any(axis=0)
    return counts / len(subsamples)


def _build_support(max_frequencies: np.ndarray, forced_count: int) -> dict[int, float]:
    """Return `PanelChoice.support`: the forced markers, then each one ever selected, most frequent first."""
    order = np.argsort(-max_frequencies, kind="stable")[: np.count_nonzero(max_frequencies)]
    free_support = dict(zip((order + forced_count).tolist(), max_frequencies[order], strict=True))
    return dict.fromkeys(range(forced_count), 1.0) | free_support


class LassoStrategy(Strategy):
    """Stability selection, with calibrated ridge weights."""

    name = "lasso"
    settings_class = LassoSettings
    defaults: ClassVar[dict[str, Any]] = Strategy.defaults | {"panel_size": None}

    def unused(self, settings: Settings) -> list[str]:
        return [] if settings.model.panel_size is None else ["selection_frequency"]

    def choose_each(self, training: Training, sizes: list[Any]) -> dict[int | None, PanelChoice]:
        forced_count = training.forced
        model = _build_model(training)
        splits = training.folds()
        penalties = model.compute_penalties()
        path_length, rankings = _cross_validate_path(model, penalties, splits)
        frequencies = _compute_selection_frequencies(training, model, penalties[:, :path_length])
        if sizes[-1] is not None and np.count_nonzero(frequencies.any(axis=0)) < sizes[-1] - forced_count:
            frequencies = _compute_selection_frequencies(training, model, penalties)  # The whole path.
        max_frequencies = frequencies.max(axis=0)
        support = _build_support(max_frequencies, forced_count)

        def build_choice(free_markers: np.ndarray) -> PanelChoice:
            markers = [*range(forced_count), *(free_markers + forced_count)]
            weights = _fit_calibrated_weights(training, free_markers, splits, rankings)
            return PanelChoice(markers, weights=weights, support=support)

        if sizes == [None]:
            min_frequency = training.settings.get_group(LassoSettings).selection_frequency
            return {None: build_choice(np.flatnonzero(max_frequencies >= min_frequency))}
        ranking = np.lexsort((-frequencies.mean(axis=0), -max_frequencies))
        return {size: build_choice(ranking[: size - forced_count]) for size in sizes}

    def choose(self, training: Training, size: int | None) -> PanelChoice:
        return self.choose_each(training, [size])[size]

    def weigh(self, training: Training) -> PanelChoice:
        splits = make_calibration_splits(training)
        no_markers = np.empty(0, int)
        weights = _fit_calibrated_weights(training, no_markers, splits, [no_markers] * len(splits))
        return PanelChoice(range(training.forced), weights=weights)

    def describe(self, settings: Settings) -> str:
        options = settings.get_group(LassoSettings)
        penalty = "lasso" if options.l1_ratio == 1 else f"elastic net (L1 ratio {options.l1_ratio:g})"
        weighting = ", with the classes weighted equally" if options.class_weight else ""
        kept_markers = f"The {format_panel_sizes(settings)} selected in most"
        if settings.model.panel_size is None and options.selection_frequency is not None:
            kept_markers = f"Markers selected in at least {100 * options.selection_frequency:g}%"
        family = select_outcome_type(settings.to_dict()).family_type
        return (
            "Markers were chosen by stability selection (Meinshausen and Bühlmann 2010): "
            f"{family.lasso_description.format(penalty)} was fitted to {options.n_subsamples} stratified "
            f"subsamples of {100 * options.subsample_fraction:g}% of the training samples{weighting}, along "
            f"a path of penalties that ended at the least cross-validated deviance. {kept_markers} of the "
            f"subsamples at some penalty were refitted together by ridge {family.name} regression, whose "
            "slope was then calibrated in inner cross-validation."
        )
