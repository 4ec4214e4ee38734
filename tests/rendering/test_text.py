import pytest

from derive.document import Equation, Math, Paragraph, Row, Table, Text
from derive.errors import InputError
from derive.rendering.maths.boxes import columns
from derive.rendering.render import Style, render
from tests.rendering.samples import awkward, lesson, page, words


def shown(*blocks, width=100):
    return render(page(*blocks), "text", Style(width=width, fragment=True)).text


@pytest.mark.parametrize("width", [60, 80, 120])
def test_nothing_is_wider_than_the_terminal(width):
    text = shown(*lesson().blocks, *awkward().blocks, width=width)
    assert [line for line in text.splitlines() if columns(line) > width] == []


def test_short_maths_is_not_split():
    text = shown(Paragraph((Text("word " * 7), Math("a + b + c"), Text("."))), width=40)
    assert text.splitlines()[1] == "a + b + c."


def test_rows_align_at_their_relations():
    rows = (Row("S_0", "a"), Row("", "b", r"\approx"), Row("T", "-c"))
    assert shown(Equation(rows)) == "    S₀ = a\n       ≈ b\n     T = -c\n"


def test_columns_align_with_wide_characters():
    table = Table((words("k"), words("n")), ((words("核"), words("10")),), "lr")
    assert shown(table) == "  k    n\n  ──  ──\n  核  10\n"


def test_control_codes_are_refused():
    with pytest.raises(InputError, match="printable"):
        shown(Paragraph(words("\x1b[2J")))
