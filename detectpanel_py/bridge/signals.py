"""Routing of SIGINT (Ctrl-C) between R and Python, to whichever is running."""

import ctypes
import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager

# R's handler is a C function, which the `signal` module can neither read nor restore.
_get_c_handler = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.c_int)(("PyOS_getsig", ctypes.pythonapi))
_set_c_handler = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.c_int, ctypes.c_void_p)(
    ("PyOS_setsig", ctypes.pythonapi)
)
# The addresses of the C handlers to restore, outermost first.
_saved_c_handlers: list[int | None] = []


@contextmanager
def _use_sigint_handler(handler: Callable[..., object]) -> Iterator[None]:
    if threading.current_thread() is not threading.main_thread():  # Only the main thread receives signals.
        yield
        return
    saved_python_handler = signal.getsignal(signal.SIGINT)
    _saved_c_handlers.append(_get_c_handler(signal.SIGINT))
    try:
        signal.signal(signal.SIGINT, handler)
        yield
    finally:
        if saved_python_handler is not None:
            signal.signal(signal.SIGINT, saved_python_handler)
        _set_c_handler(signal.SIGINT, _saved_c_handlers.pop())


def route_sigint_to_python() -> AbstractContextManager[None]:
    """Let SIGINT raise `KeyboardInterrupt` within the block, then restore the previous handler."""
    return _use_sigint_handler(signal.default_int_handler)


@contextmanager
def route_sigint_to_r() -> Iterator[None]:
    """Let SIGINT interrupt the R code that runs within the block."""
    from .embedded import rinterface

    def forward_to_r(*_: object) -> None:
        # If Python is the host, R calls back often, and a KeyboardInterrupt raised there would be lost.
        rinterface.openrlib.rlib.R_interrupts_pending = 1

    with _use_sigint_handler(forward_to_r):
        is_called_from_r = len(_saved_c_handlers) > 1
        if is_called_from_r:
            _set_c_handler(signal.SIGINT, _saved_c_handlers[0])  # R's own handler
        yield
