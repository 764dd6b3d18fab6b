"""Replacement of several files in a directory, either all or none, by one writer at a time.

New files are written to `new` in a staging directory. Obsolete files then move to `old`, and the new ones
into the output directory. The manifest moves last, which commits the transaction.
"""

import itertools
import json
import os
import shutil
import stat
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path

from .._utils.files import copy_permissions, write_atomically
from ..errors import InputError
from ..serialization.manifest import MANIFEST_FILE, compute_checksum, read_verified

ALL_PERMISSIONS = 0o777
LOCK_TIMEOUT_SECONDS = 120
_BACKUP_DIRECTORY = "earlier_exports"
_STAGING_DIRECTORY = ".detectpanel-export"
_LOCK_FILE = ".detectpanel-export.lock"
_JOURNAL_FILE = "journal.json"  # It exists while files are being moved.


@contextmanager
def lock_directory(directory: Path) -> Iterator[None]:
    """Wait until no other export writes to `directory`, and recover from one that was killed."""
    from filelock import FileLock, Timeout

    lock = FileLock(directory / _LOCK_FILE, timeout=LOCK_TIMEOUT_SECONDS)
    try:
        lock.acquire()
    except Timeout:
        raise InputError(
            f"Another export has been writing to {directory} for {LOCK_TIMEOUT_SECONDS} seconds. "
            "Nothing was written.",
            "Wait until it ends, or choose another directory.",
        ) from None
    try:
        finish_transaction(directory)
        yield
    finally:
        # A waiting writer notices that its file was unlinked, and retries. Windows refuses the unlink.
        with suppress(OSError):
            (directory / _LOCK_FILE).unlink()
        lock.release()


def find_unchanged_files(directory: Path, checksums: Mapping[str, str]) -> set[str]:
    """Return the names of the regular files that still have their checksum."""
    # The names come from the directory, so an edited manifest cannot point outside it.
    return {
        path.name
        for path in directory.iterdir()
        if path.name in checksums
        and not path.is_symlink()
        and read_verified(path, checksums[path.name]) is not None
    }


def _roll_back(directory: Path, new_checksums: Mapping[str, str]) -> None:
    """Move the new files that have arrived back to the staging directory, and restore the obsolete ones."""
    staging_directory = directory / _STAGING_DIRECTORY
    for name in find_unchanged_files(directory, new_checksums):
        staged_path = staging_directory / "new" / name
        if not staged_path.exists():
            (directory / name).rename(staged_path)
    for path in (staging_directory / "old").iterdir():
        if not os.path.lexists(directory / path.name):
            path.rename(directory / path.name)


def _move_to_backup(directory: Path) -> Path:
    """Move the obsolete files to the next numbered backup directory, and return that."""
    backup_root = directory / _BACKUP_DIRECTORY
    backup_root.mkdir(exist_ok=True)
    candidates = (backup_root / str(number) for number in itertools.count(1))
    backup_directory = next(path for path in candidates if not os.path.lexists(path))
    return (directory / _STAGING_DIRECTORY / "old").rename(backup_directory)


def finish_transaction(directory: Path) -> Path | None:
    """Undo an incomplete replacement, or clean up after a complete one. Return the backup, if one is made."""
    staging_directory = directory / _STAGING_DIRECTORY
    journal_path = staging_directory / _JOURNAL_FILE
    backup_directory = None
    if journal_path.exists():
        journal = json.loads(journal_path.read_bytes())
        is_committed = not (staging_directory / "new" / MANIFEST_FILE).exists()
        if not is_committed:
            _roll_back(directory, journal["checksums"])
        elif journal["keep_backup"] and (staging_directory / "old").exists():
            backup_directory = _move_to_backup(directory)
        journal_path.unlink()
    if staging_directory.exists():
        shutil.rmtree(staging_directory)
    return backup_directory


def _write_new_file(path: Path, content: bytes, predecessor: Path, max_mode: int) -> None:
    """Create a file with the permissions of `predecessor` if that exists, or else at most `max_mode`."""
    with path.open("xb") as file:
        default_mode = stat.S_IMODE(path.stat().st_mode)
        if predecessor.is_file():
            copy_permissions(predecessor, path)
        elif default_mode & ~max_mode:
            path.chmod(default_mode & max_mode)
        file.write(content)
        file.flush()
        os.fsync(file.fileno())


def replace_files(
    directory: Path,
    contents: Mapping[str, bytes],
    obsolete_names: Collection[str],
    *,
    max_modes: Mapping[str, int],
    keep_backup: bool,
) -> Path | None:
    """Remove `obsolete_names` and write `contents`. The caller holds the lock.

    Args:
        directory: The output directory.
        contents: The new files by name, including the manifest.
        obsolete_names: The existing files to remove. A new file of the same name inherits the permissions.
        max_modes: The permission bits that each other new file may have at most, by name.
        keep_backup: Whether to move the obsolete files to a backup directory instead of deleting them.

    Returns:
        The backup directory, if one was made.
    """
    staging_directory = directory / _STAGING_DIRECTORY
    new_directory = staging_directory / "new"
    old_directory = staging_directory / "old"
    checksums = {name: compute_checksum(content) for name, content in contents.items()}
    journal = json.dumps({"checksums": checksums, "keep_backup": keep_backup})
    try:
        new_directory.mkdir(parents=True)
        old_directory.mkdir()
        for name, content in contents.items():
            max_mode = max_modes.get(name, ALL_PERMISSIONS)
            _write_new_file(new_directory / name, content, directory / name, max_mode)
        write_atomically(staging_directory / _JOURNAL_FILE, journal)
        for name in obsolete_names:
            (directory / name).rename(old_directory / name)
        for name in sorted(contents, key=lambda name: name == MANIFEST_FILE):
            (new_directory / name).rename(directory / name)
    finally:
        backup_directory = finish_transaction(directory)
    return backup_directory
