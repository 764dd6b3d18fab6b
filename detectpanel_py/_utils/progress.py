"""A progress bar on standard error."""

import sys
import time
from typing import TYPE_CHECKING, Self

if TYPE_CHECKING:
    from rich.progress import Progress

_DEFAULT_DELAY_SECONDS = 1.5


def _is_interactive() -> bool:
    return "ipykernel" in sys.modules or (sys.stderr is not None and sys.stderr.isatty())


class ProgressBar:
    """A context manager that counts finished tasks.

    With `is_enabled=None`, the bar appears only in a terminal or a notebook, and only on a long run.
    """

    def __init__(self, description: str, task_count: int, is_enabled: bool | None) -> None:
        self._description = description
        self._task_count = task_count
        self._finished_count = 0
        self._is_enabled = _is_interactive() if is_enabled is None else is_enabled
        self._start_time = time.monotonic() + (0 if is_enabled else _DEFAULT_DELAY_SECONDS)
        self._display: Progress | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception_info: object) -> None:
        if self._display is not None:
            self._display.stop()

    def advance(self) -> None:
        """Count one finished task."""
        self._finished_count += 1
        if not self._is_enabled or time.monotonic() < self._start_time:
            return
        if self._display is None:
            self._display = self._start_display()
        self._display.update(self._display.task_ids[0], completed=self._finished_count)

    def _start_display(self) -> "Progress":
        from rich.console import Console
        from rich.progress import Progress

        display = Progress(console=Console(stderr=True), redirect_stdout=False)
        display.add_task(self._description, total=self._task_count)
        display.start()
        return display
