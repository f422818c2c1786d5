"""Students' Markdown and HTML as safe HTML: nothing in the result runs, and nothing is fetched.

Equations become MathML, which browsers draw by themselves. So a page needs no script, and stays small.
"""

import base64
import functools
import re
from collections.abc import Mapping
from html import escape
from typing import Any
from urllib.parse import unquote

import nh3
from markupsafe import Markup
from math_core import LatexError, LatexToMathML
from mistune import HTMLRenderer
from nbconvert.filters import strip_ansi
from nbconvert.filters.markdown_mistune import MarkdownWithMath
from pygments import highlight
from pygments.formatters import HtmlFormatter
from pygments.lexers import PythonLexer

MAX_TEXT = 50_000  # characters of a cell that are shown, not counting its pictures
MAX_PICTURES = 30 * 2**20  # characters that a cell's pictures may take
MAX_EQUATION = 4000  # characters

PICTURE = re.compile(r"data:image/[\w+.-]+;base64,[\w+/=]+")
MATHML = {
    *("math", "mi", "mn", "mo", "ms", "mspace", "mtext", "merror", "mfrac", "mpadded", "mphantom", "mroot"),
    *("mrow", "msqrt", "mstyle", "mmultiscripts", "mprescripts", "mover", "munder", "munderover"),
    *("msub", "msup", "msubsup", "mtable", "mtr", "mtd", "menclose"),
}
TAGS = nh3.ALLOWED_TAGS - {"map", "area"} | MATHML | {"font"}
MATHML_ATTRIBUTES = {
    *("display", "displaystyle", "scriptlevel", "mathvariant", "stretchy", "symmetric", "largeop", "form"),
    *("movablelimits", "accent", "accentunder", "lspace", "rspace", "minsize", "maxsize", "linethickness"),
    *("width", "height", "depth", "columnspan", "rowspan", "notation", "style"),
}
STYLES = {
    "text-align",
    "justify-items",
    "color",
    "font-weight",
    "font-style",
    "padding-left",
    "padding-right",
    "width",
}
STYLES |= {"border-left", "border-right", "border-top", "border-bottom"}  # the lines of an array
TEX = LatexToMathML(macros={"mbox": r"\text"}, ignore_unknown_commands=True, allow_unreliable_rendering=True)


class Renderer(HTMLRenderer):
    """Writes what Jupyter's flavour of Markdown finds. The sanitiser comes afterwards."""

    def inline_math(self, body: str) -> str:
        return equation(body, display=False)

    def block_math(self, body: str) -> str:
        return equation(body, display=True)

    def latex_environment(self, name: str, body: str) -> str:
        return equation(rf"\begin{{{name}}}{body}\end{{{name}}}", display=True)


def equation(tex: str, display: bool) -> str:
    """An equation as MathML, or as it was typed if it cannot be converted."""
    tex = re.sub(r"\\(begin|end)\{split\}", r"\\\1{aligned}", tex)
    tex = re.sub(r"\\(begin|end)\{(align|equation|gather)\}", r"\\\1{\2*}", tex)  # Jupyter numbers none
    tex = re.sub(r"\\tag\{([^{}]*)\}", r"\\qquad\\text{(\1)}", tex)
    try:
        if len(tex) <= MAX_EQUATION:
            return TEX.convert_with_local_state(tex, displaystyle=display)
    except LatexError:
        pass
    return f"<code>${escape(tex)}$</code>"


def markdown(text: str, pictures: Mapping[str, str] | None = None, allow_html: bool = True) -> Markup:
    """Markdown as Jupyter shows it. `pictures` are the cell's attachments."""
    pictures = dict(pictures or {})

    def attach(picture: re.Match[str]) -> str:  # Colab pastes a picture into the text itself
        pictures[name := f"pasted-{len(pictures)}"] = picture[0]
        return f"attachment:{name}"

    text = shortened(PICTURE.sub(attach, text))
    try:
        renderer = Renderer(escape=not allow_html, allow_harmful_protocols=True)  # html() sorts those out
        return html(with_other_tags_as_text(MarkdownWithMath(renderer).render(text)), pictures)
    except RecursionError:
        return Markup("<pre>{}</pre>").format(text)


def with_other_tags_as_text(page: str) -> str:
    """The sanitiser would drop `<cue>`, or the middle of `n<width and L>8`. A marker must see them."""
    return re.sub(r"<(?=/?([A-Za-z][\w-]*))", lambda tag: "<" if tag[1].lower() in TAGS else "&lt;", page)


@functools.lru_cache(maxsize=256)
def shared_markdown(text: str, *pictures: tuple[str, str]) -> Markup:
    """`markdown` for a text that is on every student's page."""
    return markdown(text, dict(pictures))


def line(text: str) -> Markup:
    """One line of Markdown, such as a heading's text, without a paragraph around it."""
    return Markup(str(shared_markdown(f"# {text}")).strip().removeprefix("<h1>").removesuffix("</h1>"))


def comment(text: str) -> Markup:
    """An instructor's comment. It was typed in a spreadsheet, so it keeps its line breaks and has no HTML."""
    return markdown(text.replace("\n", "  \n"), allow_html=False)


def displayed(kind: str, data: str) -> Markup:
    """A cell's output of any media type but plain text."""
    if kind == "text/html":
        return html(data)
    if kind.startswith("text/"):
        return markdown(data)
    data = base64.b64encode(data.encode(errors="replace")).decode() if "svg" in kind else data
    return html(
        '<img alt="A figure that the cell drew" src="figure">', {"figure": f"data:{kind};base64,{data}"}
    )


def plain(text: str) -> str:
    """Printed text as a terminal leaves it: without colour codes, or lines that were written over."""
    return "\n".join(each.rstrip("\r").rpartition("\r")[2] for each in strip_ansi(text).split("\n"))


def html(text: str, pictures: Mapping[str, str] | None = None) -> Markup:
    """HTML without its scripts, frames, forms, style sheets or outside pictures."""
    room = MAX_PICTURES

    def only_pasted(tag: str, attribute: str, value: str) -> str | None:
        nonlocal room
        if attribute != "src":
            return None if value.lstrip().lower().startswith("data:") else value
        name = value.removeprefix("attachment:")
        value = "".join((pictures or {}).get(name, (pictures or {}).get(unquote(name), value)).split())
        room -= len(value)
        return value if room > 0 and PICTURE.fullmatch(value) else None

    attributes: dict[str, Any] = {tag: {"style"} for tag in ("span", "div", "p")}
    attributes |= {tag: {"colspan", "rowspan", "style"} for tag in ("td", "th")}
    attributes |= {"a": {"href"}, "img": {"src", "alt", "width", "height"}, "ol": {"start"}}
    safe = nh3.clean(
        text,
        tags=TAGS,
        attributes=attributes | dict.fromkeys(MATHML, MATHML_ATTRIBUTES),
        attribute_filter=only_pasted,
        url_schemes={"http", "https", "mailto", "data", "attachment"},
        filter_style_properties=STYLES,
    )
    return Markup(
        re.sub(r"<img(?![^>]* src=)[^>]*>", "<em>[A picture that is not in the notebook]</em>", safe)
    )


@functools.lru_cache(maxsize=64)
def code(source: str) -> Markup:
    return Markup(highlight(source, PythonLexer(), HtmlFormatter(cssclass="code")))


def shortened(text: str) -> str:
    if len(text) <= MAX_TEXT:
        return text
    return f"{text[:MAX_TEXT]}\n\n[{len(text) - MAX_TEXT:,} more characters are only in the notebook.]"
