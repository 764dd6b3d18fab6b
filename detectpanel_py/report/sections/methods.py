"""The report's methods section: its text, software versions, references and settings."""

from ...discovery.provenance import get_applied_settings, get_versions
from ...messages import Argument, Message, join_messages
from ..blocks import Block, Text
from ..contents import ReportContents
from ..methods import build_methods_paragraphs
from ..references import find_cited_references

_MAX_LISTED_VALUES = 30


def _format_setting(name: str, value: object) -> Message:
    """Return a setting as the active interface spells it. A long list is abbreviated."""
    if not isinstance(value, list):
        return Message(Argument(name, value))
    text = ", ".join(map(str, value[:_MAX_LISTED_VALUES]))
    omitted_count = len(value) - _MAX_LISTED_VALUES
    return Message(
        Argument(name), f": {text} and {omitted_count:,} more" if omitted_count > 0 else f": {text}"
    )


def _describe_software() -> str:
    package, *libraries = (f"{name} {version}" for name, version in get_versions().items())
    return f"This report was written by {package}, with {', '.join(libraries)}."


def build_methods_section(contents: ReportContents) -> list[Block]:
    """Return the methods text, the software versions, the cited works and the applied settings."""
    paragraphs = build_methods_paragraphs(contents)
    blocks: list[Block] = [Text(paragraph) for paragraph in paragraphs]
    blocks.append(Text(_describe_software(), "note"))
    references = find_cited_references(" ".join(paragraphs))
    if references:
        blocks.append(Text("References", "heading"))
        blocks += [Text(reference, "note") for reference in references]
    if contents.nested is not None:
        settings = get_applied_settings(contents.nested)
        assignments = [_format_setting(name, value) for name, value in settings.items() if value is not None]
        blocks += [Text("Settings", "heading"), Text(join_messages("; ", assignments), "note")]
    return blocks
