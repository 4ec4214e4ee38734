import mpmath
import pytest
import sympy as sp

from derive.algebra.export import evaluate, to_sympy, to_text
from derive.algebra.field import Field
from derive.algebra.taylor import NoSeriesError, Ray
from derive.functions.balls import resolve
from derive.functions.witness import Witness
from derive.problem import T
from derive.reading.formulas import read_formula
from tests.helpers import expr


def series(text, at, side=1):
    field = Field(Witness({}))
    ray = Ray(field, {T: (field.convert(sp.S(at)), field.number(side))})
    return ray.expand(read_formula(text, "--m"))


def terms(text, at, through, side=1):
    return {str(power): to_sympy(c) for power, c in series(text, at, side).terms(through)}


SMOOTH = [
    "exp(-(t+1)^2/2)/3 + exp(-2(t-1)^2)", "sqrt(t(1-t)) sin(2.1 pi/(t+0.05))", "1/(1+e^-t)",
    "exp(sin(t))/(1+log(1+t^2))", "tan(t) + tanh(t) + sech(t) + cot(t)", "erf(t) erfc(2t)",
    "asin(t) + acos(t/2) + atan(3t)", "asinh(t) + acosh(2+t) + atanh(t)", "t^t",
    "gamma(t+1/5) + gamma(t-1)", "t^pi + 2^t", "max(0, 1-t^2) + min(t, 1-t) + floor(5t)",
]  # fmt: skip


@pytest.mark.parametrize("text", SMOOTH)
def test_coefficients_match_numerical_differentiation(text):
    found = series(text, sp.Rational(3, 10))
    function = sp.lambdify(T, read_formula(text, "--m"), "mpmath")
    with mpmath.workdps(40):
        expected = mpmath.taylor(function, mpmath.mpf(3) / 10, 12)
    for k, coefficient in enumerate(expected):
        value = float(resolve(lambda k=k: evaluate(found.at(k), {})))
        assert value == pytest.approx(float(coefficient), rel=1e-12, abs=1e-25)


def test_high_orders_are_not_cut_off():
    assert terms("e^t", 0, 40)["40"] == 1 / sp.factorial(40)


@pytest.mark.parametrize(
    ("text", "at", "right", "left"),
    [
        ("abs(t)", 0, {"1": 1}, {"1": 1}),
        ("sign(t)", 0, {"0": 1}, {"0": -1}),
        ("abs(t)^3", 0, {"3": 1}, {"3": 1}),
        ("max(0,t)^3", 0, {"3": 1}, {}),
        ("ifelse(t<=1, t, 2-t)", 1, {"0": 1, "1": -1}, {"0": 1, "1": -1}),
        ("ifelse(t<1, t, 2-t)", 1, {"0": 1, "1": -1}, {"0": 1, "1": -1}),
        ("abs(t)^(5/2) + t", 0, {"1": 1, "5/2": 1}, {"1": -1, "5/2": 1}),
        ("ceiling(t)", 2, {"0": 3}, {"0": 2}),
    ],
)
def test_each_side_of_a_kink_has_its_own_series(text, at, right, left):
    assert (terms(text, at, 3), terms(text, at, 3, -1)) == (right, left)


@pytest.mark.parametrize("text", ["sin(t)/t", "Piecewise((1, t==0), (sin(t)/t, True))"])
def test_a_removable_singularity(text):
    assert terms(text, 0, 3) == {"0": 1, "2": sp.Rational(-1, 6)}


def test_a_derivative_that_blows_up_gives_half_powers():
    assert terms("acos(t)", 1, 1, -1) == {"1/2": sp.sqrt(2)}


@pytest.mark.parametrize(
    ("text", "cause"),
    [("t log(t)", "logarithmic"), ("sin(1/t)", "oscillates"), ("t^pi", "exponent")],
)
def test_no_series(text, cause):
    with pytest.raises(NoSeriesError, match=cause):
        series(text, 0)


def test_long_coefficients_print_as_the_same_value():
    field = Field(Witness({}))
    a, b = sp.symbols("a b")
    value = (a + sp.sqrt(2) * b + sp.exp(sp.Rational(1, 3)) / 7 + 1) ** 12 / (a**2 + sp.pi) ** 2
    element = field.convert(value)
    at = {a: sp.Rational(2, 7), b: sp.Rational(-3, 5)}
    assert element.size > 150
    assert abs((expr(to_text(element)) - value).subs(at).evalf(40)) < 1e-30
