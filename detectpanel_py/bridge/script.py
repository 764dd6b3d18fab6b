"""`run_r_script`: run an R script from Python, with this package's R functions loaded."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from .._utils.files import expand_user_path
from .._utils.names import coerce_names
from ..errors import Diagnostic, InputError, warn
from ..types import FilePath
from .signals import route_sigint_to_r


def _find_r_package() -> Path:
    """Return the R package's source: inside this directory in a wheel, or at the root of a checkout."""
    wheel_location = Path(__file__).with_name("r_compat")
    return wheel_location if wheel_location.is_dir() else Path(__file__).parents[2] / "r_compat"


def run_r_script(
    path: FilePath, variables: Mapping[str, Any] | None = None, *, returns: Sequence[str] = ()
) -> dict[str, Any]:
    """Run an R script in this process, as if it began with `library(detectpanelpy)`.

    The R package need not be installed. Needs R and rpy2.

    Args:
        path: The script, in UTF-8. What it prints goes to standard output.
        variables: Values that the script sees under these names. A DataFrame is a data frame, or a matrix if
            it is named counts, expression, assay or newdata.
        returns: The script's variables to return. A result is returned as the Python result.

    Returns:
        The variables named in `returns`, by name.

    Examples:
        >>> from pathlib import Path
        >>> _ = Path("oldest.R").write_text("oldest <- max(samples$age, na.rm = TRUE)")
        >>> list(dp.run_r_script("oldest.R", {"samples": metadata}, returns=["oldest"]))
        ['oldest']
    """
    script_path = expand_user_path(path)
    if not script_path.is_file():
        raise InputError(f"There is no R script at {str(script_path)!r}.", "Check the path.")
    # These imports start R.
    from .dispatch import get_dispatcher
    from .embedded import call_r
    from .from_r import from_r
    from .to_r import to_r
    from .vectors import to_character_vector

    call_r("attach_package", str(_find_r_package()), get_dispatcher())
    r_variables = to_r(dict(variables or {}))
    return_names = to_character_vector(coerce_names(returns))
    with route_sigint_to_r():
        r_reply = call_r("run_script", str(script_path), r_variables, return_names)
    reply = from_r(r_reply)
    for message in reply["warnings"]:
        warn(Diagnostic("r_script_warning", message))
    if "interrupted" in reply:
        raise KeyboardInterrupt
    if "error" in reply:
        raise InputError(f"{script_path.name} stopped: {reply['error'][0]}")
    return reply["values"] or {}
