"""Ways to read a report's text and tables in tests."""

import html
import re
from dataclasses import replace

from detectpanel_py.export.report import render_report
from detectpanel_py.report.blocks import Table
from detectpanel_py.report.inputs import load_report_contents
from detectpanel_py.report.methods import build_methods_paragraphs
from detectpanel_py.report.overview import build_overview


def extract_text(page):
    """Return the visible text of an HTML page, with single spaces."""
    body = page.partition("<body>")[2]
    return " ".join(html.unescape(re.sub(r"<[^>]*>", " ", body)).split())


def render_text(result, validations=()):
    return extract_text(render_report(result, validations))


def load_overview(result, validations=()):
    return build_overview(load_report_contents(result, validations))


def build_methods_text(result, validations=()):
    return " ".join(build_methods_paragraphs(load_report_contents(result, validations)))


def get_table_rows(blocks, caption):
    """Return the rows of the first table in `blocks` that has `caption`."""
    return next(block.rows for block in blocks if isinstance(block, Table) and block.caption == caption)


def get_conclusion(result, validations=()):
    return dict(load_overview(result, validations).conclusion)


def list_warning_codes(result, validations=()):
    """Return the codes of the diagnostics in a report's summary, in order."""
    return [warning.code for warning in load_overview(result, validations).warnings]


def replace_auc(validation, auc, low, high):
    """Return a copy of an external validation with another AUC and no diagnostics."""
    performance = validation.performance.assign(AUC=auc, AUC_low=low, AUC_high=high)
    return replace(validation, performance=performance, warnings=[])
