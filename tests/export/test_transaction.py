"""A replacement of files that is interrupted changes nothing."""

import itertools
import os
from pathlib import Path

import pytest

from detectpanel_py.export import transaction
from tests.export.helpers import read_entries

EARLIER_FILES = {"same": b"1", "changed": b"2", "stale": b"3", "run.json": b"{}"}
NEW_FILES = {"same": b"1", "changed": b"4", "added": b"5", "run.json": b"new manifest"}
OPERATION_COUNT = 13  # the writes and moves of that replacement


def interrupt_operation(monkeypatch, operation_index):
    """Raise `KeyboardInterrupt` at the write or move with this index, as Ctrl-C would."""
    counter = itertools.count()

    def add_interrupt(function):
        def call_or_interrupt(*args):
            if next(counter) == operation_index:
                raise KeyboardInterrupt
            return function(*args)

        return call_or_interrupt

    monkeypatch.setattr(Path, "rename", add_interrupt(Path.rename))
    monkeypatch.setattr(os, "fsync", add_interrupt(os.fsync))


@pytest.mark.parametrize("is_killed", [False, True])
@pytest.mark.parametrize("operation_index", range(OPERATION_COUNT))
def test_replace_files_rolls_back_after_interrupt(tmp_path, monkeypatch, operation_index, is_killed):
    for name, content in EARLIER_FILES.items():
        (tmp_path / name).write_bytes(content)
    with monkeypatch.context() as patch:
        interrupt_operation(patch, operation_index)
        if is_killed:  # A killed process does not clean up. The next export does.
            patch.setattr(transaction, "finish_transaction", lambda directory: None)
        with pytest.raises(KeyboardInterrupt):
            transaction.replace_files(
                tmp_path, NEW_FILES, sorted(EARLIER_FILES), max_modes={}, keep_backup=True
            )
    if is_killed:
        with transaction.lock_directory(tmp_path):
            pass
    assert read_entries(tmp_path) == EARLIER_FILES
