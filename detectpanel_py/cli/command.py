"""The definition of a command."""

from argparse import ArgumentParser
from collections.abc import Callable
from typing import Any, NamedTuple, TypeAlias

from .console import Console

Options: TypeAlias = dict[str, Any]
"""The options that were typed, by the name of the Python argument."""


class Command(NamedTuple):
    """A command of `detectpanel`.

    Attributes:
        usage: Its required arguments, as its help shows them.
        summary: One sentence on what it does.
        add_options: Adds its arguments to its parser.
        run: Runs it, and returns its exit status, or None for success.
    """

    usage: str
    summary: str
    add_options: Callable[[ArgumentParser], None]
    run: Callable[[Console, Options], int | None]
