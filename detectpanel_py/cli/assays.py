"""The assays of a command line: `--assay NAME=FILE` for each, or one h5mu file as COUNTS."""

from pathlib import Path

from ..errors import InputError
from ..messages import Argument, Message
from .command import Options
from .named_values import parse_named_options


def is_h5mu(path: str | Path) -> bool:
    return Path(path).suffix.casefold() == ".h5mu"


def build_assay_files(texts: list[str], argument_name: str) -> dict[str, str]:
    """Return each assay's path by name, from the texts "NAME=FILE" of the option `argument_name`."""
    files = {}
    for text in texts:
        name, _, file = map(str.strip, text.partition("="))
        if not (name and file):
            raise InputError(
                Message(Argument(argument_name), f" needs an assay's name and its file, but is {text!r}."),
                Message("Write it like ", Argument(argument_name, "proteins=proteins.csv"), "."),
            )
        if name in files:
            raise InputError(
                Message(Argument(argument_name), f" names the assay {name!r} twice."),
                "Give each assay its own name, and one file or directory.",
            )
        files[name] = file
    return files


def _move_assays_to_counts(options: Options) -> Options:
    """Return `options` with the files of --assay as `counts`. The one positional file is then METADATA."""
    if "metadata" in options:
        raise InputError(
            "--assay takes the place of COUNTS, but both are given.",
            "Give every matrix as --assay NAME=FILE, and only the sample sheet without an option.",
        )
    options = dict(options)
    if "counts" in options:
        options["metadata"] = options["counts"]
    options["counts"] = build_assay_files(options.pop("assay"), "assay")
    return options


def list_counts_assays(counts: str | dict[str, str] | None) -> list[str]:
    """Return the names of the assays in COUNTS; none for a single matrix."""
    if isinstance(counts, dict):
        return list(counts)
    if counts is None or not is_h5mu(counts):
        return []
    from ..io.formats.h5mu import list_modalities

    return list_modalities(counts)


def resolve_assay_options(options: Options) -> Options:
    """Return parsed options with `counts` as a dict of files after --assay, and each value by assay."""
    if "assay" in options:
        options = _move_assays_to_counts(options)
    return parse_named_options(options, "assay", list_counts_assays(options.get("counts")))
