"""Parsing of the command line. An option that was not typed is absent, so the library's default applies."""

import argparse
import sys
from collections.abc import Sequence
from itertools import takewhile
from typing import Any, NamedTuple, NoReturn

from .. import __version__
from .._utils.formatting import format_unknown_names
from .command import Command, Options
from .commands import COMMANDS

EXIT_INPUT_ERROR = 2


class Invocation(NamedTuple):
    """A parsed command line."""

    command_name: str
    command: Command
    options: Options
    options_by_command: dict[str, set[str]]  # All that each command accepts, such as "--preset".


class _Parser(argparse.ArgumentParser):
    def __init__(self, **kwargs: Any) -> None:
        super().__init__(argument_default=argparse.SUPPRESS, allow_abbrev=False, **kwargs)

    def error(self, message: str) -> NoReturn:
        self.exit(EXIT_INPUT_ERROR, f"detectpanel: error: {message}\nSee '{self.prog} --help'.\n")


def build_parsers() -> tuple[argparse.ArgumentParser, dict[str, argparse.ArgumentParser]]:
    """Return the parser of the program, and the parser of each command by name."""
    program_parser = _Parser(
        prog="detectpanel",
        description="Find a small biomarker panel, and estimate how well it will do on new patients.",
        epilog="Start with 'detectpanel demo'. 'detectpanel COMMAND --help' lists a command's options.",
    )
    program_parser.add_argument("--version", action="version", version=f"%(prog)s {__version__}")
    subparsers = program_parser.add_subparsers(
        title="commands", metavar="COMMAND", dest="command", required=True
    )
    for name, command in COMMANDS.items():
        usage = " ".join(filter(None, ["%(prog)s", command.usage, "[options]"]))
        parser = subparsers.add_parser(name, usage=usage, help=command.summary, description=command.summary)
        command.add_options(parser)
    return program_parser, dict(subparsers.choices)


def get_option_names(parser: argparse.ArgumentParser) -> set[str]:
    return {option for action in parser._actions for option in action.option_strings}


def _reject_unknown_options(parser: argparse.ArgumentParser, arguments: list[str]) -> None:
    """Exit with the most similar option. argparse would take an unknown option's value for a file."""
    option_names = get_option_names(parser)
    before_separator = takewhile(lambda argument: argument != "--", arguments)
    typed_names = [argument.partition("=")[0] for argument in before_separator if argument.startswith("--")]
    unknown_names = [name for name in typed_names if name not in option_names]
    if unknown_names:
        parser.error(f"No such option: {format_unknown_names(unknown_names, option_names)}.")


def parse_command_line(arguments: Sequence[str] | None) -> Invocation:
    """Return the command and its typed options, or exit with the help, the version or a usage error."""
    program_parser, command_parsers = build_parsers()
    arguments = sys.argv[1:] if arguments is None else list(arguments)
    if not arguments or arguments[0] not in command_parsers:
        program_parser.parse_args(arguments or ["--help"])  # This exits.
    name, *command_arguments = arguments
    parser = command_parsers[name]
    _reject_unknown_options(parser, command_arguments)
    namespace, extra_arguments = parser.parse_known_intermixed_args(command_arguments)
    if extra_arguments:
        hint = " Give several matrices as --assay NAME=FILE." if "--assay" in get_option_names(parser) else ""
        parser.error(f"Unrecognised arguments: {' '.join(extra_arguments)}.{hint}")
    options_by_command = {key: get_option_names(value) for key, value in command_parsers.items()}
    return Invocation(name, COMMANDS[name], vars(namespace), options_by_command)
