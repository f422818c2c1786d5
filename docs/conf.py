"""The course site. `python3 bootstrap.py site` builds it.

The source folder is the repository's root, so that one relative link works both there and on the site.
"""

import sys
from pathlib import Path

import memrl_edu
from memrl_edu.slides import stills

sys.path.append(str(Path(__file__).parent / "_sphinx"))

project = "memrl_edu"
release = memrl_edu.__version__
extensions = ["myst_nb", "sphinx.ext.autodoc", "api_pages", "lesson_pages", "no_solutions"]

root_doc = "docs/index"
include_patterns = ["README.md", "CONTRIBUTING.md", "CHANGELOG.md", "docs/**.md", "notebooks/*.ipynb"]
exclude_patterns = [".*", "site", "exercises"]

myst_enable_extensions = ["deflist", "dollarmath"]
myst_heading_anchors = 3
myst_dmath_double_inline = True
nb_execution_mode = "off"  # lesson_pages runs them, two at a time

autodoc_default_options = {"members": True, "undoc-members": True, "member-order": "bysource"}
autodoc_inherit_docstrings = False
autodoc_typehints = "none"  # spelled out, an array's type fills a line; the docstrings give the shapes
autodoc_preserve_defaults = True
add_module_names = False
toc_object_entries = False

html_theme = "furo"
html_title = "Reinforcement learning with memory"
html_static_path = ["_static", str(stills.mathjax())]
html_css_files = ["course.css"]
html_copy_source = False
html_show_copyright = False
templates_path = ["_sphinx"]
html_additional_pages = {"index": "redirect.html"}
mathjax_path = stills.mathjax().name
