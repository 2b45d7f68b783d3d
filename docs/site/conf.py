"""Sphinx builds the manual from the repository's own Markdown: `./pixiw run site`."""

import qg_root

project, release = "qg_root", qg_root.__version__
extensions = ["myst_parser", "sphinx.ext.autodoc", "sphinx.ext.napoleon"]
root_doc = "docs/site/index"
include_patterns = ["*.md", "docs/**.md", "ensemble/README.md"]
exclude_patterns = [".*", "build", "out", "qg_root", "tests"]
myst_heading_anchors = 3
default_role = "code"
autodoc_typehints = "none"
html_theme, html_title, html_show_copyright = "furo", "qg_root", False
