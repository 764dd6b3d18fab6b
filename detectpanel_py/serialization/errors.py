"""The errors that several file formats share."""

from pathlib import Path

from .. import __version__
from ..errors import InputError


def build_newer_format_error(file_description: str | Path, feature: str) -> InputError:
    """Return the error for a file with a `feature` of a later release, such as "format version 4"."""
    return InputError(
        f"{file_description} has {feature}, which is newer than detectpanel-py {__version__} can read.",
        "Upgrade detectpanel-py.",
    )
