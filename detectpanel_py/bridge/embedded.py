"""Access to R through rpy2, whichever language started the process. Importing this module starts R."""

import atexit
import ctypes
import os
from functools import cache, partial
from pathlib import Path
from typing import Any

from ..errors import InputError
from .install import INSTALL_COMMAND, R_NOT_FOUND_MESSAGE, find_rscript

if find_rscript() is None:
    raise InputError(R_NOT_FOUND_MESSAGE)
try:
    from rpy2 import rinterface
except OSError as error:  # for example with conda's R and the system's Python
    raise InputError(
        f"R's libraries cannot be loaded ({error}).",
        "Put the directory that holds them, for conda $CONDA_PREFIX/lib, first in LD_LIBRARY_PATH, and "
        "restart Python.",
    ) from error
except Exception as error:  # A build for another R fails with cffi's own error class.
    raise InputError(
        f"rpy2 is missing or incompatible with this R ({error}).", f"To fix that, run: {INSTALL_COMMAND}"
    ) from error

Sexp = Any  # any of rpy2's proxies for an R object
NA_INTEGER = -(2**31)  # R's representation of a missing integer or logical

# Starting R changes this variable. With R's value, a worker process could load another Python's library.
_library_path = os.environ.get("LD_LIBRARY_PATH", "")
rinterface.initr(interactive=False)
os.environ["LD_LIBRARY_PATH"] = _library_path

ffi = rinterface.openrlib.ffi
_R_IS_HOST = rinterface.embedded.is_r_externally_initialized()
if _R_IS_HOST:
    atexit.unregister(rinterface.endr)  # R started this process, and shuts itself down.
else:
    # A child R process would take this variable to mean that it runs inside this Python.
    os.environ.pop("PYTHON_SESSION_INITIALIZED", None)


@cache
def _load_helpers() -> Sexp:
    """Return a private R environment with the functions of this directory's R files."""
    environment = rinterface.baseenv["new.env"](parent=rinterface.baseenv[".BaseNamespaceEnv"])
    for path in Path(__file__).parent.glob("*.R"):
        rinterface.evalr(path.read_text(encoding="utf-8"), envir=environment)
    return environment


@cache
def _get_r_function(name: str) -> Sexp:
    function = _load_helpers().find(name)
    return partial(_call_with_gil, function) if _R_IS_HOST else function


def call_r(function_name: str, *args: Any) -> Sexp:
    """Call a function of this directory's R files, or else of base R, and return its value."""
    return _get_r_function(function_name)(*args)


@cache
def _bind_try_eval() -> Any:
    """Return R's C function `R_tryEval` as a ctypes function that keeps the GIL."""
    address = ffi.cast("uintptr_t", ffi.addressof(rinterface.openrlib.rlib, "R_tryEval"))
    prototype = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.c_void_p, ctypes.c_void_p, ctypes.c_void_p)
    return prototype(int(address))


def _call_with_gil(function: Sexp, *args: Any) -> Sexp:
    """Call an R function without releasing the GIL, which rpy2's own call does.

    R may free a reticulate object during the call, and that crashes without the GIL.
    """
    with rinterface.memorymanagement.rmemory() as memory:
        call = memory.protect(rinterface._rinterface.build_rcall(function.__sexp__._cdata, args, ()))
        call_address = int(ffi.cast("uintptr_t", call))
        error_flag = ctypes.c_int(0)
        value = _bind_try_eval()(call_address, rinterface.globalenv.rid, ctypes.byref(error_flag))
        if error_flag.value:
            raise rinterface.embedded.RRuntimeError(call_r("geterrmessage")[0])
        return rinterface.conversion._cdata_to_rinterface(memory.protect(ffi.cast("SEXP", value)))
