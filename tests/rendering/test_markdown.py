import random
from html import unescape
from re import sub

import pytest
from markdown_it import MarkdownIt

from derive.document import Code, Math, Paragraph, Table, Text
from derive.rendering.maths.macros import SYMBOLS
from derive.rendering.render import Style, render
from tests.rendering.samples import LONG_SUM, awkward, display, lesson, page, random_formula, words
from tests.tools import pandoc_html

PANDOC = Style(dialect="pandoc", fragment=True)


def github_html(document):
    text = render(document, "markdown", Style(fragment=True)).text
    return MarkdownIt("commonmark").enable(["table", "strikethrough"]).render(text)


def pandoc(document):
    return pandoc_html(render(document, "markdown", PANDOC).text)


def test_github_maths_survives_markdown():
    html = github_html(lesson())
    assert html.count('<code class="language-math">') == 6
    assert r"$<code>\hat{m}_{h}(x)</code>$" in html
    assert r"\underbrace{\cancel{" in html
    assert r"\qquad (1)" in html and "By (1)" in html
    assert r"\tag" not in html


@pytest.mark.parametrize("convert", [github_html, pandoc])
def test_bars_do_not_split_cells(convert):
    row = ((Math(r"\left|u\right| + \|v\|"),), (Code("|u|"),), words("a|b"))
    html = convert(page(Table((words("x"),) * 3, (row,), "lcr")))
    assert html.count("<td") == 3
    assert "<code>|u|</code>" in html and "a|b" in html


@pytest.mark.parametrize("convert", [github_html, pandoc])
@pytest.mark.parametrize(
    "text",
    ["1. a", "- a", "# a", "(a) b", r"*a* _b_ `c` [d](e) <b>f</b> &amp; $1 $2 ~~g~~ \h t^2^ --m"],
)
def test_text_stays_text(convert, text):
    html = convert(page(Paragraph(words(text))))
    assert unescape(sub("</?(p|span)>", "", html)).strip() == text


def test_pandoc_converts_every_formula():
    rng = random.Random(4)
    formulas = [random_formula(rng) for _ in range(20)] + [f"a {tex} b" for tex in SYMBOLS]
    blocks = (*lesson().blocks, *awkward().blocks, *map(display, formulas))
    html = pandoc(page(*blocks, Paragraph((Math("h"), Text("2")))))
    assert "<math" in html
    assert "$" not in html


def test_too_many_braces_for_github_are_reported():
    long = page(*[display(LONG_SUM)] * 80)
    assert "GitHub" in render(long, "markdown").warnings[0]
    assert render(long, "markdown", PANDOC).warnings == ()
    assert render(lesson(), "markdown").warnings == ()
