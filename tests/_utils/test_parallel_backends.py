"""The same results on joblib's process backends, and on a Dask cluster."""

import os

import joblib
import numpy as np
import pandas as pd
import pytest

import detectpanel_py as dp
from detectpanel_py._utils import parallel
from tests._utils.discoveries import SETTINGS, assert_fits_identical, assert_printed_fit_equal, run_script
from tests.outcomes.cohorts import run_discovery, simulate_cohort

BACKEND_SCRIPT = """
import joblib
with joblib.parallel_config(backend={backend!r}, n_jobs=2):
    print_fit(discover())
"""
DASK_JOBS = {
    "studies": lambda example, fit: dp.leave_one_study_out(*example, **SETTINGS, study="site").per_study,
    "learning curve": lambda example, fit: dp.learning_curve(*example, **SETTINGS, fractions=0.5).table,
    "substitutes": lambda example, fit: dp.substitutes(fit, example[0], top=1),
    "classes": lambda *_: run_discovery("classes", *simulate_cohort()).nested.predictions,
    "survival": lambda *_: (
        run_discovery("survival", *simulate_cohort(), panel_size=[1, 2]).nested.predictions
    ),
}


@pytest.mark.parametrize(("configured", "n_jobs", "expected"), [(3, None, 3), (3, 2, 2), (None, None, -1)])
def test_run_tasks_takes_the_process_count_from_joblib(configured, n_jobs, expected):
    requested_counts = []

    class RecordingBackend(joblib.parallel.LokyBackend):
        def configure(self, n_jobs=1, *args, **kwargs):
            requested_counts.append(n_jobs)
            return super().configure(1, *args, **kwargs)

    with joblib.parallel_config(backend=RecordingBackend(), n_jobs=configured):
        assert parallel.run_tasks(pow, 2, range(3), n_jobs=n_jobs) == [1, 2, 4]
    assert requested_counts == [expected]


@pytest.mark.parametrize("backend", ["sequential", "multiprocessing", "loky"])
def test_discover_panel_is_identical_on_each_backend(serial_fit, backend):
    process = run_script(BACKEND_SCRIPT.format(backend=backend))
    assert_printed_fit_equal(process.stdout, serial_fit)
    assert "compiling" not in process.stderr


@pytest.fixture(scope="module")
def dask_client(serial_fit):
    """A cluster of two workers. `serial_fit` has filled the kernel cache for them."""
    distributed = pytest.importorskip("distributed")
    options = {"host": "127.0.0.1", "dashboard_address": None, "threads_per_worker": 1, "n_workers": 2}
    with distributed.LocalCluster(**options) as cluster, distributed.Client(cluster) as client:
        yield client


def count_executed_tasks(client):
    return sum(client.run(lambda dask_worker: dask_worker.state.executed_count).values())


def test_discover_panel_is_identical_on_dask(example, serial_fit, dask_client):
    initial_task_count = count_executed_tasks(dask_client)
    with joblib.parallel_config(backend="dask"):
        assert_fits_identical(dp.discover_panel(*example, **SETTINGS), serial_fit)
    assert count_executed_tasks(dask_client) > initial_task_count


@pytest.mark.parametrize("name", DASK_JOBS)
def test_other_analyses_are_identical_on_dask(example, serial_fit, dask_client, name):
    expected = DASK_JOBS[name](example, serial_fit)
    initial_task_count = count_executed_tasks(dask_client)
    with joblib.parallel_config(backend="dask"):
        pd.testing.assert_frame_equal(DASK_JOBS[name](example, serial_fit), expected, check_exact=True)
    assert count_executed_tasks(dask_client) > initial_task_count


def test_permutation_test_survives_the_loss_of_a_dask_worker(example, dask_client):
    def exit_at_second_permutation():
        from detectpanel_py.validation.label_permuter import LabelPermuter

        draw_permutation = LabelPermuter.draw_permutation
        generators = []

        def draw_or_exit(self, generator):
            generators.append(generator)
            if len(generators) == 2:
                os._exit(1)
            return draw_permutation(self, generator)

        LabelPermuter.draw_permutation = draw_or_exit

    settings = SETTINGS | {"n_permutations": 60, "outer_repeats": 1, "inner_repeats": 1}
    expected = dp.permutation_test(*example, **settings)
    failing_worker = min(dask_client.scheduler_info()["workers"])
    dask_client.run(exit_at_second_permutation, workers=[failing_worker])
    with joblib.parallel_config(backend="dask"):
        result = dp.permutation_test(*example, **settings)
    assert failing_worker not in dask_client.scheduler_info()["workers"]
    np.testing.assert_array_equal(result.null, expected.null)
