import gc
import inspect

import numpy as np
import pytest
from sklearn.model_selection import KFold, StratifiedKFold

import detectpanel_py as dp
from detectpanel_py.validation.label_permuter import LabelPermuter
from tests.validation.simulated import simulate_cohort

QUICK_SETTINGS = {"preset": "log", "candidate_n": 4, "panel_size": 2, "outer_repeats": 1, "inner_repeats": 1}


def run_permutation_test(values, metadata, n_permutations=19, **settings):
    return dp.permutation_test(
        values, metadata, "group", n_permutations=n_permutations, **QUICK_SETTINGS | settings
    )


def test_permutation_test_detects_signal_and_repeats_the_screening():
    cohort = simulate_cohort(1, n=40, effect=2.5, n_features=300)
    result = run_permutation_test(*cohort, n_permutations=49)
    fit = dp.discover_panel(*cohort, "group", **QUICK_SETTINGS)
    assert result.observed == pytest.approx(fit.nested.performance["AUC"][0])
    assert result.p_value == 1 / 50
    assert result.null.mean() == pytest.approx(0.5, abs=0.05)
    assert "0.02, from 49" in repr(result)


@pytest.mark.parametrize(
    ("settings", "has_failed_splits"),
    [
        ({"batch": "sex"}, False),
        ({"min_auc": 0.83}, True),
        ({"covariates": ["age"], "panel_size": [1, 2, 3]}, False),
        ({"splits": StratifiedKFold(3, shuffle=True, random_state=0)}, False),
        ({"splits": list(KFold(4).split(range(40)))}, False),
    ],
)
def test_permutation_test_observes_the_discovery_with_the_same_arguments(settings, has_failed_splits):
    cohort = simulate_cohort(1, n=40)
    nested = dp.discover_panel(*cohort, "group", **QUICK_SETTINGS | settings).nested
    result = run_permutation_test(*cohort, n_permutations=2, **settings)
    assert result.observed == pytest.approx(nested.performance["AUC"][0], abs=1e-12)
    assert result.failed_splits == len(nested.errors) / len(nested.splits)
    assert (result.failed_splits > 0) == has_failed_splits


def test_permutation_test_depends_only_on_the_seed():
    cohort = simulate_cohort(1, n=30)
    global_random_state = np.random.get_state()[1].copy()
    serial_null = run_permutation_test(*cohort, n_jobs=1).null.tolist()
    assert run_permutation_test(*cohort, n_jobs=2).null.tolist() == serial_null
    assert run_permutation_test(*cohort, seed=-5).null.tolist() != serial_null
    assert (np.random.get_state()[1] == global_random_state).all()


def test_permutation_test_uses_the_null_value_if_every_split_fails():
    result = run_permutation_test(*simulate_cohort(1, n=40, effect=0), min_auc=0.99)
    assert result.observed == 0.5
    assert (result.null == 0.5).all()
    assert result.p_value == 1
    assert result.failed_splits == 1
    assert result.null_failed_splits == 1
    assert "all 5 outer splits failed" in result.warnings[0]


def test_permutation_test_keeps_a_batch_effect_in_the_null():
    values, metadata = simulate_cohort(1, n=60, effect=0)
    metadata["plate"] = (np.arange(60) % 2) ^ (np.arange(60) < 6)  # The class, except in six samples.
    values += 3 * metadata["plate"]
    assert run_permutation_test(values, metadata).null.mean() < 0.6
    assert run_permutation_test(values, metadata, batch="plate", choose_within_batch=False).null.mean() > 0.8
    assert run_permutation_test(values, metadata, batch="plate").null.mean() < 0.6
    with pytest.raises(dp.InputError, match="cannot be permuted within batches"):
        run_permutation_test(values, metadata, batch="group", choose_within_batch=False)


@pytest.mark.parametrize("n_permutations", [0, 2.5, 10**9])
def test_permutation_test_rejects_an_invalid_count(n_permutations):
    with pytest.raises(dp.InputError, match="n_permutations"):
        run_permutation_test(*simulate_cohort(1), n_permutations)


def test_permutation_test_leaves_no_frames_in_reference_cycles():
    """A frame holds a permutation's statistics of every feature until the garbage collector runs."""
    cohort = simulate_cohort(1, n=40, effect=2.5, n_features=300)
    run_permutation_test(*cohort, n_permutations=1)  # Imports and compilation leave garbage of their own.
    gc.collect()
    gc.set_debug(gc.DEBUG_SAVEALL)
    try:
        result = run_permutation_test(*cohort, min_auc=0.6, min_mean=1e9)
        gc.collect()
    finally:
        gc.set_debug(0)
    frames = list(filter(inspect.isframe, gc.garbage))
    gc.garbage.clear()
    assert result.null_failed_splits == 1
    assert not frames


def test_label_permuter_preserves_subjects_and_batches():
    y = np.array([1, 1, 1, 0, 0, 0, 1, 0, 0, 1, 0, 1, 1, 0])
    subjects = np.array([0, 0, 0, 1, 1, 2, 3, 4, 5, 5, 6, 6, 7, 7])
    batches = np.array(list("aaaaaabbaabbab"))
    permuter = LabelPermuter(y, subjects, batches)
    generator = np.random.default_rng(0)
    labellings = np.unique([y[permuter.draw_permutation(generator)] for _ in range(500)], axis=0)

    expected_count = 3 * 2 * 2 * 2
    assert len(labellings) == expected_count
    assert round(np.exp(permuter.compute_log_labelling_count())) == expected_count
    assert (labellings[:, [0, 0, 3]] == labellings[:, [1, 2, 4]]).all()  # Subjects 0 and 1 move as a whole.
    for block in ([0, 3, 5], [6, 7], [8, 9], [10, 11], [12]):
        assert (labellings[:, block].sum(axis=1) == 1).all()
