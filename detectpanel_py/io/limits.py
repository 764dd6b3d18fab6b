"""Limits on the size of input files."""

from ..errors import InputError
from ..messages import CONTAINER_TYPE, Message

SIZE_LIMITS = {
    "bytes": 2**30,
    "lines": 20_000_000,
    "columns": 1_000_000,
    "spreadsheet cells": 20_000_000,
    "values": 500_000_000,
    "files": 50_000,
}


def check_size_limit(unit: str, size: int) -> None:
    """Raise `InputError` if `size` exceeds the limit for `unit`, a key of `SIZE_LIMITS`."""
    if size > SIZE_LIMITS[unit]:
        raise InputError(
            f"The input exceeds the limit of {SIZE_LIMITS[unit]:,} {unit}.",
            Message("Keep fewer features or samples, or pass the data as ", CONTAINER_TYPE, "."),
        )
