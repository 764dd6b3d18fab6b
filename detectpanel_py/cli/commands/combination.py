"""The command that joins several studies in one h5ad file."""

from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from ..._utils.files import replace_atomically
from ...errors import InputError
from ...messages import Argument, Message
from ..command import Command, Options
from ..console import Console
from ..named_values import add_named_option, parse_named_options, select_named_options
from ..options import build_unique_mapping, parse_assignment
from ..settings import NAME_LIST_OPTION, parse_path

# The options that take one value for all studies, or STUDY=VALUE: each one's metavar and help.
_STUDY_OPTIONS = {
    "metadata": ("FILE", "The sample sheet. It is not needed for an h5ad file."),
    "preset": ("NAME", "The type of measurement, such as counts, log or ct. By default it is inferred."),
    "feature_map": ("FILE", "A table of the feature ids and their gene symbols."),
    "sample_id": ("COLUMN", "The column of sample ids in the sample sheet."),
    "feature_id": ("COLUMN", "The column of feature ids in the matrix."),
    "sheet": ("NAME", "The worksheet of the matrix, if its workbook has several."),
    "metadata_sheet": ("NAME", "The worksheet of the sample sheet, if its workbook has several."),
    "layer": ("NAME", "The layer of an h5ad file to use instead of its main matrix."),
    "strand": ("TEXT", "The counts to read from STAR's files: unstranded, forward or reverse."),
    "rank": ("TEXT", "The taxonomic rank to read. The default is species."),
    "decimal": ("MARK", "The decimal mark, '.' or ',', if a number such as 1,234 is ambiguous."),
}


def _add_combine_options(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--matrix",
        metavar="STUDY=FILE",
        action="append",
        type=parse_assignment,
        required=True,
        help="A study's name and its expression matrix. Repeat it for each study.",
    )
    parser.add_argument(
        "--out",
        metavar="FILE",
        type=parse_path,
        required=True,
        help="The h5ad file to write. An existing file is replaced only if it holds combined studies.",
    )
    for name, (metavar, help_text) in _STUDY_OPTIONS.items():
        option_name = "--" + name.replace("_", "-")
        parse = parse_path if metavar == "FILE" else str
        add_named_option(parser, "study", option_name, metavar=metavar, help=help_text, type=parse)
    add_named_option(
        parser,
        "study",
        "--values",
        help="The columns of measurements: a label such as iBAQ, names, a range or a pattern.",
        **NAME_LIST_OPTION,
    )
    parser.add_argument(
        "--pad-rows",
        action="store_true",
        help="Read a row that has too few cells as if its last cells were empty.",
    )
    parser.epilog = "An option that shows [STUDY=] applies to every study, unless it names one."


def _read_study(options: Options) -> tuple[Any, Any]:
    """Return a study's matrix and sample sheet. The sample sheet is None if no file gives one."""
    from ...data.source import is_anndata, open_source
    from ..inputs import read_cohort, read_metadata_file

    matrix_options = {name: options[name] for name in options.keys() - {"metadata", "sample_id"}}
    matrix, metadata = read_cohort(matrix_options)
    if is_anndata(matrix) and "layer" in options:
        metadata = matrix.obs
        matrix = open_source(matrix, options["layer"]).load().to_frame()
    if "metadata" in options:
        metadata = read_metadata_file(options["metadata"], options)
    return matrix, metadata


def _holds_combined_studies(path: Path) -> bool:
    import h5py

    from ...data.provenance import STUDY_SOURCES_KEY

    if not (path.is_file() and h5py.is_hdf5(path)):
        return False
    with h5py.File(path) as file:
        return f"uns/{STUDY_SOURCES_KEY}" in file


def _check_output_file(path: Path, input_files: list[str]) -> None:
    """Raise `InputError` unless `path` is a new h5ad file, or an earlier result that is not an input."""
    from ...io.formats.h5ad import is_h5ad

    if not is_h5ad(path):
        raise InputError(Message(Argument("out"), " must end in .h5ad."), "Use a name such as combined.h5ad.")
    if not path.exists():
        return
    is_input = path.resolve() in [Path(file).resolve() for file in input_files]
    if is_input or not _holds_combined_studies(path):
        problem = "is one of the studies" if is_input else "exists, and does not hold combined studies"
        raise InputError(f"{path} {problem}.", Message("Give ", Argument("out"), " another name."))


def _run_combine(console: Console, options: Options) -> None:
    from ...discovery.combination.workflow import combine_studies
    from ..inputs import read_feature_map

    files = {
        study: parse_path(file) for study, file in build_unique_mapping(options["matrix"], "matrix").items()
    }
    options = parse_named_options(options, "study", list(files))
    path = Path(options["out"])
    _check_output_file(path, list(files.values()))
    studies = {}
    feature_maps = {}
    presets: dict[str, Any] = {}
    for study, file in files.items():
        study_options = select_named_options(options, study) | {"counts": file}
        studies[study] = _read_study(study_options)
        presets[study] = study_options.get("preset")
        if "feature_map" in study_options:
            feature_maps[study] = read_feature_map(study_options["feature_map"])
    combined = combine_studies(studies, feature_maps=feature_maps, presets=presets)
    with replace_atomically(path) as temporary_path:
        combined.write_h5ad(temporary_path)

    print(combined.uns["studies"].to_string(index=False))
    if len(combined.uns["shared_subjects"]):
        print("\nPairs of samples from one subject:")
        print(combined.uns["shared_subjects"].to_string(index=False))
    print(f"\nWrote {path}. Pass it to 'detectpanel discover'.")


COMMANDS = {
    "combine": Command(
        usage="--matrix STUDY=FILE... --metadata STUDY=FILE... --out FILE",
        summary="Join several studies in one file, for one discovery.",
        add_options=_add_combine_options,
        run=_run_combine,
    ),
}
