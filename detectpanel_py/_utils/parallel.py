"""Parallel execution on threads or on joblib's configured backend.

Results are returned in the order of their inputs, so they never depend on `n_jobs`. Threads come from
`concurrent.futures`, because joblib polls its own every 10 ms, which is a third of a small discovery.
"""

import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import CancelledError, ThreadPoolExecutor, as_completed
from contextlib import contextmanager, nullcontext
from contextvars import ContextVar
from functools import cache, partial
from typing import Any, TypeVar

import joblib
from joblib.parallel import SequentialBackend, get_active_backend
from threadpoolctl import ThreadpoolController

from .progress import ProgressBar

Item = TypeVar("Item")
Result = TypeVar("Result")
Shared = TypeVar("Shared")

_ALL_CORES = -1
_n_jobs_limit: ContextVar[int | None] = ContextVar("n_jobs_limit", default=None)
# Set only on worker threads.
_cancellation: ContextVar[threading.Event | None] = ContextVar("cancellation", default=None)


@cache
def _get_threadpool_controller() -> ThreadpoolController:
    return ThreadpoolController()


@contextmanager
def limit_threads(n_jobs: int | None) -> Iterator[None]:
    """Limit the threads used inside the block. A negative `n_jobs` counts back from all cores, as in joblib.

    None keeps the enclosing limit. An enclosing limit of 1 is never raised.
    """
    outer_limit = _n_jobs_limit.get()
    if outer_limit == 1 or n_jobs is None:
        n_jobs = outer_limit
    # BLAS threads spin after each product, on the cores that the tasks need. Their limit is process-wide.
    is_main_thread = threading.current_thread() is threading.main_thread()
    token = _n_jobs_limit.set(n_jobs)
    try:
        with (
            _get_threadpool_controller().limit(limits=1, user_api="blas") if is_main_thread else nullcontext()
        ):
            yield
    finally:
        _n_jobs_limit.reset(token)


def _resolve_n_jobs() -> int:
    """Return the limit of `limit_threads`, or else that of `joblib.parallel_config`, or else all cores."""
    limit = _n_jobs_limit.get()
    if limit == 1:
        return 1
    # With a `prefer` hint, joblib would report an n_jobs of 1 where none is configured.
    backend, configured_n_jobs = get_active_backend(prefer=None, require=None)
    if isinstance(backend, SequentialBackend):
        return 1
    return limit or configured_n_jobs or _ALL_CORES


def get_thread_count() -> int:
    """Return the number of threads to use, within the process's CPU affinity and its container's quota."""
    n_jobs = _resolve_n_jobs()
    if n_jobs > 0:
        return n_jobs
    return max(1, joblib.cpu_count() + 1 + n_jobs)


def raise_if_cancelled() -> None:
    """End a task on a worker thread after Ctrl-C or another task's failure. Long loops call this."""
    cancellation = _cancellation.get()
    if cancellation is not None and cancellation.is_set():
        raise CancelledError


def _initialize_worker_thread(cancellation: threading.Event) -> None:
    _cancellation.set(cancellation)
    _n_jobs_limit.set(1)


def _map_serially(
    function: Callable[[Item], Result], items: list[Item], on_result: Callable[[], None]
) -> list[Result]:
    results = []
    for item in items:
        raise_if_cancelled()
        results.append(function(item))
        on_result()
    return results


def map_on_threads(
    function: Callable[[Item], Result], items: Iterable[Item], on_result: Callable[[], None] = lambda: None
) -> list[Result]:
    """Return `function(item)` for each item, computed on threads. Nested calls run serially.

    `on_result` is called on the calling thread as each task ends.
    """
    items = list(items)
    thread_count = min(get_thread_count(), len(items)) if len(items) > 1 else 1
    if thread_count == 1:
        return _map_serially(function, items, on_result)
    cancellation = threading.Event()
    executor = ThreadPoolExecutor(
        thread_count, initializer=_initialize_worker_thread, initargs=(cancellation,)
    )
    try:
        futures = [executor.submit(function, item) for item in items]
        for future in as_completed(futures):
            future.result()  # The first error is raised without waiting for the other tasks.
            on_result()
        return [future.result() for future in futures]
    finally:
        cancellation.set()
        executor.shutdown(cancel_futures=True)


def _get_process_backend() -> Any:
    """Return the backend of `joblib.parallel_config` if it runs tasks in other processes, or else None."""
    if _resolve_n_jobs() == 1:
        return None
    backend, _ = get_active_backend(prefer="threads")
    return None if getattr(backend, "supports_sharedmem", False) else backend


def _run_single_threaded(function: Callable[[Shared, Item], Result], shared: Shared, item: Item) -> Result:
    with limit_threads(1):  # The backend already runs a task on each of the worker's cores.
        return function(shared, item)


def _map_on_processes(
    function: Callable[[Shared, Item], Result],
    shared: Shared,
    items: list[Item],
    backend: Any,
    on_result: Callable[[], None],
) -> list[Result]:
    if hasattr(backend, "client"):
        # Every Dask worker gets its copy now, so that losing a worker loses no data.
        shared = backend.client.scatter([shared], broadcast=True, hash=False)[0]
    tasks = (joblib.delayed(_run_single_threaded)(function, shared, item) for item in items)
    return_as = "generator" if backend.supports_return_generator else "list"
    # Large arrays are mapped copy-on-write: for read-only arrays, Numba would compile every kernel again.
    parallel = joblib.Parallel(n_jobs=_resolve_n_jobs(), return_as=return_as, mmap_mode="c")
    results = []
    for result in parallel(tasks):
        results.append(result)
        on_result()
    return results


def run_tasks(
    function: Callable[[Shared, Item], Result],
    shared: Shared,
    items: Iterable[Item],
    *,
    n_jobs: int | None = None,
    progress: bool | None = None,
    description: str = "Working",
) -> list[Result]:
    """Return `function(shared, item)` for each item, computed on threads or on joblib's configured backend.

    Args:
        function: The task. It may run in another process, so it must be importable and return its warnings.
        shared: The data that all tasks read.
        items: The input of each task.
        n_jobs: The limit on threads or processes.
        progress: Whether to show a progress bar. None shows one on long interactive runs.
        description: The label of the progress bar.
    """
    items = list(items)
    is_nested = _cancellation.get() is not None
    progress_bar = ProgressBar(description, len(items), False if is_nested else progress)
    with limit_threads(n_jobs), progress_bar:
        backend = _get_process_backend()
        if backend is not None:
            return _map_on_processes(function, shared, items, backend, progress_bar.advance)
        return map_on_threads(partial(function, shared), items, progress_bar.advance)
