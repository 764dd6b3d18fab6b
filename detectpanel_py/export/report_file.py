"""Recognition of a report on disk, and of the model that it describes."""

import hashlib
import itertools
from pathlib import Path

from .._utils.formatting import format_names
from ..errors import Diagnostic, warn
from ..model.panel_model import PanelModel
from .policy import REPORT_FILE

_HEADER = "<!DOCTYPE html>\n<!-- detectpanel-py report -->\n"
_MODEL_HEADER_PREFIX = f"{_HEADER}<!-- model "
_MODEL_HASH_LENGTH = 16
_MAX_HEADER_LENGTH = 200
_BACKUP_DIRECTORY = "earlier_reports"


def build_report_header(model: PanelModel | None) -> str:
    """Return the first lines of a report, with a hash of its model's formula if it has a model."""
    if model is None:
        return _HEADER
    model_hash = hashlib.sha256(model.formula().encode()).hexdigest()[:_MODEL_HASH_LENGTH]
    return f"{_MODEL_HEADER_PREFIX}{model_hash} -->\n"


def _read_header(path: Path) -> str:
    if not path.is_file():
        return ""
    with path.open(encoding="utf-8-sig", errors="replace") as file:  # Text mode translates the newlines.
        return file.read(_MAX_HEADER_LENGTH)


def is_report(path: Path) -> bool:
    """Return whether `path` is a report that this package wrote."""
    return _read_header(path).startswith(_HEADER)


def _find_unused_path(path: Path) -> Path:
    """Return `path` or, if it exists, the first unused numbered variant, such as "report 2.html"."""
    numbered_paths = (path.with_stem(f"{path.stem} {number}") for number in itertools.count(2))
    return next(candidate for candidate in itertools.chain([path], numbered_paths) if not candidate.exists())


def move_stale_reports(directory: Path, model: PanelModel, model_file_changed: bool) -> None:
    """Move the reports on another model to a subdirectory. No export wrote them, so they are not removed."""
    backup_directory = directory / _BACKUP_DIRECTORY
    moved_names = []
    for path in sorted(directory.glob("*.htm*")):
        header = _read_header(path)
        if not header.startswith(_HEADER) or header.startswith(build_report_header(model)):
            continue
        is_main_report_on_other_model = path.name == REPORT_FILE and header.startswith(_MODEL_HEADER_PREFIX)
        if model_file_changed or is_main_report_on_other_model:
            backup_directory.mkdir(exist_ok=True)
            path.rename(_find_unused_path(backup_directory / path.name))
            moved_names.append(path.name)
    if moved_names:
        finding = (
            f"Reports on an earlier model were moved to {backup_directory}: {format_names(moved_names)}."
        )
        warn(
            Diagnostic(
                "earlier_reports_moved", finding, "Write a new report on the current model.", severity="note"
            )
        )
