"""A Sphinx extension that converts formulas to MathML, so that a page needs no script to show them."""

import re
from typing import Any

from docutils import nodes
from latex2mathml.converter import convert
from sphinx.application import Sphinx
from sphinx.util import logging
from sphinx.writers.html5 import HTML5Translator

# Equivalents for the LaTeX that latex2mathml lacks, or renders without spacing or with too short a bar.
_LATEX_SUBSTITUTIONS = {
    r"\{aligned\}": "{split}",
    r"\\(ln|log)(?![A-Za-z])": r"\\operatorname{\1}",
    r"\\(pm|sim)(?![A-Za-z])": r"\\:\\\1\\:",
    r"\\bar(?![A-Za-z])": r"\\overline",
}

_logger = logging.getLogger(__name__)


def _convert_formula(node: nodes.Element, display: str) -> str:
    latex = node.astext()
    for pattern, replacement in _LATEX_SUBSTITUTIONS.items():
        latex = re.sub(pattern, replacement, latex)
    mathml = convert(latex, display=display)
    # latex2mathml copies the commands that it does not know to its output.
    for command in re.findall(r"\\[A-Za-z]+|&(?!#?\w+;)", mathml):
        _logger.warning("The formula has the unsupported LaTeX %s", command, location=node)
    return mathml


def _visit_inline_formula(translator: HTML5Translator, node: nodes.math) -> None:
    translator.body.append(_convert_formula(node, "inline"))
    raise nodes.SkipNode


def _visit_block_formula(translator: HTML5Translator, node: nodes.math_block) -> None:
    translator.body.append(f'<div class="formula">{_convert_formula(node, "block")}</div>')
    raise nodes.SkipNode


def setup(app: Sphinx) -> dict[str, Any]:
    app.add_html_math_renderer("mathml", (_visit_inline_formula, None), (_visit_block_formula, None))
    return {"parallel_read_safe": True}
