"""The command-line options for the settings, and the parsers of their values.

Importing the settings loads pandas and Numba, which is too slow for `--help`. The options are therefore read
from settings.json, which `python tools/generate.py` writes and a test keeps current.
"""

import csv
import json
import re
from argparse import ArgumentParser, ArgumentTypeError, BooleanOptionalAction
from functools import partial
from pathlib import Path
from typing import Any, TypedDict

from .._utils.files import expand_user_path
from ..config.annotations import format_annotation, get_choices
from ..errors import InputError
from ..messages import Argument, Message
from .assays import list_counts_assays
from .named_values import add_named_option
from .spelling import format_cli_reference, format_option_name

OPTIONS_FILE = Path(__file__).with_name("settings.json")


class OptionSpec(TypedDict):
    """An entry of settings.json. `type` is a key of `_OPTION_ARGUMENTS`."""

    name: str
    type: str
    default: Any
    help: str
    per_assay: bool


def describe_settings() -> list[OptionSpec]:
    """Return the content of settings.json, derived from the settings' declarations."""
    from ..discovery.setting_catalog import collect_documented_settings

    return [
        OptionSpec(
            name=setting.name,
            type="str" if get_choices(setting.accepted_type) else format_annotation(setting.accepted_type),
            default=list(setting.default) if isinstance(setting.default, tuple) else setting.default,
            help=Message(setting.description).render(format_cli_reference),
            per_assay=setting.is_per_assay,
        )
        for setting in collect_documented_settings().values()
    ]


def parse_path(text: str) -> str:
    """Return a path with a leading `~` expanded, which shells leave as it is in `--option=~/file`."""
    return str(expand_user_path(text)) if text.startswith("~") else text


def _read_name_file(file_name: str) -> list[str]:
    from ..io.files import prefix_errors_with_path, read_rows, resolve_path

    try:
        path = resolve_path(parse_path(file_name))
        with prefix_errors_with_path(path):
            rows, _ = read_rows(path, None, separator="\t")  # Names can contain spaces, commas and bars.
        return [cell for row in rows for cell in row.get_cells()]
    except InputError as error:
        raise ArgumentTypeError(error.message.render(format_cli_reference)) from None


def parse_names(text: str) -> list[str]:
    """Return the names in a comma-separated list with CSV quoting, or on the lines of the file in @FILE."""
    if text.startswith("@"):
        cells = _read_name_file(text.removeprefix("@"))
    else:
        cells = next(csv.reader([text.replace("\n", ",")], skipinitialspace=True), [])
    return [cell.strip() for cell in cells if cell.strip()]


def parse_number(text: str) -> float:
    try:
        return float(text)
    except ValueError:
        raise ArgumentTypeError(f"{text!r} is not a number. Write it like 2 or 0.5.") from None


def parse_integer(text: str) -> float:
    """Return an int. A fraction stays a float, so that the setting's validator reports the valid range."""
    value = parse_number(text)
    return int(value) if value.is_integer() else value


def parse_numbers(text: str) -> list[float]:
    return [parse_number(item) for item in text.split(",")]


def _parse_sizes(text: str) -> list[float]:
    """Return the sizes in a list such as `2,4`, or in an inclusive range such as `2-4` or `2:4`."""
    range_match = re.fullmatch(r"\s*(\d{1,3})\s*[-:]\s*(\d{1,3})\s*", text)
    if range_match is None:
        return [parse_integer(item) for item in text.split(",")]
    min_size, max_size = sorted(map(int, range_match.groups()))
    return list(range(min_size, max_size + 1))


def parse_reference_features(names: list[str] | dict[str, list[str]]) -> Any:
    """Return the `reference_features` argument for the names that the option collected, also by assay.

    A plain number is a name, as Entrez ids are, so a count of references is written `auto:N`.
    """
    if isinstance(names, dict):
        return {assay_name: parse_reference_features(value) for assay_name, value in names.items()}
    if names in (["panel"], ["auto"]):
        return names[0]
    count_match = re.fullmatch(r"auto:(\d{1,3})", ",".join(names))
    return int(count_match[1]) if count_match else names


NAME_LIST_OPTION: dict[str, Any] = {"type": parse_names, "action": "extend", "metavar": "NAMES"}
# The arguments of `add_argument` for each built-in type, and for each alias in types.py.
_OPTION_ARGUMENTS: dict[str, dict[str, Any]] = {
    "str": {"metavar": "TEXT"},
    "int": {"type": parse_integer, "metavar": "N"},
    "float": {"type": parse_number, "metavar": "X"},
    "bool": {"action": BooleanOptionalAction},
    "Groups": {"metavar": "COLUMN"},
    "Labels": NAME_LIST_OPTION,
    "MarkerNames": {"type": parse_path, "metavar": "FILE|COLUMN"},
    "Names": NAME_LIST_OPTION,
    "References": NAME_LIST_OPTION | {"metavar": "NAMES|auto|auto:N|panel"},
    "Sizes": {"type": _parse_sizes, "metavar": "N|N-M"},
    "Targets": {"type": parse_numbers, "metavar": "X|X,X"},
    "Times": {"type": parse_numbers, "metavar": "X,X"},
    "Weights": {"type": parse_numbers, "metavar": "X,X"},
}


def _format_help(option: OptionSpec, show_default: bool) -> str:
    text = option["help"].replace("%", "%%")
    default = option["default"]
    if not show_default or default is False or default in (None, []):
        return text
    default_text = ",".join(map(str, default)) if isinstance(default, list) else default
    sentence = f"The default is {default_text}."
    general_text, separator, strategy_text = text.partition(" With the strategy ")
    return f"{general_text} {sentence}{separator}{strategy_text}"


def add_setting_options(
    parser: ArgumentParser,
    only: tuple[str, ...] | None = None,
    show_defaults: bool = True,
    omit: tuple[str, ...] = (),
) -> None:
    """Add an option for each setting, or for those in `only`, except for those in `omit`.

    Defaults appear in the help but are not passed on, because a preset may replace them.
    """
    group = parser.add_argument_group("settings")
    options: list[OptionSpec] = json.loads(OPTIONS_FILE.read_text(encoding="utf-8"))
    for option in options:
        name = option["name"]
        if name in omit or (only is not None and name not in only):
            continue
        help_text = _format_help(option, show_defaults)
        add_option = partial(add_named_option, group, "assay") if option["per_assay"] else group.add_argument
        add_option(format_option_name(name), help=help_text, **_OPTION_ARGUMENTS[option["type"]])
        if name == "groups":
            help_text = "Declare the samples independent, even if a column looks like a subject id."
            group.add_argument("--no-groups", dest=name, action="store_false", help=help_text)


def add_settings_from_option(parser: ArgumentParser) -> None:
    help_text = (
        "Reuse the outcome and the settings of the discovery exported to DIR. Other options override them."
    )
    parser.add_argument("--settings-from", metavar="DIR", type=parse_path, help=help_text)


def resolve_discovery_options(options: dict[str, Any]) -> dict[str, Any]:
    """Return the parsed options of a discovery command, merged over the settings of `--settings-from`.

    Raises:
        InputError: If neither the options nor the export name the outcome.
    """
    options = dict(options)
    if "reference_features" in options:
        options["reference_features"] = parse_reference_features(options["reference_features"])
    if "settings_from" in options:
        from ..discovery.setting_overrides import override_settings
        from ..export.stored_settings import load_settings

        stored = load_settings(options.pop("settings_from"))
        options = override_settings(stored, options, list_counts_assays(options.get("counts")))
    if "outcome" not in options:
        raise InputError(
            Message(Argument("outcome"), " is required."),
            Message("Name the outcome column, or reuse an export's with ", Argument("settings_from"), "."),
        )
    return options
