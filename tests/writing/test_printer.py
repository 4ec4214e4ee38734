from random import Random

import pytest
import sympy as sp

from derive.problem import T, symbol
from derive.reading.formulas import read_formula
from derive.writing.notation import renamer
from derive.writing.printer import as_typed, inline, tex
from tests.helpers import assert_equal
from tests.random_problems import formula

plain = renamer({})


@pytest.mark.parametrize("printer", [tex, inline, as_typed])
def test_printed_formulas_read_back_as_the_same_value(printer):
    random = Random(1)
    for _ in range(150):
        original = read_formula(formula(random, 3).replace("floor", "sin"), "--m")
        values = {T: sp.Rational(17, 10), symbol("a"): sp.Rational(9, 7)}
        if original.xreplace(values).evalf().is_real:
            again = read_formula(plain(printer(original)), "--m")
            assert_equal(again.xreplace(values), original.xreplace(values))


def test_substituted_values_keep_their_brackets():
    a, b = symbol("a"), symbol("b")
    written = type(tex)(values={a: sp.S(-2), b: 1 + T})(a**2 * b)
    assert written == r"(-2)^{2} \cdot (1 + t)"
