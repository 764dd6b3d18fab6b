"""The manual's examples print what the pages show, and its links resolve."""

import re
from difflib import unified_diff
from pathlib import Path

import pytest

from tests.bridge.conftest import evaluate_r, r_environment, require_r_packages  # noqa: F401
from tools.examples import ROOT, ExampleError, find_blocks, find_figures, list_example_pages, run_page

EXAMPLE_PAGES = list_example_pages()
R_PAGES = [
    page
    for page in EXAMPLE_PAGES
    if any(block.needs_r for block in find_blocks(page.read_text(encoding="utf-8")))
]
ALL_PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").rglob("*.md"))]
FENCED_BLOCK_PATTERN = re.compile(r"^ *```.*?^ *```$", re.DOTALL | re.MULTILINE)


def get_page_id(page):
    return page.relative_to(ROOT).as_posix()


def read_prose(page):
    return FENCED_BLOCK_PATTERN.sub("", page.read_text(encoding="utf-8"))


def list_anchors(page):
    """Return the anchors that GitHub and the site give the headings of `page`."""
    headings = re.findall(r"^#+ (.*)$", read_prose(page), re.MULTILINE)
    return [re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings]


def find_broken_links(page):
    prose = re.sub(r"`[^`\n]*`|\$\$.*?\$\$|\$[^$\n]*\$", "", read_prose(page), flags=re.DOTALL)
    broken_links = []
    for link in re.findall(r"\]\((?!\w+:)([^)\s]+)\)", prose):
        path, _, anchor = link.partition("#")
        target = page.parent / path if path else page
        if not target.exists() or (anchor and anchor not in list_anchors(target)):
            broken_links.append(link)
    return broken_links


def assert_page_is_current(page, result):
    shown_lines = page.read_text(encoding="utf-8").splitlines()
    diff = "\n".join(unified_diff(shown_lines, result.markdown.splitlines(), "shown", "printed", lineterm=""))
    assert not diff, f"If this change is intended, run tools/examples.py {get_page_id(page)}\n{diff}"


@pytest.fixture
def write_page(tmp_path):
    def write(markdown):
        page = tmp_path / "page.md"
        page.write_text(markdown, encoding="utf-8")
        return page

    return write


@pytest.mark.parametrize("page", EXAMPLE_PAGES, ids=get_page_id)
def test_page_shows_its_output(page):
    assert_page_is_current(page, run_page(page))


@pytest.mark.parametrize("page", R_PAGES, ids=get_page_id)
def test_page_shows_its_output_with_r(page, request):
    assert_page_is_current(page, run_page(page, request.getfixturevalue("r_environment")))


@pytest.mark.parametrize("page", ALL_PAGES, ids=get_page_id)
def test_links_resolve(page):
    assert find_broken_links(page) == []


def test_figure_files_are_those_of_the_example_pages():
    shown_figures = {figure for page in EXAMPLE_PAGES for figure in find_figures(page)}
    assert set((ROOT / "docs").rglob("figures/*")) == shown_figures


def test_find_broken_links_checks_files_and_anchors(write_page):
    page = write_page("# A `b`?\n[1](#a-b) [2](page.md#c) ![3](x.png) [4](https://example.org) `[5](y)`\n")
    assert find_broken_links(page) == ["page.md#c", "x.png"]


def test_run_page_replaces_adds_and_removes_output(write_page):
    template = "```python\nx = 1\n```\n{}\n```python\nprint(x)\n```\n{}\n```python\nprint(x + 1)\n```\n{}"
    stale, first, second = (f"\n```text\n{value}\n```\n" for value in (0, 1, 2))
    page = write_page(template.format(stale, stale, ""))
    assert run_page(page).markdown == template.format("", first, second)


def test_run_page_keeps_blocks_that_do_not_run(write_page):
    markdown = (
        "<!-- not run -->\n```python\n1 / 0\n```\n\n```sh\nls\n```\n\n```r\n1\n```\n\n```text\n1\n```\n"
    )
    assert run_page(write_page(markdown)).markdown == markdown


def test_run_page_redirects_a_command_to_a_file(write_page):
    markdown = "```sh\ndetectpanel --version > v\n```\n\n```python\nprint(open('v').read(11))\n```\n"
    assert run_page(write_page(markdown)).markdown == markdown + "\n```text\ndetectpanel\n```\n"


@pytest.mark.parametrize(
    ("markdown", "message"),
    [
        ("![ROC](figures/page-roc.png)\n", "no block saves roc.png"),
        ("![ROC](figures/roc.png)\n", "must be named page-NAME.png"),
        ("```sh\ndetectpanel discover\n```\n", "exited with status 2"),
    ],
)
def test_run_page_rejects_a_faulty_example(write_page, markdown, message):
    working_directory = Path.cwd()
    with pytest.raises(ExampleError, match=message):
        run_page(write_page(markdown))
    assert Path.cwd() == working_directory
