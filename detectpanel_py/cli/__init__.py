"""The `detectpanel` command. Heavy libraries are imported only when a command runs, so help is instant."""

import gc
import os
import sys
from collections.abc import Sequence

from ..errors import InputError
from ..messages import use_spelling
from .assays import resolve_assay_options
from .console import Console
from .parser import EXIT_INPUT_ERROR, parse_command_line
from .spelling import format_cli_reference

EXIT_INTERRUPTED = 130
EXIT_BROKEN_PIPE = 141
# At Python's default threshold, garbage collection takes a quarter of a short command.
_GARBAGE_COLLECTION_THRESHOLD = 1_000_000


def run_program() -> int:
    """Run `main` with the process-wide settings that suit a process which does nothing else."""
    # Idle OpenBLAS threads spin on the cores that the tasks need.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    gc.set_threshold(_GARBAGE_COLLECTION_THRESHOLD)
    exit_status = main()
    gc.freeze()  # The collections at interpreter exit then skip the objects of all imported modules.
    return exit_status


def main(arguments: Sequence[str] | None = None) -> int:
    """Run one command, and return its exit status."""
    try:
        try:
            return _run_command(arguments)
        finally:
            print(end="", flush=True)  # A closed pipe raises here instead of at interpreter exit.
    except BrokenPipeError:
        # Python flushes standard output again at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return EXIT_BROKEN_PIPE
    except KeyboardInterrupt:
        print("detectpanel: interrupted.", file=sys.stderr)
        return EXIT_INTERRUPTED
    except OSError as error:
        print(f"detectpanel: error: {error}", file=sys.stderr)
        return EXIT_INPUT_ERROR


def _run_command(arguments: Sequence[str] | None) -> int:
    invocation = parse_command_line(arguments)
    console = Console(invocation.command_name, invocation.options_by_command)
    try:
        with console.redirect_warnings(), use_spelling(format_cli_reference):
            return invocation.command.run(console, resolve_assay_options(invocation.options)) or 0
    except InputError as error:
        console.print_error(error.message)
    except MemoryError:
        console.print_error("The data do not fit in memory. Give fewer features, or a sparse h5ad file.")
    return EXIT_INPUT_ERROR
