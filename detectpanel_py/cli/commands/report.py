"""The command that joins exports in one report."""

from argparse import ArgumentParser
from pathlib import Path

from ..command import Command, Options
from ..console import Console
from ..settings import parse_path

_DEFAULT_REPORT_FILE = "report.html"


def _add_report_options(parser: ArgumentParser) -> None:
    parser.add_argument(
        "directories",
        metavar="DIR",
        nargs="+",
        type=parse_path,
        help="The directories that other commands wrote, in any order: a discovery, and its later results.",
    )
    parser.add_argument(
        "--out",
        metavar="FILE",
        type=parse_path,
        default=_DEFAULT_REPORT_FILE,
        help=f"The report to write. The default is {_DEFAULT_REPORT_FILE}.",
    )
    parser.add_argument(
        "--figures",
        metavar="pdf|svg",
        help="Also save each figure in this format, and each table as CSV, in a directory beside the report.",
    )
    parser.add_argument(
        "--marker-names",
        metavar="FILE",
        type=parse_path,
        help="A table of feature ids and the names to show for them, such as gene symbols.",
    )


def _run_report(console: Console, options: Options) -> None:
    from ...export.report import save_report
    from ...report.conclusion import build_conclusion
    from ...report.diagnostics import list_report_diagnostics
    from ...report.inputs import move_main_result_first
    from ...report.printout import Printout
    from ..inputs import read_feature_map

    report_path = options["out"]
    if Path(report_path).is_dir():
        report_path = Path(report_path, _DEFAULT_REPORT_FILE)
    directories = list(dict.fromkeys(options["directories"]))
    main_directory, *other_directories = move_main_result_first(directories)
    marker_names = read_feature_map(options["marker_names"]) if "marker_names" in options else None
    written_path, contents = save_report(
        main_directory, report_path, other_directories, options.get("figures"), marker_names
    )
    if contents.outcome is not None:
        conclusion = build_conclusion(contents, list_report_diagnostics(contents))
        print(Printout("Biomarker panel report", conclusion, [], []).format(), end="\n\n")
    print(f"Read the report: {written_path}")


COMMANDS = {
    "report": Command(
        usage="DIR...",
        summary="Join the results of a study into one report.",
        add_options=_add_report_options,
        run=_run_report,
    ),
}
