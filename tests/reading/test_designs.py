import pytest
from scipy import stats
from sympy import Rational, oo

from derive.errors import InputError
from derive.problem import LINE, T, symbol
from derive.reading.problems import read_problem


def design(text, **options):
    return read_problem({"f": text, **options})


@pytest.mark.parametrize(
    ("text", "law"),
    [
        ("uniform", stats.uniform()),
        ("U[0,10]", stats.uniform(0, 10)),
        ("Uniform on [-1,3]", stats.uniform(-1, 4)),
        ("standard normal", stats.norm()),
        (r"X \sim \mathcal{N}(1, 1)", stats.norm(1)),
        ("N(0, 2^2)", stats.norm(0, 2)),
        ("N(2, sd=2)", stats.norm(2, 2)),
        ("Normal(mean=1, var=4)", stats.norm(1, 2)),
        ("dnorm(x, sd = 2)", stats.norm(0, 2)),
        ("Exp(2)", stats.expon(scale=0.5)),
        ("exponential(mean=2)", stats.expon(scale=2)),
        ("Beta(2,5)", stats.beta(2, 5)),
        ("beta(0.5, 1.5)", stats.beta(0.5, 1.5)),
        ("dbeta(x,2,5)", stats.beta(2, 5)),
        ("Gamma(3)", stats.gamma(3)),
        ("Gamma(3, 1)", stats.gamma(3)),
        ("Γ(3, rate=2)", stats.gamma(3, scale=0.5)),
        ("gamma(3, scale=2)", stats.gamma(3, scale=2)),
        ("log-normal(0, 0.5^2)", stats.lognorm(0.5)),
        ("Laplace(1, 2)", stats.laplace(1, 2)),
        ("logistic", stats.logistic()),
        ("Cauchy(0, 2)", stats.cauchy(0, 2)),
        ("Student(3)", stats.t(3)),
        ("t(df=5)", stats.t(5)),
        ("chisq(4)", stats.chi2(4)),
        ("Pareto(3)", stats.pareto(3)),
        ("Pareto(scale=2, shape=3)", stats.pareto(3, scale=2)),
    ],
)
def test_named_design_agrees_with_scipy(text, law):
    problem = design(text)
    assert tuple(map(float, problem.support)) == law.support()
    for point in law.ppf([0.2, 0.7]):
        assert float(problem.density.subs(T, point)) == pytest.approx(law.pdf(point))


def test_normal_mixture():
    problem = design("0.5·N(−1.5, 1.5²) + 0.5·N(1, 1)")
    expected = (stats.norm(-1.5, 1.5).pdf(0.3) + stats.norm(1).pdf(0.3)) / 2
    assert float(problem.density.subs(T, 0.3)) == pytest.approx(expected)
    assert "standard deviation 3/2" in problem.design_name


def test_mixture_with_different_supports_and_loose_weights():
    problem = design("U(0,1) + 3 U(0,2)")
    assert problem.support == (0, 2)
    assert [problem.density.subs(T, v) for v in (0.5, 1.5)] == [Rational(5, 8), Rational(3, 8)]
    assert "sum to 4" in problem.notes[0]


def test_symbolic_parameters_bring_their_constraints():
    a, b, sigma, w = map(symbol, ("a", "b", "sigma", "w"))
    assert design("Beta(a,b)").assumptions == (a > 0, b > 0)
    mixture = design("w N(mu, sigma^2) + (1-w) N(0,1)")
    assert set(mixture.assumptions) == {sigma > 0, w > 0, 1 - w > 0}


@pytest.mark.parametrize(
    ("text", "options", "density", "support"),
    [
        ("2t on (0,1)", {}, 2 * T, (0, 1)),
        ("f(x) = 2x, 0<x<1", {}, 2 * T, (0, 1)),
        ("2t for t in [0,1] and 0 otherwise", {}, 2 * T, (0, 1)),
        ("1/x^2 on (1,∞)", {}, T**-2, (1, oo)),
        ("uniform", {"support": "-1,3"}, Rational(1, 4), (-1, 3)),
        ("flat", {}, 1, LINE),
        ("U(0,4)", {"support": "1,oo"}, Rational(1, 4), (1, 4)),
        ("t(1-t)/Beta(2,2)", {}, 6 * T * (1 - T), LINE),
    ],
)
def test_support(text, options, density, support):
    problem = design(text, **options)
    assert (problem.density, problem.support) == (density, support)


def test_cases_are_zero_elsewhere():
    assert design("t, 0<t<1; 2-t, 1<=t<2").density.subs(T, 3) == 0


@pytest.mark.parametrize(
    ("text", "options", "cause"),
    [
        ("0.5·N(−1.5, 1.5) + 0.5·N(1, 1)", {}, "var=3/2.* or .*sd=3/2"),
        ("Gamma(2,3)", {}, "rate=3.* or .*scale=3"),
        ("Pareto(1,3)", {}, "order of its arguments"),
        ("t(3)", {}, r"Student\(3\)"),
        ("Beta(a,5)", {"let": "a=-1"}, "must be positive"),
        ("U(2,1)", {}, "must be positive"),
        ("2N(0,1) - N(1,1)", {}, "weight must be positive"),
        ("N(0,1)^2", {}, "weighted sum"),
        ("log(2, Gamma(3)) < 1", {}, "weighted sum"),
        ("t N(0,1)", {}, "dnorm"),
        ("normall", {}, "Did you mean normal"),
        ("Beta", {}, "needs its parameters"),
        ("Beta(2,5)", {"support": "2,3"}, "does not overlap"),
    ],
)
def test_refusals(text, options, cause):
    with pytest.raises(InputError, match=cause):
        design(text, **options)
