"""The strategy "accurate": forward selection under a ridge penalty that scales with the cohort's size.

The target of the selection is preconditioned: it is the outcome plus the leave-one-out predictions of a ridge
model of all candidates (compare Paul, Bair, Hastie and Tibshirani 2008, Annals of Statistics 36). That
favours a marker that many correlated features support over one that fits by chance. Inner folds repeat the
selection, to choose the size and to calibrate the probabilities.

As in `forward.py`, a *set* is a weighting of the samples: all the training samples, and then each inner fold.
"""

from dataclasses import dataclass
from typing import Any, ClassVar, Literal

import numpy as np

from ..._utils.formatting import pluralize
from ...config.fields import SettingsGroup, declare_setting
from ...config.settings import Settings
from ...data.splits import Split
from ...errors import InputError
from ...messages import Argument, Message
from ...metrics.concordance import average_ignoring_nan
from ...outcomes import select_outcome_type
from ..assay_weights import compute_relative_reliability
from ..batches import centre_within_batches
from ..calibration import calibrate_slopes, make_calibration_splits
from ..forward import ForwardSearch, Paths
from ..ridge import predict_leave_one_out, predict_leave_one_study_out
from ..strategy import Strategy, format_panel_sizes
from ..study_agreement import compute_agreement
from ..training import PanelChoice, Training

# Skip preconditioning above this many samples: it costs O(n^3), and a marker's own evidence is then enough.
_MAX_PRECONDITIONING_SAMPLES = 1000
_OTHER_STUDIES_WEIGHT = 3  # of the predictions from other studies, relative to the outcome
_ZERO_SUM_START_COUNT = 5  # A zero-sum path's first marker explains nothing alone, so several are tried.
_MIN_START_DETECTION_RATE = 0.9
_SPECIFICITY_CONTROL_WEIGHT = 3.0


@dataclass(frozen=True, kw_only=True)
class AccurateSettings(SettingsGroup):
    aim: Literal["auc", "specificity"] | None = declare_setting(
        "auc",
        "What the selection optimises: auc, or specificity, which gives each control three times the "
        "weight of a case.",
    )


def _build_train_masks(sample_count: int, splits: list[Split]) -> np.ndarray:
    """Return the samples of each set, with shape (1 + n_splits, n_samples)."""
    train_masks = np.ones((1 + len(splits), sample_count), bool)
    for train_mask, split in zip(train_masks[1:], splits, strict=True):
        train_mask[split.assessment] = False
    return train_masks


def _build_search(training: Training, residuals: np.ndarray, train_masks: np.ndarray) -> ForwardSearch:
    """Return the search whose targets are the null model's `residuals` (n_columns, n_samples)."""
    targets = residuals[: max(len(residuals) - 1, 1)]  # With several classes, the last column is redundant.
    if training.batches is not None:
        targets = centre_within_batches(targets, training.batches)
    sample_weights = train_masks.astype(float)
    if training.settings.get_group(AccurateSettings).aim == "specificity":
        sample_weights[:, training.y == 0] *= _SPECIFICITY_CONTROL_WEIGHT
    search = ForwardSearch(
        training.standardised, training.scale, len(training.terms), sample_weights, targets, training.assays
    )
    if training.assays is not None:
        search.shrink_inputs(compute_relative_reliability(training, search).of_features)
    if training.studies is not None:
        # The added penalty divides a marker's gain by the square of its agreement.
        free_rows = slice(training.forced, search.marker_count)
        for ridge, mask in zip(search.ridge, train_masks, strict=True):
            inputs = training.standardised[free_rows, mask]
            ridge[free_rows] += compute_agreement(inputs, targets[:, mask], training.studies[mask]) ** -2 - 1
    return search


def _predict_out_of_sample(
    training: Training, markers: np.ndarray, targets: np.ndarray, train_masks: np.ndarray
) -> np.ndarray:
    """Return the out-of-sample predictions of all `markers`, with their weight in the selection's target."""
    if training.studies is None or not training.studies.any():
        return predict_leave_one_out(markers, targets, train_masks)
    predictions = predict_leave_one_study_out(markers, targets, train_masks, training.studies)
    return _OTHER_STUDIES_WEIGHT * predictions


def _predict_targets(training: Training, search: ForwardSearch, train_masks: np.ndarray) -> np.ndarray:
    """Return the predictions (n_targets, n_sets, n_samples) that precondition the selection."""
    markers = search.inputs[: search.marker_count]
    if training.assays is None:
        return _predict_out_of_sample(training, markers, search.targets, train_masks)
    scales = compute_relative_reliability(training, search).of_assay[:, : search.marker_count]
    scales = scales / np.sqrt((scales**2).mean(axis=1, keepdims=True))
    predictions = [  # Each set weighs the assays by its own samples, so it has its own kernel.
        _predict_out_of_sample(
            training, markers * scale[:, None], search.targets[:, [index]], train_masks[[index]]
        )
        for index, scale in enumerate(scales)
    ]
    return np.concatenate(predictions, axis=1)


def _find_start_markers(
    training: Training, search: ForwardSearch, target_covariance: np.ndarray
) -> np.ndarray:
    """Return each set's strongest markers, with shape (n_sets, n_starts), to start zero-sum paths from.

    They must usually be detected, so that they can represent the amount of material in a sample.
    """
    detection_rates = training.scores["detection_rate"]
    eligible = np.flatnonzero(detection_rates >= min(_MIN_START_DETECTION_RATE, detection_rates.max()))
    gains = (target_covariance**2).sum(axis=0) / (1 + search.ridge)
    return eligible[np.argsort(-gains[:, eligible], axis=1, kind="stable")[:, :_ZERO_SUM_START_COUNT]]


def _find_best_paths(
    training: Training, search: ForwardSearch, train_masks: np.ndarray, input_counts: np.ndarray
) -> Paths:
    """Return the path of highest gain for each set and each of `input_counts`, ordered by set, then count."""
    set_count = len(train_masks)
    zero_sum = training.settings.assay.self_normalising
    target_covariance = search.target_correlation
    if len(training.y) <= _MAX_PRECONDITIONING_SAMPLES:
        predictions = _predict_targets(training, search, train_masks)
        target_covariance = target_covariance + search.compute_covariance(predictions)

    set_indices = np.arange(set_count)
    covariates = range(search.marker_count, len(search.inputs))
    initial_inputs = np.tile(np.array([*covariates, *range(training.forced)], int), (set_count, 1))
    if zero_sum and not training.forced:
        start_markers = _find_start_markers(training, search, target_covariance)
        set_indices = np.repeat(set_indices, start_markers.shape[1])
        initial_inputs = np.column_stack([initial_inputs[set_indices], start_markers.ravel()])
    paths = search.select_inputs(target_covariance, set_indices, initial_inputs, input_counts[-1], zero_sum)

    gains = np.where(paths.length[:, None] >= input_counts, paths.gain[:, input_counts - 1], -1)
    gains = gains.reshape(set_count, -1, len(input_counts))  # set x start x count
    first_path_of_set = gains.shape[1] * np.arange(set_count)[:, None]
    return paths.take((first_path_of_set + gains.argmax(axis=1)).ravel())


def _compute_inner_metrics(
    training: Training, linear_predictors: np.ndarray, splits: list[Split]
) -> np.ndarray:
    """Return each size's mean held-out metric, from `linear_predictors` (n_sets, n_sizes, n_samples, ...)."""
    if not splits:
        return np.full(linear_predictors.shape[1], np.nan)
    outcome = training.kind
    metric_values = []
    for split, linear_predictor in zip(splits, linear_predictors[1:], strict=True):
        scores = outcome.family.to_ranking_scores(linear_predictor[:, split.assessment])
        metric_values.append(outcome.concordance.evaluate_batch(training.truth[split.assessment], scores))
    return average_ignoring_nan(metric_values)


def _compute_support(panels: np.ndarray) -> dict[int, float]:
    """Return the fraction of `panels` (n_sets, panel_size) that contain each marker, in descending order."""
    markers, counts = np.unique(panels, return_counts=True)
    order = np.argsort(-counts, kind="stable")
    return dict(zip(markers[order].tolist(), counts[order] / len(panels), strict=True))


def _fit_calibrated_weights(
    training: Training,
    search: ForwardSearch,
    paths: Paths,
    residuals: np.ndarray,
    input_counts: np.ndarray,
    splits: list[Split],
) -> tuple[list[np.ndarray], np.ndarray]:
    """Return each size's slopes (n_steps, ...) per standardised unit, and its mean held-out metric."""
    set_count = 1 + len(splits)
    size_count = len(input_counts)
    set_indices = np.repeat(np.arange(set_count), size_count)
    zero_sum = training.settings.assay.self_normalising
    weights, covariance = search.fit_weights(paths, set_indices, np.tile(input_counts, set_count), zero_sum)
    class_means = search.compute_class_means(residuals)[set_indices]
    slopes, intercepts = training.kind.family.compute_discriminant(weights, covariance, class_means)

    def compute_scores(inputs: np.ndarray) -> np.ndarray:
        centred = inputs[paths.selected] - search.mean[set_indices[:, None], paths.selected, None]
        scores = np.einsum("psn,ps...->pn...", centred, slopes) + intercepts[:, None]  # path, step, sample
        return scores.reshape(set_count, size_count, *scores.shape[1:])

    factors = calibrate_slopes(training, compute_scores, splits)
    linear_predictors = np.einsum("s,as...->as...", factors, compute_scores(training.standardised))
    calibrated_slopes = [factors[index] * slopes[index] for index in range(size_count)]
    return calibrated_slopes, _compute_inner_metrics(training, linear_predictors, splits)


class AccurateStrategy(Strategy):
    """Preconditioned forward selection, with calibrated ridge weights."""

    name = "accurate"
    settings_class = AccurateSettings
    defaults: ClassVar[dict[str, Any]] = Strategy.defaults | {"candidate_n": 2000, "clip": 0.05}
    cross_validates_sizes = True
    normalises_panel = True
    weighs_assays = True

    def choose_each(self, training: Training, sizes: list[int]) -> dict[int, PanelChoice]:
        """Return a choice for each size for which enough candidates are not near-copies."""
        splits = make_calibration_splits(training)
        train_masks = _build_train_masks(len(training.y), splits)
        residuals = np.atleast_2d(training.kind.family.compute_null_residuals(training.truth).T)
        search = _build_search(training, residuals, train_masks)
        covariate_count = len(training.terms)
        input_counts = np.array(sizes) + covariate_count
        paths = _find_best_paths(training, search, train_masks, input_counts)
        if paths.length[0] < input_counts[0]:
            raise InputError(
                f"Only {pluralize(paths.length[0] - covariate_count, 'candidate')} remained after "
                "near-copies were removed, which is too few for the panel.",
                Message("Lower ", Argument("panel_size"), "."),
            )
        slopes, inner_metrics = _fit_calibrated_weights(
            training, search, paths, residuals, input_counts, splits
        )

        choices = {}
        # The first `len(sizes)` paths are those of all the training samples.
        for index, (size, input_count) in enumerate(zip(sizes, input_counts, strict=True)):
            if paths.length[index] < input_count:
                continue
            inputs = paths.selected[index, :input_count]
            weights = (slopes[index][:input_count].T / training.scale[inputs]).T
            choices[size] = PanelChoice(
                markers=inputs[covariate_count:],
                weights=dict(zip(inputs.tolist(), weights, strict=True)),
                support=_compute_support(paths.selected[index :: len(sizes), covariate_count:input_count]),
                inner_auc=float(inner_metrics[index]),
            )
        return choices

    def choose(self, training: Training, size: int) -> PanelChoice:
        return self.choose_each(training, [size])[size]

    def weigh(self, training: Training) -> PanelChoice:
        return self.choose(training, training.forced)

    def describe(self, settings: Settings) -> str:
        weighting = ""
        if settings.get_group(AccurateSettings).aim == "specificity":
            weighting = ", with each control weighted three times as much as a case"
        family = select_outcome_type(settings.to_dict()).family_type
        left_out = "leave-one-out" if settings.model.study is None else "leave-one-study-out"
        assay_weighting = ""
        if settings.assays:
            assay_weighting = (
                " Each candidate's gain and weight were shrunk according to how far the strongest "
                "associations in its assay exceeded those expected by chance among as many features."
            )
        return (
            f"A panel of {format_panel_sizes(settings)} was chosen by forward selection under ridge "
            f"regression{weighting}. Each step added the candidate that best explained "
            f"{family.residual_description} together with the {left_out} predictions of a ridge model of "
            "all the candidates, and near-copies of chosen markers were passed over. The panel's ridge score "
            f"was scaled by its slope in a {family.name} regression, a weighted geometric mean of those in "
            f"training and in {settings.cross_validation.inner_v}-fold inner cross-validation."
            f"{assay_weighting}"
        )
