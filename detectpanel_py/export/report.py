"""`write_report`: a report as a file. It is rendered from shareable copies of the results."""

from __future__ import annotations

from pathlib import Path
from typing import Any, Literal, NamedTuple

from .._utils.files import expand_user_path, write_atomically
from ..config.validators import validate_choice
from ..discovery.results import Discovery, Nested
from ..model.panel_model import PanelModel
from ..planning.results import AdditionalResults, PlanningInput
from ..plotting.canvas import Drawing
from ..plotting.images import IMAGE_FORMATS, Image, render_images
from ..report.blocks import Sections
from ..report.contents import ReportContents
from ..report.inputs import load_report_contents
from ..report.page import build_sections, list_drawings, render_page
from ..serialization.overwrite import require_replaceable
from ..types import FeatureMap, FilePath
from ..validation.results import Assessment
from .marker_names import apply_marker_names
from .paper_files import write_paper_files
from .report_file import build_report_header, is_report
from .shareable import make_shareable

_EMBEDDED_IMAGE_FORMAT = "svg"


class _Report(NamedTuple):
    contents: ReportContents
    html: str
    sections: Sections
    images: dict[Drawing, Image]  # as embedded in `html`


def _build_report(result: Any, validations: Any, marker_names: FeatureMap | None = None) -> _Report:
    contents = load_report_contents(result, validations).map_results(make_shareable)
    contents = apply_marker_names(contents, marker_names)
    sections = build_sections(contents)
    images = render_images(list_drawings(sections), _EMBEDDED_IMAGE_FORMAT)
    html = build_report_header(contents.model) + render_page(contents, sections, images)
    return _Report(contents, html, sections, images)


def render_report(result: Any, validations: Any = ()) -> str:
    """Return the HTML that `write_report` writes for these arguments."""
    return _build_report(result, validations).html


def save_report(
    result: Any, path: FilePath, validations: Any, figures: str | None, marker_names: FeatureMap | None
) -> tuple[Path, ReportContents]:
    """Write the files of `write_report`, and return the report's path and the results that it presents."""
    report_path = expand_user_path(path).resolve()
    require_replaceable(path, is_report, "report")
    image_format = validate_choice("figures", figures, IMAGE_FORMATS) if figures else None
    report = _build_report(result, validations, marker_names)
    write_atomically(path, report.html)
    if image_format:
        images = report.images
        if image_format != _EMBEDDED_IMAGE_FORMAT:
            images = render_images(list_drawings(report.sections), image_format)
        files_directory = report_path.with_name(f"{report_path.stem}_files")
        write_paper_files(report.sections, images, files_directory, image_format)
    return report_path, report.contents


def write_report(
    result: Discovery | Nested | PanelModel | Assessment | PlanningInput | FilePath,
    path: FilePath,
    validations: AdditionalResults = (),
    *,
    figures: Literal["pdf", "svg"] | None = None,
    marker_names: FeatureMap | None = None,
) -> Path:
    """Write one self-contained HTML report. It is shareable: it holds no ids or dates.

    Args:
        result: A discovery, a model or a validation; or the directory that it was exported to.
        path: The file. An earlier report there is replaced; any other file is not.
        validations: Further results on the same model or data: validations of any kind, permutation tests,
            design checks, comparisons, plans, learning curves, substitutes and changed models, or their
            directories; as a list or a dict by name.
        figures: Also save each figure in this vector format, and each table as CSV, in a directory beside
            the report: report_files for report.html.
        marker_names: Names to show beside the feature ids, such as gene symbols: a map from each id to its
            name. They replace any names that the results have. The results and the model do not change.

    Returns:
        The report's path.

    Examples:
        >>> fit = dp.discover_panel(expression, metadata, "group", preset="log")
        >>> dp.write_report(fit, "report.html").name
        'report.html'
    """
    report_path, _ = save_report(result, path, validations, figures, marker_names)
    return report_path
