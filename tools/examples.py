"""Run the examples of the manual, and rewrite the output and the figures that each page shows.

Usage: python tools/examples.py [PAGE ...]. The default is the README and every page with examples.
docs/development.md describes which code blocks run.
"""

import io
import os
import re
import shlex
import shutil
import subprocess
import sys
import traceback
import warnings
from collections.abc import Iterator
from contextlib import chdir, contextmanager, redirect_stderr, redirect_stdout
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any
from unittest.mock import patch

import matplotlib
from matplotlib import pyplot
from PIL import Image

ROOT = Path(__file__).resolve().parents[1]
sys.path.insert(0, str(ROOT))  # Import this checkout, not an installed copy.

from detectpanel_py import cli  # noqa: E402
from detectpanel_py.errors import PanelWarning  # noqa: E402

EXAMPLE_DIRECTORIES = ("getting-started", "user-guide", "vignettes")
MAX_FIGURE_WIDTH = 1200
FIGURE_COLOR_COUNT = 128

_BLOCK_PATTERN = re.compile(
    r"^(?:<!-- (?P<condition>not run|needs detectPanel) -->\n)?"
    r"(?P<source>```(?P<language>python|r|sh)\n(?P<code>.*?)^```\n)"
    r"(?:\n```text\n.*?^```\n)?",
    re.DOTALL | re.MULTILINE,
)
_DATA_PATTERN = re.compile(r"^<!-- needs data: (.+) -->$", re.MULTILINE)
_FIGURE_PATTERN = re.compile(r"!\[[^\]]*\]\(((?:[^)\s]*/)?figures/[^)\s]+)\)")
_R_BLOCK_SEPARATOR = "<end of block>"

Environment = dict[str, str]


class ExampleError(Exception):
    """An example failed, or did not save a figure that its page shows."""


@dataclass(frozen=True)
class Block:
    """A code block that runs."""

    language: str
    code: str
    condition: str | None
    line_number: int
    output_span: tuple[int, int]  # The text block after it; an empty span if there is none.

    @property
    def needs_r(self) -> bool:
        return self.language == "r" or self.condition is not None


@dataclass(frozen=True)
class PageResult:
    """A page's Markdown with the current output, and the saved PNG for each figure's path."""

    markdown: str
    figures: dict[Path, bytes]


def list_example_pages() -> list[Path]:
    pages = [page for name in EXAMPLE_DIRECTORIES for page in (ROOT / "docs" / name).glob("*.md")]
    return [ROOT / "README.md", *sorted(pages)]


def find_blocks(markdown: str) -> list[Block]:
    """Return the code blocks that run, in the order of the page."""
    blocks = []
    for match in _BLOCK_PATTERN.finditer(markdown):
        is_other_program = match["language"] == "sh" and not match["code"].startswith("detectpanel ")
        if match["condition"] == "not run" or is_other_program:
            continue
        line_number = markdown.count("\n", 0, match.start("code")) + 1
        output_span = (match.end("source"), match.end())
        blocks.append(Block(match["language"], match["code"], match["condition"], line_number, output_span))
    return blocks


def find_figures(page: Path) -> list[Path]:
    """Return the path of each image that `page` shows from a directory named `figures`."""
    targets = _FIGURE_PATTERN.findall(page.read_text(encoding="utf-8"))
    return [(page.parent / target).resolve() for target in targets]


def find_data_directories(markdown: str) -> list[Path] | None:
    """Return the real cohorts that a page names, or None if it names any and DETECTPANEL_DATA is not set."""
    names = " ".join(_DATA_PATTERN.findall(markdown)).split()
    data_directory = os.environ.get("DETECTPANEL_DATA")
    if not data_directory:
        return None if names else []
    return [Path(data_directory, name).resolve() for name in names]


def install_r_package(library: Path) -> Environment:
    """Install detectpanelpy in `library`, and return the environment variables with which R finds it."""
    subprocess.run(["R", "CMD", "INSTALL", "-l", library, ROOT / "r_compat"], check=True, capture_output=True)
    library_path = os.pathsep.join(filter(None, [str(library), os.environ.get("R_LIBS")]))
    return {**os.environ, "R_LIBS": library_path, "RETICULATE_PYTHON": sys.executable}


def _has_r_package(name: str) -> bool:
    command = ["Rscript", "-e", f"stopifnot(nzchar(system.file(package = '{name}')))"]
    return shutil.which("Rscript") is not None and not subprocess.run(command, capture_output=True).returncode


def _can_run(block: Block, r_environment: Environment | None) -> bool:
    if r_environment is None:
        return not block.needs_r
    return block.condition != "needs detectPanel" or _has_r_package("detectPanel")


def _run_python_block(block: Block, page: Path, namespace: dict[str, Any]) -> str:
    padding = "\n" * (block.line_number - 1)  # A traceback then has the line numbers of the page.
    with redirect_stdout(io.StringIO()) as stdout:
        exec(compile(padding + block.code, page, "exec"), namespace)
    return stdout.getvalue()


def _run_command(words: list[str]) -> str:
    """Run a `detectpanel` command, which may end in `> FILE`, in this process. Return what it prints."""
    if words[0] != "detectpanel":
        raise ExampleError(f"Only detectpanel commands can run, not: {shlex.join(words)}")
    if words[-2:-1] == [">"]:
        Path(words[-1]).write_text(_run_command(words[:-2]), encoding="utf-8")
        return ""
    with redirect_stdout(io.StringIO()) as stdout, redirect_stderr(io.StringIO()) as stderr:
        try:
            exit_status: object = cli.main(words[1:])
        except SystemExit as exit_request:
            exit_status = exit_request.code
    if exit_status:
        raise ExampleError(f"{shlex.join(words)} exited with status {exit_status}:\n{stderr.getvalue()}")
    return stdout.getvalue()


def _run_shell_block(block: Block) -> str:
    commands = [shlex.split(line, comments=True) for line in block.code.replace("\\\n", " ").splitlines()]
    return "".join(_run_command(words) for words in commands if words)


def _run_r_blocks(blocks: list[Block], r_environment: Environment | None) -> dict[Block, str]:
    """Run `blocks` in one R process, and return the output of each."""
    if not blocks:
        return {}
    script = Path(".example.R")
    script.write_text("".join(f'{block.code}cat("{_R_BLOCK_SEPARATOR}")\n' for block in blocks), "utf-8")
    process = subprocess.run(["Rscript", script], env=r_environment, capture_output=True, encoding="utf-8")
    if process.returncode:
        raise ExampleError(f"Rscript exited with status {process.returncode}:\n{process.stderr}")
    return dict(zip(blocks, process.stdout.split(_R_BLOCK_SEPARATOR)[:-1], strict=True))


@contextmanager
def _isolate_page() -> Iterator[Path]:
    """Enter an empty working directory, with a fixed terminal width, and without printing warnings."""
    pyplot.switch_backend("agg")
    with (
        TemporaryDirectory(ignore_cleanup_errors=True) as directory,
        chdir(directory),
        patch.dict(os.environ, COLUMNS="100"),
        matplotlib.rc_context(),
        warnings.catch_warnings(record=True),
    ):
        warnings.simplefilter("always", PanelWarning)
        try:
            yield Path.cwd()
        finally:
            pyplot.close("all")


def _format_output(output: str, working_directory: Path) -> str:
    """Return the text block for `output`, with relative paths and without trailing whitespace."""
    lines = output.replace(f"{working_directory}{os.sep}", "").rstrip().splitlines()
    text = "".join(f"{line.rstrip()}\n" for line in lines)
    return f"\n```text\n{text}```\n" if text else ""


def _read_saved_figure(page: Path, figure: Path) -> bytes:
    saved_file = Path(figure.name.removeprefix(f"{page.stem}-"))
    if saved_file.name == figure.name:
        raise ExampleError(f"The figure {figure.name} must be named {page.stem}-NAME.png.")
    if not saved_file.exists():
        raise ExampleError(f"{page.name} shows {figure.name}, but no block saves {saved_file}.")
    return saved_file.read_bytes()


def run_page(page: Path, r_environment: Environment | None = None) -> PageResult:
    """Run the examples of `page`: Python and shell blocks in order, and then the R blocks.

    Without `r_environment`, the blocks that need R keep their output, and so do the figures that they name.
    So does a whole page whose data are not available.
    """
    markdown = page.read_text(encoding="utf-8")
    data_directories = find_data_directories(markdown)
    if data_directories is None:
        return PageResult(markdown, {})
    all_blocks = find_blocks(markdown)
    blocks = [block for block in all_blocks if _can_run(block, r_environment)]
    skipped_code = "".join(block.code for block in all_blocks if block not in blocks)
    figure_paths = [
        path for path in find_figures(page) if path.name.removeprefix(f"{page.stem}-") not in skipped_code
    ]
    namespace: dict[str, Any] = {"__name__": "__main__"}
    outputs = {}
    with _isolate_page() as working_directory:
        for directory in data_directories:
            shutil.copytree(directory, directory.name, copy_function=shutil.copyfile)
        for block in blocks:
            if block.language == "python":
                outputs[block] = _run_python_block(block, page, namespace)
            elif block.language == "sh":
                outputs[block] = _run_shell_block(block)
        outputs |= _run_r_blocks([block for block in blocks if block.language == "r"], r_environment)
        figures = {path: _read_saved_figure(page, path) for path in figure_paths}
    for block in reversed(blocks):
        start, end = block.output_span
        markdown = markdown[:start] + _format_output(outputs[block], working_directory) + markdown[end:]
    return PageResult(markdown, figures)


def _write_figure(content: bytes, path: Path) -> None:
    """Write a PNG with a reduced palette and no metadata, so that the file is small and reproducible."""
    image = Image.open(io.BytesIO(content)).convert("RGBA")
    image = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image).convert("RGB")
    image.thumbnail((MAX_FIGURE_WIDTH, image.height), Image.Resampling.LANCZOS)
    path.parent.mkdir(exist_ok=True)
    image.quantize(FIGURE_COLOR_COUNT, Image.Quantize.MAXCOVERAGE).save(path, optimize=True)


def _update_page(page: Path, r_environment: Environment | None) -> None:
    result = run_page(page, r_environment)
    page.write_text(result.markdown, encoding="utf-8", newline="\n")
    for path, content in result.figures.items():
        _write_figure(content, path)


def main(arguments: list[str]) -> int:
    """Update the pages named in `arguments`, and return 1 if any of them failed."""
    pages = [Path(argument).resolve() for argument in arguments] or list_example_pages()
    needs_r = any(block.needs_r for page in pages for block in find_blocks(page.read_text(encoding="utf-8")))
    exit_status = 0
    with TemporaryDirectory() as library:
        r_environment = install_r_package(Path(library)) if needs_r and _has_r_package("reticulate") else None
        for page in pages:
            try:
                _update_page(page, r_environment)
            except Exception:
                traceback.print_exc()
                print(f"FAILED {os.path.relpath(page)}")
                exit_status = 1
            else:
                print(f"ran {os.path.relpath(page)}")
    return exit_status


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
