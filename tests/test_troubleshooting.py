"""The troubleshooting page has one entry for each diagnostic code in the source, with its severity."""

import ast
import re
from collections import defaultdict
from importlib import import_module
from pathlib import Path

import pytest

import detectpanel_py

PACKAGE_DIRECTORY = Path(detectpanel_py.__file__).parent
PAGE_PATH = Path(__file__).parents[1] / "docs" / "user-guide" / "troubleshooting.md"
# Each entry's code, and its paragraph that starts with the severity.
ENTRIES = re.findall(r"^### `(\w+)`\n\n(\*\*.*?)\n\n", PAGE_PATH.read_text(encoding="utf-8"), re.M | re.S)


def resolve_code(node, path):
    """Return the value of a string literal, or of a constant of the module at `path`."""
    if isinstance(node, ast.Constant):
        return node.value
    module_name = ".".join(path.relative_to(PACKAGE_DIRECTORY.parent).with_suffix("").parts)
    return getattr(import_module(module_name), node.id)


def list_severities(call):
    """Return the severities that a call of `Diagnostic` can give. A computed one is a note or a warning."""
    keywords = {keyword.arg: keyword.value for keyword in call.keywords}
    severity = keywords.get("severity", ast.Constant("warning"))
    return {severity.value} if isinstance(severity, ast.Constant) else {"note", "warning"}


@pytest.fixture(scope="module")
def severities_by_code():
    severities = defaultdict(set)
    for path in PACKAGE_DIRECTORY.rglob("*.py"):
        source = path.read_text(encoding="utf-8")
        if "Diagnostic(" not in source:
            continue
        for node in ast.walk(ast.parse(source)):
            # A call without positional arguments copies or decodes an existing diagnostic.
            if isinstance(node, ast.Call) and getattr(node.func, "id", "") == "Diagnostic" and node.args:
                severities[resolve_code(node.args[0], path)] |= list_severities(node)
    return dict(severities)


def test_page_has_each_code_once(severities_by_code):
    assert sorted(code for code, _ in ENTRIES) == sorted(severities_by_code)


def test_page_gives_the_severities_of_the_source(severities_by_code):
    """An entry starts with severities that the source gives, and mentions every other one that it gives."""
    mismatched_codes = []
    for code, paragraph in ENTRIES:
        stated = set(paragraph.split("**")[1].rstrip(".").lower().split(" or "))
        mentioned = set(re.findall(r"\b(?:critical|warning|note)\b", paragraph.lower()))
        if not stated <= severities_by_code.get(code, set()) <= mentioned:
            mismatched_codes.append(code)
    assert mismatched_codes == []
