"""The book's Sphinx extension: gpcore's live figures and exercises, and mathematics by KaTeX."""

import os
from pathlib import Path
from typing import Any

# On a new machine this fills the font cache, which a kernel would announce in a cell's output.
import matplotlib.font_manager  # noqa: F401
from docutils import nodes
from sphinx.application import Sphinx
from sphinx.writers.html5 import HTML5Translator

from gpcore import exercises, figures
from gpcore._site import ASSET_FOLDER_VARIABLE, ASSET_URL
lazy from tools.coursework import publish  # nbgrader is slow to import

COURSEWORK = "book/coursework/index"
ASSETS = "gpcore"  # a folder in the site's _static


def prepare_assets(app: Sphinx) -> None:
    """Tell the kernels where figures put their data, and link gpcore's scripts and styles."""
    folder = Path(app.outdir, "_static", ASSETS)
    folder.mkdir(parents=True, exist_ok=True)
    os.environ[ASSET_FOLDER_VARIABLE] = str(folder)
    # Notebooks run side by side, and their matrices are too small to gain from threads.
    os.environ.update(OPENBLAS_NUM_THREADS="1", OMP_NUM_THREADS="1")

    for name, text in (figures.page_assets() | exercises.page_assets()).items():
        (folder / name).write_text(text, encoding="utf-8")
        if name.endswith(".css"):
            app.add_css_file(f"{ASSETS}/{name}")
        else:
            app.add_js_file(f"{ASSETS}/{name}", loading_method="defer")


def allow_parallel_reading(app: Sphinx) -> None:
    """The table of contents loads this extension, which reads nothing but omits to say so."""
    if numbering := app.extensions.get("sphinx_multitoc_numbering"):
        numbering.parallel_read_safe = True


def resolve_asset_urls(
    app: Sphinx, page: str, template: str, context: dict[str, Any], doctree: nodes.document | None
) -> None:
    """Relative paths let the site work from file:// and under any path of a server."""
    if "body" in context:
        folder = context["pathto"](f"_static/{ASSETS}", resource=True)
        context["body"] = context["body"].replace(ASSET_URL, folder)


def offer_coursework(app: Sphinx, error: Exception | None) -> None:
    """Put the students' copies of the assignments beside the page that links to them."""
    if error is None and COURSEWORK in app.env.found_docs:
        publish(Path(app.outdir, COURSEWORK).parent)


def write_maths(writer: HTML5Translator, node: nodes.Element) -> None:
    """Leave the TeX in the page, for book.js to typeset."""
    # A span even when displayed, because $$...$$ may stand inside a paragraph.
    kind = "math display" if isinstance(node, nodes.math_block) else "math"
    writer.body.append(writer.starttag(node, "span", "", CLASS=kind))
    writer.body.append(writer.encode(node.astext()) + "</span>")
    raise nodes.SkipNode


def setup(app: Sphinx) -> dict[str, bool]:
    app.add_html_math_renderer("katex", (write_maths, None), (write_maths, None))
    app.add_css_file("katex/katex.min.css")
    app.add_js_file("katex/katex.min.js", loading_method="defer")
    app.add_js_file("book.js", loading_method="defer")
    app.connect("builder-inited", prepare_assets)
    app.connect("builder-inited", allow_parallel_reading)
    app.connect("html-page-context", resolve_asset_urls)
    app.connect("build-finished", offer_coursework)
    return {"parallel_read_safe": True, "parallel_write_safe": True}
