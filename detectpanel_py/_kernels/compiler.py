"""Decorators that compile kernels: without the GIL, cached on disk, and with a notice while compiling.

This module relies on Numba internals, which is one reason for the upper version bound in pyproject.toml
(`simd.py` lists the others):

- the `_nrt=False` option, which turns off reference counting;
- the `no_cfunc_wrapper` and `no_cpython_wrapper` options;
- cache files being named after the function's `__qualname__`;
- the `dispatcher` entry of a `numba:compile` event.
"""

import hashlib
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba.core import event

Function = TypeVar("Function", bound=Callable[..., Any])

# No fast-math: equal inputs must give equal bits, and compensated sums must not be reassociated.
_KERNEL_OPTIONS: dict[str, Any] = {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}
# Subroutines allocate nothing, so they need no reference counting, which takes a sixth of a small fit's time.
_SUBROUTINE_OPTIONS: dict[str, Any] = {**_KERNEL_OPTIONS, "no_cpython_wrapper": True, "_nrt": False}


def _hash_sources() -> str:
    """Return a short hash of every source file in this package."""
    paths = sorted(Path(__file__).parent.glob("*.py"))
    sources = b"".join(path.read_bytes() for path in paths)
    return hashlib.sha256(sources).hexdigest()[:12]


_SOURCE_HASH = _hash_sources()


def kernel(function: Function) -> Function:
    """Compile a function that is called from Python."""
    # Numba invalidates a cached function only when its file changes, not when a callee's file does.
    # The hash in the name invalidates it in both cases.
    function.__qualname__ += f"_{_SOURCE_HASH}"
    try:
        return cast(Function, numba.njit(cache=True, **_KERNEL_OPTIONS)(function))
    except RuntimeError:  # Numba found no writable cache directory.
        return cast(Function, numba.njit(**_KERNEL_OPTIONS)(function))


def subroutine(function: Function) -> Function:
    """Compile a function that only compiled code calls. It must not allocate. Its callers cache it."""
    return cast(Function, numba.njit(**_SUBROUTINE_OPTIONS)(function))


class _CompileNotice(event.Listener):
    """Prints one notice to stderr when the first kernel of this package starts to compile."""

    is_shown = False

    def on_start(self, compile_event: Any) -> None:
        if self.is_shown:
            return
        module_name = compile_event.data["dispatcher"].py_func.__module__
        if module_name.startswith(__package__):
            self.is_shown = True
            print(
                "detectpanel: compiling its kernels for this processor. "
                "This takes several seconds, and is cached for later runs.",
                file=sys.stderr,
            )

    def on_end(self, compile_event: Any) -> None:
        """Do nothing. `Listener` requires this method."""


event.register("numba:compile", _CompileNotice())
