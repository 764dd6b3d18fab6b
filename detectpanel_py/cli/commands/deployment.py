"""The commands that transfer a model to an assay."""

from argparse import ArgumentParser
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import detectpanel_py as dp

from ..assays import build_assay_files
from ..command import Command, Options
from ..console import Console
from ..execution import call_with_cohort, call_with_optional_cohort, run_analysis
from ..options import (
    NEW_SAMPLE_SETTINGS,
    add_feature_map_options,
    add_file_options,
    add_model_argument,
    add_outcome_options,
    add_output_options,
    add_training_study_option,
    build_unique_mapping,
    parse_assignment,
)
from ..settings import (
    NAME_LIST_OPTION,
    add_setting_options,
    parse_integer,
    parse_names,
    parse_number,
    parse_numbers,
    parse_path,
)

_MODEL_OUTPUT_HELP = "The directory for the new panel.json, its assay sheet and report.html."
_THRESHOLD_SETTINGS = ("threshold_method", "threshold_target", "threshold_confidence", "grey_zone")


def _parse_prevalence(text: str) -> float | list[float]:
    return parse_numbers(text) if "," in text else parse_number(text)


def _parse_case_mix(text: str) -> str | float | list[float]:
    return text if text == "same" else _parse_prevalence(text)


def _add_transfer_options(parser: ArgumentParser) -> None:
    add_model_argument(parser)
    add_file_options(parser)
    parser.add_argument(
        "--paired-with",
        metavar="[ASSAY=]FILE",
        type=parse_path,
        action="append",
        help="The bridging samples as they were measured on the earlier platform; repeat the option for "
        "several assays. Without it, METADATA must give the samples' classes.",
    )
    add_outcome_options(parser, required=False)
    parser.add_argument(
        "--case-mix",
        metavar="same|X|X,X",
        type=_parse_case_mix,
        help="For samples without pairs or classes, their assumed case mix: the same as in training, the "
        "proportion of cases, or that of each class.",
    )
    add_training_study_option(parser, "on whose scale --paired-with was measured")
    add_feature_map_options(parser)
    add_output_options(parser, _MODEL_OUTPUT_HELP, required=True)
    add_setting_options(parser, (*NEW_SAMPLE_SETTINGS, "preset"))


def _parse_paired_files(texts: list[str]) -> str | dict[str, str]:
    """Return the path of --paired-with, or each assay's path. A path may itself contain an equals sign."""
    if len(texts) == 1 and ("=" not in texts[0] or Path(texts[0]).exists()):
        return texts[0]
    return build_assay_files(texts, "paired_with")


def _transfer_model(options: Options) -> Any:
    from ..inputs import FILE_OPTIONS, read_cohort

    if "paired_with" in options:
        file_options = {name: options[name] for name in FILE_OPTIONS if name in options}
        paired_files = _parse_paired_files(options["paired_with"])
        options["paired_with"], _ = read_cohort({"counts": paired_files, **file_options})
    return call_with_cohort(partial(dp.transfer_model, options.pop("model")), options)


def _run_transfer(console: Console, options: Options) -> None:
    run_analysis(console, options, "model", lambda: _transfer_model(options))


def _add_recalibrate_options(parser: ArgumentParser) -> None:
    add_model_argument(parser)
    add_file_options(parser)
    add_outcome_options(parser, required=False)
    parser.add_argument(
        "--update",
        metavar="TEXT",
        help="What to refit on the new samples: intercept, slope or weights. By default, a test decides.",
    )
    add_training_study_option(parser)
    add_output_options(parser, _MODEL_OUTPUT_HELP, required=True)
    add_setting_options(parser, (*NEW_SAMPLE_SETTINGS, *_THRESHOLD_SETTINGS), show_defaults=False)
    parser.add_argument(
        "--prevalence",
        metavar="X|X,X",
        type=_parse_prevalence,
        help="The proportion of cases, or of each class, among those who will be tested.",
    )
    parser.epilog = (
        "Without COUNTS or --prevalence, the command uses the held-out predictions in a discovery's "
        "directory."
    )


def _run_recalibrate(console: Console, options: Options) -> None:
    recalibrate = partial(dp.recalibrate, options.pop("model"))
    run_analysis(console, options, "model", lambda: call_with_optional_cohort(recalibrate, options))


def _add_discovery_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "fit", metavar="RESULTS", type=parse_path, help="The directory that 'detectpanel discover' wrote."
    )
    add_file_options(parser)
    parser.epilog = "COUNTS and METADATA are those of the discovery."


def _call_with_discovery_cohort(function: Callable[..., Any], options: Options) -> Any:
    """Return `function(results_directory, counts, metadata, ...)`, with the discovery's column roles."""
    from ...serialization.manifest import read_manifest

    results_directory = options.pop("fit")
    manifest = read_manifest(Path(results_directory)) or {}
    settings = manifest.get("settings", {})
    column_roles = {name: settings[name] for name in ("markers", "clinical") if settings.get(name)}

    def call_without_column_roles(counts: Any, metadata: Any, **kwargs: Any) -> Any:
        kwargs = {name: value for name, value in kwargs.items() if name not in column_roles}
        return function(results_directory, counts, metadata=metadata, **kwargs)

    return call_with_cohort(call_without_column_roles, options | column_roles)


def _add_substitutes_options(parser: ArgumentParser) -> None:
    _add_discovery_arguments(parser)
    parser.add_argument(
        "--replacing",
        help="The markers to replace. By default, each is replaced in turn.",
        **NAME_LIST_OPTION,
    )
    parser.add_argument(
        "--top",
        metavar="N",
        type=parse_integer,
        help="The number of replacements to list for each marker. The default is 3.",
    )
    parser.add_argument("--exclude", help="The features that may not be replacements.", **NAME_LIST_OPTION)
    parser.add_argument(
        "--assays",
        help="The assays that a replacement may come from. By default, those of the panel.",
        **NAME_LIST_OPTION,
    )
    add_output_options(parser)
    add_setting_options(parser, ("sample_id", "layer", "marker_names", "n_jobs", "progress"))


def _find_substitutes(options: Options) -> Any:
    from ...planning.results import wrap_substitutes_table

    return wrap_substitutes_table(_call_with_discovery_cohort(dp.substitutes, options))


def _run_substitutes(console: Console, options: Options) -> None:
    run_analysis(console, options, "substitutes", lambda: _find_substitutes(options))


def _parse_swaps(text: str) -> list[tuple[str, str]]:
    return [parse_assignment(assignment) for assignment in parse_names(text)]


def _add_swap_options(parser: ArgumentParser) -> None:
    _add_discovery_arguments(parser)
    parser.add_argument(
        "--swaps",
        metavar="OLD=NEW",
        type=_parse_swaps,
        action="extend",
        required=True,
        help="Each marker with its replacement, separated by commas. OLD= drops a marker.",
    )
    add_output_options(parser, _MODEL_OUTPUT_HELP, required=True)
    add_setting_options(parser, ("sample_id", "layer", "marker_names"))


def _run_swap(console: Console, options: Options) -> None:
    options["swaps"] = build_unique_mapping(options["swaps"], "swaps")
    run_analysis(console, options, "model", lambda: _call_with_discovery_cohort(dp.swap_markers, options))


def _add_sheet_options(parser: ArgumentParser) -> None:
    add_model_argument(parser)
    add_training_study_option(parser, "whose scale the sheet reads")


def _run_sheet(console: Console, options: Options) -> None:
    console.print_result(dp.assay_sheet(options.pop("model"), **options))


COMMANDS = {
    "transfer": Command(
        usage="MODEL COUNTS [METADATA] --out DIR",
        summary="Transfer a model to another platform, site or lot.",
        add_options=_add_transfer_options,
        run=_run_transfer,
    ),
    "recalibrate": Command(
        usage="MODEL [COUNTS METADATA] --out DIR",
        summary="Recalibrate a model's predicted probabilities and threshold.",
        add_options=_add_recalibrate_options,
        run=_run_recalibrate,
    ),
    "substitutes": Command(
        usage="RESULTS COUNTS [METADATA]",
        summary="List each marker's best replacements.",
        add_options=_add_substitutes_options,
        run=_run_substitutes,
    ),
    "swap": Command(
        usage="RESULTS COUNTS [METADATA] --swaps OLD=NEW --out DIR",
        summary="Replace markers of a panel, and refit the model.",
        add_options=_add_swap_options,
        run=_run_swap,
    ),
    "sheet": Command(
        usage="MODEL",
        summary="Print a model's assay sheet, which says how to score a sample by hand.",
        add_options=_add_sheet_options,
        run=_run_sheet,
    ),
}
