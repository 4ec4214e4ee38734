import random

import pytest

from derive.errors import InputError
from derive.rendering.maths.parser import parse
from derive.rendering.maths.tex import TexPrinter
from tests.rendering.samples import CASES, MATRIX, random_formula


@pytest.mark.parametrize(
    ("tex", "cause"),
    [
        (r"\input{notes}", r"\input"),
        (r"\operatorname{erf}", r"\operatorname"),
        (r"\text{\input{notes}}", "plain words"),
        (r"\frac{a}{b", "} is missing"),
        (r"\frac{a}", "argument"),
        ("a}", "out of place"),
        (r"\left(a", r"\right is missing"),
        (r"\left a \right)", "need a bracket"),
        ("a^2^3", "double"),
        ("m'_0^2", "double"),
        ("x^^41", "out of place"),
        ("50% off", "%"),
        ("a & b", "&"),
        ("μ", "μ"),
        (r"\mathbb{1}", "capital"),
        (r"\begin{aligned}a\end{aligned}", "aligned"),
    ],
)
def test_what_is_outside_the_subset_is_refused_by_name(tex, cause):
    with pytest.raises(InputError) as refusal:
        parse(tex)
    assert cause in str(refusal.value).rpartition("': ")[2]


def test_an_argument_without_braces_is_one_digit():
    assert parse(r"\frac12") == parse(r"\frac{1}{2}")
    assert parse("x^23") == parse("x^{2}3")


def test_printing_keeps_the_tree():
    rng = random.Random(1)
    formulas = [random_formula(rng).replace(r"\underbrace", r"\hat") for _ in range(100)]
    for tex in [CASES, MATRIX, r"\mu x + [0, 1) + |a||b|", *formulas]:
        assert parse(TexPrinter().print(parse(tex))) == parse(tex)
