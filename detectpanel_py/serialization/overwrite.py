"""The guard that lets a model or a report replace only an earlier file of its own type."""

from collections.abc import Callable
from pathlib import Path

from .._utils.files import expand_user_path
from ..errors import InputError
from ..types import FilePath


def require_replaceable(path: FilePath, has_file_type: Callable[[Path], bool], file_type: str) -> None:
    """Raise `InputError` unless `path` is absent, an empty file, or a file of the type to be written.

    Args:
        path: The file to write.
        has_file_type: Returns whether an existing file is of that type.
        file_type: The type's name in the message, such as "report".
    """
    target = expand_user_path(path)
    try:
        if target.is_dir():
            raise InputError(f"{path} is a directory, not a {file_type}.", "Give the path of a file.")
        has_content = target.is_file() and target.stat().st_size > 0
        is_other_file = has_content and not has_file_type(target)
    except OSError as error:
        raise InputError(
            f"Cannot check whether {path} is a {file_type}: {error.strerror}.", "Choose another file name."
        ) from None
    if is_other_file:
        raise InputError(
            f"{path} exists and is not a {file_type}, so it was not overwritten.",
            "Choose another file name, or delete that file first.",
        )
