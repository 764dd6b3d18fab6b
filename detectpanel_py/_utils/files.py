"""Paths from users, and atomic writing of files."""

import os
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from os import PathLike
from pathlib import Path

from ..errors import InputError
from ..messages import Message, refer_to_type


def expand_user_path(path: str | PathLike[str]) -> Path:
    """Return the path with ~ expanded. `Path.expanduser` raises on a name such as Excel's ~$book.xlsx."""
    if not isinstance(path, str | PathLike):
        cause = Message("A path is needed here, not an object of type ", refer_to_type(path), ".")
        raise InputError(cause, "Give the file's name.")
    return Path(os.path.expanduser(path))  # noqa: PTH111


def copy_permissions(source: Path, target: Path) -> None:
    """Give `target` the mode and access control list of `source`, and its group where that is permitted."""
    if hasattr(os, "chown"):
        with suppress(OSError):
            os.chown(target, -1, source.stat().st_gid)
    shutil.copystat(source, target)


@contextmanager
def replace_atomically(path: str | PathLike[str]) -> Iterator[Path]:
    """Yield an empty file that replaces `path` after the block. An interruption leaves `path` unchanged."""
    target = expand_user_path(path).resolve()
    temporary_path = target.parent / f".detectpanel-{secrets.token_hex(6)}.tmp"
    try:
        if target.exists() and not target.is_file():
            raise InputError(f"{path} is a directory or a device.", "Name a file.")
        try:
            # A private file stays private, also while it is written.
            temporary_path.touch(0o600 if target.exists() else 0o666, exist_ok=False)
            yield temporary_path
            with temporary_path.open("ab") as file:
                os.fsync(file.fileno())
            if target.exists():
                copy_permissions(target, temporary_path)
                os.utime(temporary_path)  # The old times were copied too.
            temporary_path.replace(target)
        finally:
            temporary_path.unlink(missing_ok=True)
    except OSError as error:
        raise InputError(
            f"Cannot write {path}: {error.strerror}.", "Name a file in a directory that you can write to."
        ) from None


def write_atomically(path: str | PathLike[str], text: str) -> None:
    """Write `text` as UTF-8. An interruption leaves any earlier file at `path` unchanged."""
    with replace_atomically(path) as temporary_path:
        temporary_path.write_text(text, encoding="utf-8", newline="")
