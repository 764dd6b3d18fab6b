"""The entry point that the R package calls once, through reticulate, to obtain the dispatcher."""

import os

from ..errors import InputError
from .signals import route_sigint_to_python


def attach_dispatcher() -> str:
    """Put the dispatcher into the R package's private environment. Return an error message, or ""."""
    os.environ["R_SESSION_INITIALIZED"] = f"PID={os.getpid()}"  # Otherwise rpy2 starts a second R.
    os.environ["MPLBACKEND"] = "agg"  # Figures go to R's device, never to a window.
    try:
        with route_sigint_to_python():  # Starting rpy2 replaces R's handler, which this restores.
            from .dispatch import get_dispatcher
            from .embedded import call_r

            session = call_r("getNamespace", "detectpanelpy")["session"]
            session["dispatch"] = get_dispatcher()
    except InputError as error:
        return str(error)
    return ""
