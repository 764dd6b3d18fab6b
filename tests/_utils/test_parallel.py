import os
import signal
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import joblib
import pytest

import detectpanel_py as dp
from detectpanel_py._utils import parallel
from tests._utils.discoveries import (
    SCRIPT_PREFIX,
    SETTINGS,
    assert_fits_identical,
    assert_printed_fit_equal,
    run_script,
)

# Without the interrupt, the second discovery would take hours.
INTERRUPTED_SCRIPT = """
import threading
discover()
threading.Timer(1, lambda: print("running", flush=True)).start()
try:
    discover(candidate_n=150, inner_repeats=2000, max_combinations=1e6, n_jobs=2)
except KeyboardInterrupt:
    print_fit(discover())
"""
FORK_SCRIPT = """
import multiprocessing
discover()
child = multiprocessing.get_context("fork").Process(target=lambda: print_fit(discover()))
child.start()
child.join()
"""


@pytest.mark.parametrize("strategy", ["original", "accurate", "lasso"])
def test_discover_panel_does_not_depend_on_n_jobs(example, strategy):
    settings = SETTINGS | {"strategy": strategy, "outer_repeats": 1}
    if strategy == "lasso":
        settings["n_subsamples"] = 6
    expected_fit = dp.discover_panel(*example, **settings, n_jobs=1)
    for n_jobs in 5, -1:
        assert_fits_identical(dp.discover_panel(*example, **settings, n_jobs=n_jobs), expected_fit)


def test_discover_panel_is_thread_safe(example, serial_fit):
    with ThreadPoolExecutor(4) as executor:
        for fit in executor.map(lambda _: dp.discover_panel(*example, **SETTINGS), range(8)):
            assert_fits_identical(fit, serial_fit)


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux can safely fork a process that ran threads")
def test_discover_panel_runs_in_a_forked_child(serial_fit):
    assert_printed_fit_equal(run_script(FORK_SCRIPT).stdout, serial_fit)


@pytest.mark.skipif(os.name != "posix", reason="needs POSIX signals")
def test_discover_panel_stops_on_sigint_and_runs_again(serial_fit):
    command = [sys.executable, "-c", SCRIPT_PREFIX + INTERRUPTED_SCRIPT]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            assert process.stdout.readline() == "running\n"
            process.send_signal(signal.SIGINT)
            output, _ = process.communicate(timeout=60)
        finally:
            process.kill()
    assert_printed_fit_equal(output, serial_fit)


@pytest.mark.parametrize(("n_jobs", "expected_count"), [(None, 6), (-1, 6), (-2, 5), (-9, 1), (8, 8)])
def test_get_thread_count_stays_within_the_cpu_quota(monkeypatch, n_jobs, expected_count):
    monkeypatch.setattr(os, "cpu_count", lambda: 64)
    monkeypatch.setattr(joblib, "cpu_count", lambda: 6)  # joblib reads the affinity and the cgroup's quota.
    with parallel.limit_threads(n_jobs):
        assert parallel.get_thread_count() == expected_count


def test_map_on_threads_runs_nested_calls_serially():
    def count_nested_threads(shared, item):
        return len(set(parallel.map_on_threads(lambda _: threading.get_ident(), range(20))))

    assert parallel.run_tasks(count_nested_threads, None, range(4), n_jobs=2) == [1] * 4


def test_run_tasks_cancels_the_other_tasks_after_an_error():
    def fail_or_wait(shared, should_fail):
        if should_fail:
            raise KeyError("second")
        while True:
            parallel.raise_if_cancelled()

    with pytest.raises(KeyError, match="second"):
        parallel.run_tasks(fail_or_wait, None, [False, True], n_jobs=2)


def test_run_tasks_installs_no_signal_handler():
    handlers = parallel.run_tasks(lambda *_: signal.getsignal(signal.SIGINT), None, range(2), n_jobs=2)
    assert handlers == [signal.getsignal(signal.SIGINT)] * 2


@pytest.mark.parametrize(("progress", "has_bar"), [(True, True), (False, False)])
def test_run_tasks_draws_the_progress_bar_on_standard_error(example, serial_fit, capsys, progress, has_bar):
    assert_fits_identical(dp.discover_panel(*example, **SETTINGS, progress=progress), serial_fit)
    output = capsys.readouterr()
    assert ("Outer splits" in output.err) == has_bar
    assert bool(output.err) == has_bar
    assert not output.out


@pytest.mark.parametrize(
    ("config", "n_jobs", "expected_count"),
    [
        ({"backend": "sequential"}, None, 1),
        ({"backend": "sequential"}, 3, 1),
        ({"backend": "threading", "n_jobs": 1}, None, 1),
        ({"backend": "threading", "n_jobs": 3}, None, 3),
        ({"backend": "threading", "n_jobs": 3}, 5, 5),
        ({"backend": "loky", "n_jobs": 1}, None, 1),
        ({"n_jobs": 3}, None, 3),
        ({"n_jobs": 3, "prefer": "threads"}, None, 3),
    ],
)
def test_run_tasks_takes_the_thread_count_from_joblib(config, n_jobs, expected_count):
    barrier = threading.Barrier(expected_count, timeout=60)

    def get_thread(shared, item):
        barrier.wait()
        return threading.current_thread()

    with joblib.parallel_config(**config):
        threads = set(parallel.run_tasks(get_thread, None, range(30), n_jobs=n_jobs))
    assert len(threads) == expected_count
    assert (threading.current_thread() in threads) == (expected_count == 1)
