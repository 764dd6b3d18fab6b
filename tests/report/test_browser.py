"""The report in headless Chromium."""

import html
import json
import os
import re
import shutil
import subprocess

import pytest

import detectpanel_py as dp

CHROMIUM_NAMES = ("chromium", "chromium-browser", "google-chrome")
CHROMIUM_FLAGS = [
    "--headless",
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]
if hasattr(os, "geteuid") and os.geteuid() == 0:  # Chromium's sandbox does not start as root.
    CHROMIUM_FLAGS.append("--no-sandbox")
DESKTOP_WIDTH = 1200
PHONE_WIDTH = 340
# A frame can be narrower than Chromium's smallest window, and lets this page measure the report.
MEASURING_PAGE = """<!DOCTYPE html><meta charset="utf-8">
<iframe style="border: 0; width: WIDTHpx" srcdoc="REPORT"></iframe>
<pre></pre><script>onload = () => {
  const page = frames[0].document, root = page.documentElement;
  document.querySelector("pre").textContent = JSON.stringify({
    overflow: root.scrollWidth - root.clientWidth,
    images: [...page.images].map(image => image.naturalWidth > 0),
    injected: page.querySelectorAll("script, i, u").length,
    panel: [...page.querySelectorAll(".panel li")].map(item => item.textContent),
    headings: [...page.querySelectorAll("h2")].map(item => item.textContent),
    scrolling: [...page.querySelectorAll(".table")]
      .filter(table => table.scrollWidth > table.clientWidth).length,
  });
}</script>"""


@pytest.fixture
def run_chromium(tmp_path):
    """A function that opens a file with further options, and returns Chromium's standard output."""
    executable = next(filter(None, map(shutil.which, CHROMIUM_NAMES)), None)
    if executable is None:
        if os.environ.get("CI") == "true" and "DETECTPANEL_DATA" in os.environ:
            pytest.fail("Chromium is not on the PATH")
        pytest.skip("Chromium is not on the PATH")

    def open_page(path, *options):
        profile_option = f"--user-data-dir={tmp_path / 'profile'}"
        command = [executable, *CHROMIUM_FLAGS, profile_option, *options, path.as_uri()]
        return subprocess.run(command, check=True, capture_output=True, encoding="utf-8", timeout=120).stdout

    return open_page


@pytest.fixture(scope="module")
def report_path(awkward_fit, awkward_results, tmp_path_factory):
    validations = {f"<u>{name}</u>": result for name, result in vars(awkward_results).items()}
    return dp.write_report(awkward_fit, tmp_path_factory.mktemp("report") / "report.html", validations)


@pytest.mark.parametrize("width", [PHONE_WIDTH, DESKTOP_WIDTH])
def test_write_report_fits_the_screen_and_loads_every_figure(
    run_chromium, report_path, awkward_fit, tmp_path, width
):
    escaped_report = html.escape(report_path.read_text("utf-8"))
    page_path = tmp_path / "measure.html"
    page_path.write_text(
        MEASURING_PAGE.replace("WIDTH", str(width)).replace("REPORT", escaped_report), "utf-8"
    )
    dom = run_chromium(page_path, "--dump-dom")
    measurements = json.loads(html.unescape(re.search(r"<pre>(.*?)</pre>", dom)[1]))

    assert measurements["overflow"] == 0
    assert measurements["injected"] == 0
    assert len(measurements["images"]) > 20
    assert all(measurements["images"])
    assert measurements["panel"] == awkward_fit.final_panel
    assert "<u>studies</u>" in measurements["headings"]
    if width == DESKTOP_WIDTH:
        assert measurements["scrolling"] == 0


def test_write_report_prints_on_a_plausible_number_of_pages(run_chromium, report_path, tmp_path):
    pdf_path = tmp_path / "report.pdf"
    run_chromium(report_path, f"--print-to-pdf={pdf_path}")
    page_count = len(re.findall(rb"/Type /Page\b", pdf_path.read_bytes()))
    assert 10 < page_count < 35
