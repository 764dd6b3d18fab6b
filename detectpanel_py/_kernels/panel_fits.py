"""Logistic fits of many panels on many folds, with predictions for each fold's held-out samples."""

from typing import NamedTuple

import numpy as np

from .compensated_sum import COUNT, MEAN, MEDIAN, MINIMUM, SD, summarise_rows
from .compiler import kernel, subroutine
from .logistic import apply_inverse_link, fit_logistic
from .logistic_derivatives import LogisticWorkspace, allocate_workspace, store_linear_predictors
from .simd import LANE_COUNT, allocate_vectors, broadcast, load, store, where

# Indices along the first axis of the result of `fit_scaling`.
CENTRE, SCALE, FILL_VALUE = range(3)
_SCALING_ROWS = 3


class FoldLayout(NamedTuple):
    """The samples and the scaling of every fold, as flat arrays.

    Fold f trains on `samples[offsets[2f]:offsets[2f + 1]]`, and holds out the rest up to `offsets[2f + 2]`.
    """

    samples: np.ndarray
    offsets: np.ndarray  # (2 * n_folds + 1,)
    repeat_indices: np.ndarray  # (n_folds,), from 0
    scaling: np.ndarray  # (n_folds, 3, n_inputs), from `fit_scaling`


class PanelFits(NamedTuple):
    """The result of `fit_panels`. Every array is float64."""

    probability: np.ndarray  # (n_panels, n_repeats, n_samples); NaN where there is no prediction
    failure_count: np.ndarray  # (n_panels,): folds that could not be fitted
    coefficients: np.ndarray  # (n_panels, 1 + panel_size), of the last fold
    is_penalised: np.ndarray  # (n_panels,), of the last fold


class _PanelBuffers(NamedTuple):
    """Vector arrays with one panel in each lane. Matrices are flattened in row-major order."""

    inputs: np.ndarray  # panel input x sample, unscaled
    scaling: np.ndarray  # panel input x scaling row, of the current fold
    linear_predictor: np.ndarray  # held-out sample of the current fold
    probability: np.ndarray  # repeat x sample
    status: np.ndarray  # the failure count, then whether the last fit is penalised


def fit_scaling(inputs: np.ndarray, fill_low: np.ndarray) -> np.ndarray:
    """Return the centre, scale and fill value of `inputs` (..., n_samples), with shape (3, ...).

    A missing value is filled with the median, or with the minimum where `fill_low` is set. The centre and
    the scale are the mean and the SD after filling. A constant input has a scale of 1.
    """
    sample_count = inputs.shape[-1]
    summary = summarise_rows(inputs)
    fill_value = np.where(fill_low, summary[MINIMUM], summary[MEDIAN])
    if summary[COUNT].min(initial=sample_count) < sample_count:
        fill_value = np.nan_to_num(fill_value)
        summary = summarise_rows(np.where(np.isnan(inputs), fill_value[..., None], inputs))
    scale = np.where(summary[SD] > 0, summary[SD], 1.0)
    return np.array([summary[MEAN], scale, fill_value])


def build_fold_layout(
    inputs: np.ndarray,
    fill_low: np.ndarray,
    folds: list[tuple[np.ndarray, np.ndarray]],
    repeat_indices: np.ndarray,
) -> FoldLayout:
    """Return the layout of `folds`, which are pairs of training and held-out sample indices.

    Each fold's scaling of `inputs` (n_inputs, n_samples) is fitted on its training samples only.
    """
    index_arrays = [indices for fold in folds for indices in fold]
    offsets = np.cumsum([0, *map(len, index_arrays)])
    training_sizes = np.diff(offsets)[::2]
    scaling = np.empty((len(folds), _SCALING_ROWS, len(inputs)))
    for size in set(training_sizes.tolist()):  # Folds of equal size are scaled in one call.
        fold_indices = np.flatnonzero(training_sizes == size)
        training_indices = np.array([folds[fold][0] for fold in fold_indices])
        scaling[fold_indices] = fit_scaling(inputs[:, training_indices], fill_low[:, None]).transpose(2, 0, 1)
    samples = np.concatenate(index_arrays).astype(np.int64)
    return FoldLayout(samples, offsets, repeat_indices.astype(np.int64), scaling)


def build_full_sample_layout(input_count: int, sample_count: int) -> FoldLayout:
    """Return one fold that trains on every sample and predicts every sample, without scaling the inputs."""
    identity_scaling = np.zeros((1, _SCALING_ROWS, input_count))
    identity_scaling[:, SCALE] = 1.0
    return FoldLayout(
        samples=np.tile(np.arange(sample_count), 2),
        offsets=np.array([0, sample_count, 2 * sample_count]),
        repeat_indices=np.zeros(1, np.int64),
        scaling=identity_scaling,
    )


@subroutine
def _gather_inputs(inputs: np.ndarray, batch: np.ndarray, out: np.ndarray) -> None:
    """Copy the inputs of each panel of `batch` to its lane. Unused lanes repeat the last panel."""
    sample_count = inputs.shape[1]
    for lane in range(LANE_COUNT):
        for column in range(batch.shape[1]):
            input_index = batch[min(lane, len(batch) - 1), column]
            for sample in range(sample_count):
                out[column * sample_count + sample, lane] = inputs[input_index, sample]


@subroutine
def _gather_scaling(scaling: np.ndarray, fold: int, batch: np.ndarray, out: np.ndarray) -> None:
    """Copy one fold's scaling of each panel of `batch` to its lane. Unused lanes repeat the last panel."""
    for lane in range(LANE_COUNT):
        for column in range(batch.shape[1]):
            input_index = batch[min(lane, len(batch) - 1), column]
            for row in range(_SCALING_ROWS):
                out[_SCALING_ROWS * column + row, lane] = scaling[fold, row, input_index]


@subroutine
def _fill_design(
    buffers: _PanelBuffers, samples: np.ndarray, sample_count: int, workspace: LogisticWorkspace
) -> None:
    """Write the imputed and standardised inputs of `samples`, out of `sample_count`, to the design."""
    padded_inputs = len(workspace.coefficients) - 1
    for column in range(workspace.term_count - 1):
        centre = load(buffers.scaling, _SCALING_ROWS * column + CENTRE)
        fill_value = load(buffers.scaling, _SCALING_ROWS * column + FILL_VALUE)
        inverse_scale = 1.0 / load(buffers.scaling, _SCALING_ROWS * column + SCALE)
        for row in range(len(samples)):
            value = load(buffers.inputs, column * sample_count + samples[row])
            imputed = where(value == value, value, fill_value)
            store(workspace.design, row * padded_inputs + column, (imputed - centre) * inverse_scale)


@subroutine
def _scatter_results(
    buffers: _PanelBuffers, coefficients: np.ndarray, first_panel: int, panel_count: int, out: PanelFits
) -> None:
    """Copy the first `panel_count` lanes to the rows of `out` from `first_panel`."""
    _, repeat_count, sample_count = out.probability.shape
    for lane in range(panel_count):
        panel = first_panel + lane
        out.failure_count[panel] = buffers.status[0, lane]
        out.is_penalised[panel] = buffers.status[1, lane]
        for term in range(out.coefficients.shape[1]):
            out.coefficients[panel, term] = coefficients[term, lane]
        for repeat in range(repeat_count):
            for sample in range(sample_count):
                out.probability[panel, repeat, sample] = buffers.probability[
                    repeat * sample_count + sample, lane
                ]


@kernel
def _fit_panels(
    inputs: np.ndarray,
    label_sign: np.ndarray,
    panels: np.ndarray,
    layout: FoldLayout,
    ridge: float,
    buffers: _PanelBuffers,
    workspace: LogisticWorkspace,
    out: PanelFits,
) -> None:
    sample_count = len(label_sign)
    for first_panel in range(0, len(panels), LANE_COUNT):
        batch = panels[first_panel : first_panel + LANE_COUNT]
        _gather_inputs(inputs, batch, buffers.inputs)
        for index in range(len(buffers.probability)):
            store(buffers.probability, index, broadcast(np.nan))
        for term in range(workspace.term_count):
            store(workspace.warm_start, term, broadcast(0.0))
        failure_count = broadcast(0.0)
        is_penalised = broadcast(0.0) > 0.0

        for fold in range(len(layout.repeat_indices)):
            samples = layout.samples[layout.offsets[2 * fold] : layout.offsets[2 * fold + 2]]
            training_count = layout.offsets[2 * fold + 1] - layout.offsets[2 * fold]
            held_out_count = len(samples) - training_count
            sign_sum = 0.0
            for row in range(training_count):
                workspace.label_sign[row] = label_sign[samples[row]]
                sign_sum += workspace.label_sign[row]
            if abs(sign_sum) == training_count:  # The training samples are all of one class.
                failure_count += 1.0
                continue
            _gather_scaling(layout.scaling, fold, batch, buffers.scaling)
            _fill_design(buffers, samples, sample_count, workspace)
            is_penalised, has_failed = fit_logistic(workspace, training_count, ridge)
            failure_count += where(has_failed, 1.0, 0.0)
            store_linear_predictors(workspace, training_count, held_out_count, buffers.linear_predictor)
            for row in range(held_out_count):
                probability = apply_inverse_link(load(buffers.linear_predictor, row), is_penalised)
                index = layout.repeat_indices[fold] * sample_count + samples[training_count + row]
                store(buffers.probability, index, where(has_failed, np.nan, probability))

        store(buffers.status, 0, failure_count)
        store(buffers.status, 1, where(is_penalised, 1.0, 0.0))
        _scatter_results(buffers, workspace.coefficients, first_panel, len(batch), out)


def fit_panels(
    inputs: np.ndarray, y: np.ndarray, panels: np.ndarray, layout: FoldLayout, ridge: float = 0.0
) -> PanelFits:
    """Fit a logistic model of each panel on each fold, and predict the fold's held-out samples.

    Args:
        inputs: (n_inputs, n_samples), unscaled. NaN is a missing value.
        y: (n_samples,): 1 for a case, 0 for a control.
        panels: (n_panels, panel_size) row indices of `inputs`.
        layout: The folds.
        ridge: The penalty on the standardised slopes. With 0, the fit is that of R's `glm` where usable.
    """
    sample_count = len(y)
    panel_count, panel_size = panels.shape
    repeat_count = int(layout.repeat_indices.max()) + 1
    max_fold_size = int(np.diff(layout.offsets[::2]).max())
    buffers = _PanelBuffers(
        inputs=allocate_vectors(sample_count * panel_size),
        scaling=allocate_vectors(_SCALING_ROWS * panel_size),
        linear_predictor=allocate_vectors(max_fold_size),
        probability=allocate_vectors(repeat_count * sample_count),
        status=allocate_vectors(2),
    )
    workspace = allocate_workspace(panel_size, max_fold_size)
    out = PanelFits(
        probability=np.empty((panel_count, repeat_count, sample_count)),
        failure_count=np.empty(panel_count),
        coefficients=np.empty((panel_count, panel_size + 1)),
        is_penalised=np.empty(panel_count),
    )
    inputs = np.require(inputs, float, ["C", "W"])
    panels = np.require(panels, np.int64, ["C", "W"])
    _fit_panels(inputs, 2.0 * y - 1, panels, layout, float(ridge), buffers, workspace, out)
    return out
