"""A Sphinx extension that builds the site from Markdown which also reads well on GitHub."""

import inspect
import os
import re
from pathlib import Path
from typing import Any

from sphinx.application import Sphinx
from sphinx.util import logging

from .reference_pages import fill_placeholders, format_source_signature

ROOT = Path(__file__).resolve().parents[1]
DOCS_DIRECTORY = ROOT / "docs"
#: The file outside docs/ whose text the site shows in place of a page's own.
SOURCE_BY_PAGE = {
    DOCS_DIRECTORY / "index.md": ROOT / "README.md",
    DOCS_DIRECTORY / "changelog.md": ROOT / "CHANGELOG.md",
}
_PAGE_BY_SOURCE = {source: page for page, source in SOURCE_BY_PAGE.items()}
# A code block, which stays as it is, or the path of a relative link.
_LINK_PATTERN = re.compile(r"^```.*?^```$|(?<=\]\()(?!\w+:)(?P<path>[^)#\s]+)", re.DOTALL | re.MULTILINE)
_REMOTE_RESOURCE_PATTERN = re.compile(r"""(?:\bsrc=|<link[^>]*\bhref=|url\()["']?((?:https?:)?//[^"')\s]+)""")

_logger = logging.getLogger(__name__)


def _rewrite_links(markdown: str, source: Path, page: Path) -> str:
    """Make the links of `source` relative to `page`, and point those to the README at the home page."""

    def rewrite_link(match: re.Match[str]) -> str:
        if not match["path"]:
            return match[0]
        target = (source.parent / match["path"]).resolve()
        return Path(os.path.relpath(_PAGE_BY_SOURCE.get(target, target), page.parent)).as_posix()

    return _LINK_PATTERN.sub(rewrite_link, markdown)


def _render_toctrees(index_markdown: str) -> str:
    """Return a hidden toctree for each section of an index page, with the pages that start its list items."""
    toctrees = []
    for section in re.split(r"^(?=## )", index_markdown, flags=re.MULTILINE):
        entries = re.findall(r"^- \[(.+?)\]\(([^)#]+)\.md\)", section, re.MULTILINE)
        heading = re.match(r"## (.*)", section)
        options = [":hidden:", *([f":caption: {heading[1]}"] if heading else [])]
        if entries:
            lines = [f"{title} <{page}>" for title, page in entries]
            toctrees.append("\n".join(["```{toctree}", *options, "", *lines, "```"]))
    return "\n\n".join(toctrees)


def _prepare_page(app: Sphinx, document_name: str, content: list[str]) -> None:
    page = DOCS_DIRECTORY / f"{document_name}.md"
    source = SOURCE_BY_PAGE.get(page, page)
    app.env.note_dependency(source)
    markdown = _rewrite_links(source.read_text(encoding="utf-8"), source, page)
    toctrees = _render_toctrees(content[0]) if page.name == "index.md" else ""
    content[0] = f"{fill_placeholders(markdown)}\n{toctrees}\n"


def _format_signature(
    _app: Sphinx, _type: str, _name: str, value: Any, _options: Any, signature: str | None, *_: Any
) -> tuple[str, str | None] | None:
    """Show a function's annotations as they are written, and no constructor for a class."""
    if not signature:
        return None
    return ("", None) if inspect.isclass(value) else format_source_signature(value)


def _link_settings(
    _app: Sphinx, _type: str, _name: str, _value: Any, _options: Any, lines: list[str]
) -> None:
    """Replace the list of settings that ends a docstring with a link to their table."""
    if "Settings:" in lines:
        lines[lines.index("Settings:") :] = ["See :doc:`settings` for the keyword arguments.", ""]


def _skip_member(_app: Sphinx, _type: str, name: str, *_: Any) -> bool | None:
    """Skip internal methods, and the metadata routing methods that scikit-learn adds."""
    return True if name == "get_summary_rows" or name.endswith("_request") else None


def _check_resources_are_local(app: Sphinx, error: Exception | None) -> None:
    if error:
        return
    for path in [*Path(app.outdir).rglob("*.html"), *Path(app.outdir).rglob("*.css")]:
        for url in _REMOTE_RESOURCE_PATTERN.findall(path.read_text(encoding="utf-8")):
            _logger.warning("%s loads the remote resource %s", path, url)


def setup(app: Sphinx) -> dict[str, Any]:
    app.connect("source-read", _prepare_page)
    app.connect("autodoc-process-signature", _format_signature)
    app.connect("autodoc-process-docstring", _link_settings, priority=400)  # Before Napoleon.
    app.connect("autodoc-skip-member", _skip_member)
    app.connect("build-finished", _check_resources_are_local)
    return {"parallel_read_safe": True}
