"""Sphinx's configuration of the manual."""

import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))  # Import this checkout, not an installed copy.

from detectpanel_py import __version__

project = "detectpanel-py"
release = __version__
language = "en"

extensions = [
    "myst_parser",
    "sphinx.ext.autodoc",
    "sphinx.ext.napoleon",
    "sphinx_copybutton",
    "tools.sphinx_extension",
    "tools.sphinx_mathml",
]

myst_enable_extensions = ["dollarmath"]
myst_heading_anchors = 4
smartquotes_action = "D"  # Convert dashes only: quoted values must stay valid code.

# Docstrings are in Google style, and mark code with single backticks.
default_role = "literal"
autodoc_default_options = {"members": True, "member-order": "bysource"}
napoleon_custom_sections = [("Attributes", "params_style")]
add_module_names = False
maximum_signature_line_length = 80
toc_object_entries_show_parents = "hide"

copybutton_prompt_text = r">>> |\.\.\. "
copybutton_prompt_is_regexp = True

html_title = project
html_theme = "pydata_sphinx_theme"
html_theme_options = {
    "navbar_align": "left",
    "secondary_sidebar_items": ["page-toc"],
    "show_toc_level": 2,
    "footer_start": [],
    "footer_end": [],
}
html_sidebars = {"index": []}
html_static_path = ["_static"]
html_css_files = ["manual.css"]
html_math_renderer = "mathml"
html_copy_source = False
