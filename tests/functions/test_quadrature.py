import pytest
import sympy as sp
from flint import ctx

from derive.functions.areas import area, central_interval
from derive.functions.balls import ball
from derive.functions.quadrature import QuadratureError
from derive.functions.segments import segments
from derive.functions.witness import Witness
from derive.problem import LINE, T
from derive.reading.formulas import read_formula


def integral(text, lower, upper, bits=160):
    return area(read_formula(text, "--f"), T, (sp.S(lower), sp.S(upper)), Witness({}), bits)


@pytest.mark.parametrize(
    ("text", "lower", "upper", "expected"),
    [
        ("(1 - abs(t)^3)^3", -1, 1, "81/70"),
        ("1{t > 1/3}", -1, 1, "2/3"),
        ("(1 - ((t - 0.3)/0.01)^2)_+", 0, 1, "4/300"),
        ("dnorm(t, 0.3, 0.0001)", "-oo", "oo", "1"),
        ("dnorm(t) + dnorm(t, 100, 1)", "-oo", "oo", "2"),
        ("1e-60 cos(10t)", 0, 1, "sin(10)/10**61"),
        ("t^(-0.9)/10", 0, 1, "1"),
        ("1/sqrt(1 - t^2)", 0, 1, "pi/2"),
        ("(e^t (t - 1) + 1)/t^2", -1, 1, "E + exp(-1) - 2"),
        ("1/(1 + t^2)", "-oo", "oo", "pi"),
        ("floor(t^2)", 0, "3/2", "2 - sqrt(2)"),
    ],
)
def test_awkward_integrals(text, lower, upper, expected):
    found = integral(text, lower, upper)
    with ctx.workprec(300):
        exact = ball(sp.sympify(expected), {})
        assert found.overlaps(exact)
        assert found.rad() < abs(exact) * 1e-40


@pytest.mark.parametrize(
    ("text", "lower", "upper"),
    [
        ("t/(1 + t^2)", "-oo", "oo"),
        ("1/t", 0, 1),
        ("1/(1 - t)", 0, 1),
        ("sqrt(t)", -1, 1),
        ("1", 0, "oo"),
    ],
)
def test_integrals_that_do_not_exist(text, lower, upper):
    with pytest.raises(QuadratureError):
        integral(text, lower, upper, 64)


def test_segments_of_nested_switches():
    parts = segments(read_formula("(1 - abs(t))_+", "--f"), T, LINE, Witness({}))
    assert parts == [(-sp.oo, -1, 0), (-1, 0, 1 + T), (0, 1, 1 - T), (1, sp.oo, 0)]


@pytest.mark.parametrize(
    ("text", "support", "expected"),
    [("dnorm(t, 50, 2)", LINE, (46.08, 53.92)), ("e^-t", (sp.S.Zero, sp.oo), (0.03, 3.69))],
)
def test_the_central_interval(text, support, expected):
    found = central_interval(read_formula(text, "--f"), T, support, 0.95, Witness({}))
    assert tuple(map(float, found)) == expected
