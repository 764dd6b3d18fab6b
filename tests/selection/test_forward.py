import numpy as np
import pytest

from detectpanel_py.selection.forward import ForwardSearch

SAMPLE_COUNT = 70
FEATURE_COUNT = 25
STEP_COUNT = 6


def select_by_refitting(inputs, y, ridge):
    """Return the panel and its explained variance, from a ridge fit of each candidate at each step."""
    correlation = np.corrcoef(np.vstack([inputs, y]))
    system = correlation[:-1, :-1] + np.diag(ridge)
    target_correlation = correlation[-1, :-1]

    def compute_gain(panel):
        return target_correlation[panel] @ np.linalg.solve(
            system[np.ix_(panel, panel)], target_correlation[panel]
        )

    panel = []
    for _ in range(STEP_COUNT):
        candidates = set(range(len(inputs))) - set(panel)
        panel.append(max(candidates, key=lambda candidate: compute_gain([*panel, candidate])))
    return panel, compute_gain(panel)


@pytest.mark.parametrize("seed", range(4))
def test_select_inputs_matches_refitted_ridge_regressions(seed):
    rng = np.random.default_rng(seed)
    y = (np.arange(SAMPLE_COUNT) % 2).astype(float)
    inputs = rng.normal(size=(FEATURE_COUNT, SAMPLE_COUNT))
    inputs += 0.7 * rng.normal(size=SAMPLE_COUNT)
    inputs += np.outer(0.6 * rng.normal(size=FEATURE_COUNT), y)
    inputs = (inputs - inputs.mean(axis=1, keepdims=True)) / inputs.std(axis=1, keepdims=True)
    sample_weights = np.vstack([np.ones(SAMPLE_COUNT), np.arange(SAMPLE_COUNT) % 5 > 0])
    search = ForwardSearch(inputs, rng.uniform(0.5, 2, FEATURE_COUNT), 0, sample_weights, y[None])

    no_inputs = np.zeros((2, 0), int)
    paths = search.select_inputs(
        search.target_correlation, np.arange(2), no_inputs, STEP_COUNT, zero_sum=False
    )
    for set_index, train_mask in enumerate(sample_weights.astype(bool)):
        panel, gain = select_by_refitting(inputs[:, train_mask], y[train_mask], search.ridge[set_index])
        assert paths.selected[set_index].tolist() == panel
        assert paths.gain[set_index, -1] == pytest.approx(gain)
