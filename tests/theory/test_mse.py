import mpmath
import pytest
import sympy as sp

import derive
from tests.helpers import EXAMPLE, assert_equal, assert_series, expr, population_fit


def test_the_generic_variance_and_bandwidths():
    constant, linear = derive.mse()
    assert_series(linear.variance, "nu0*s0/(f0*h)")
    assert_equal(linear.pointwise.h, "(nu0*s0/(n*f0*mu2**2*m2**2))**(1/5)")
    assert_equal(constant.pointwise.h, "(nu0*s0/(n*f0*mu2**2*(m2 + 2*m1*f1/f0)**2))**(1/5)")
    assert_equal(linear.pointwise.error, "5/4*(mu2*m2)**(2/5)*(nu0*s0/(f0*n))**(4/5)")
    assert linear.pointwise.rate == sp.Rational(4, 5)


@pytest.mark.parametrize(
    ("kernel", "ratio"), [("uniform", "9/4"), ("epanechnikov", "25/12"), ("gaussian", "27/16")]
)
def test_the_variance_rises_with_every_second_degree(kernel, ratio):
    """Fan and Gijbels's ratios."""
    first, *others = (fit.variance.expr for fit in derive.mse(kernel=kernel, degree=[0, 1, 2, 3]))
    for variance, expected in zip(others, ("1", ratio, ratio), strict=True):
        assert_equal(variance / first, expected)


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({"kernel": "epanechnikov", "deriv": 1}, "15*s0/(7*h**3*f0)"),
        ({"kernel": "uniform", "boundary": "left"}, "4*s0/(h*f0)"),
        ({"kernel": "triangular", "boundary": "right"}, "24*s0/(5*h*f0)"),
        ({"kernel": "epanechnikov", "boundary": "left"}, "56832*s0/(12635*h*f0)"),
    ],
)
def test_variances(options, expected):
    fit = derive.mse(**options, degree=1)[1]
    assert_series(fit.variance, expected)
    assert fit.check.status == "passed"


def test_the_gaussian_boundary_variance():
    term = derive.mse(kernel="gaussian", boundary="left")[1].variance.terms[-1]
    assert float(term / expr("s0/f0")) == pytest.approx(1.785961, abs=5e-7)


def test_higher_orders_against_mpmath():
    fit = derive.mse(m="t", f="Beta(2,3)", variance="e^t", x="1/3", kernel="epa", variance_order=3)[
        1
    ]
    with mpmath.workdps(40):
        h = mpmath.mpf(10) ** -3
        exact = population_fit(
            None, lambda t: 12 * t * (1 - t) ** 2, lambda u: 0.75 * (1 - u**2), [-1, 1],
            mpmath.mpf(1) / 3, h, 1, noise=mpmath.exp,
        )  # fmt: skip
        assert abs(exact - fit.variance.expr.subs("h", sp.Rational(1, 1000)).evalf(40)) < 100 * h**5


@pytest.mark.parametrize("density", ["e^t/(e-1)", "e^t", "7e^t"])
def test_the_pointwise_bandwidth_whatever_the_scale_of_f(density):
    result = derive.mse(**EXAMPLE | {"f": density}, variance=1, n=1000)
    assert float(result[1].pointwise.h) == pytest.approx(0.259310, abs=5e-7)
    assert ("divided by it" in result.render()) == (density != "e^t/(e-1)")


def test_a_mass_with_no_closed_form_stays_exact():
    term = derive.mse(f="exp(-t^4 + t)", x=0, kernel="uniform", variance=1, m="t^2")[
        1
    ].variance.terms[-1]
    assert term.has(sp.Integral)
    assert float(term) == pytest.approx(
        float(mpmath.quad(lambda t: mpmath.exp(t - t**4), [-6, 0, 6]) / 2)
    )


def test_the_global_bandwidth():
    result = derive.mse(m="sin(1/(x/3+0.1))", f="Beta(2,5)", kernel="biweight", variance=1, n=1000)
    assert float(result[1].overall.h) == pytest.approx(0.065887, abs=5e-7)
    assert "does not converge" in result[0].overall.reason
    assert result.check.status == "passed"


@pytest.mark.parametrize(
    ("options", "integrals"),
    [({}, "1/12"), ({"weight": "t"}, "(1/2)/9"), ({"interval": "0,1/2"}, "(1/2)/(3/2)")],
)
def test_weights_and_intervals(options, integrals):
    """For m = t³, m″² = 36t²; `integrals` is ∫w over ∫m″²·w."""
    fit = derive.mse(m="t^3", f="U(0,1)", kernel="epanechnikov", variance=1, **options)[1]
    assert_equal(fit.overall.h, f"(15*{integrals}/n)**(1/5)")


def test_a_generic_kernel_stays_outside_the_integrals():
    fit = derive.mse(m="t^3", f="1/2 + t", support="0,1", variance=1, deriv=1, degree=1)[1]
    named = derive.mse(
        m="t^3", f="1/2 + t", support="0,1", variance=1, deriv=1, degree=1, kernel="uniform"
    )[1]
    moments = {"mu2": sp.Rational(1, 3), "mu4": sp.Rational(1, 5), "nu2": sp.Rational(1, 6), "n": 1}
    assert float(fit.overall.h.subs(moments)) == pytest.approx(float(named.overall.h.subs("n", 1)))


def test_an_unbounded_design_gets_a_stated_central_interval():
    result = derive.mse(m="t^2", f="N(0,1)", kernel="gaussian", variance=1, n=1)
    mass = float(sp.erf(1.96 / sp.sqrt(2)))
    expected = (3.92 / (2 * float(sp.sqrt(sp.pi))) / (4 * mass)) ** 0.2
    assert float(result[1].overall.h) == pytest.approx(expected)
    assert "[-1.96, 1.96]" in result.render()


def test_boundary_bias_is_flagged_only_where_it_dominates():
    options = {"m": "t^2", "f": "U(0,1)", "kernel": "uniform", "variance": 1}
    constant, linear = (
        fit["bandwidth"]["global_neglects"] for fit in derive.mse(**options).to_dict()["fits"]
    )
    assert (constant, linear) == ([{"point": "1", "power": "3", "dominates": True}], [])
    assert "would dominate" not in derive.mse(**options, interval="0.1,0.9").render()


@pytest.mark.parametrize(
    ("options", "kind", "reason"),
    [
        ({"m": 3}, "pointwise", "exactly zero"),
        ({"m": 3}, "global", "zero all over"),
        ({"m": "1{t>=0}", "x": 0}, "pointwise", "does not shrink"),
        ({"variance": 0}, "pointwise", "does not grow"),
        ({"order": 1}, "pointwise", "higher --order"),
        ({"m": "t^2 + abs(t - 1/2)", "f": "U(0,1)"}, "global", "not smooth at 1/2"),
        ({"m": "t^2", "f": "N(a, 1)"}, "global", "--interval"),
        ({"m": "t^2", "f": "N(0, 1)", "weight": 1, "variance": 1}, "global", "does not converge"),
    ],
)
def test_a_bandwidth_that_does_not_exist_is_explained(options, kind, reason):
    result = derive.mse(**options, kernel="epanechnikov", degree=1)
    bandwidth = result.to_dict()["fits"][0]["bandwidth"]
    assert bandwidth[kind] is None
    assert reason in bandwidth[f"{kind}_reason"]
    assert reason in " ".join(result.render().split())


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"f": 1}, "finite mass.*--support"),
        ({"f": "1/t", "support": "0,1", "x": "1/2"}, "finite mass"),
        ({"f": "t - 1/4", "support": "0,1", "x": "1/2"}, "not negative"),
        ({"variance": "t", "x": 0}, "negative"),
        ({"discontinuity": True, "support": "0,1", "x": 0}, "both sides"),
        ({"support": "0,1", "interval": "2,3"}, "overlap"),
    ],
)
def test_refusals(options, cause):
    with pytest.raises(derive.InputError, match=cause):
        derive.mse(**options)


def test_a_sharp_discontinuity():
    """The design of Imbens and Kalyanaraman's simulation from Lee's data."""
    fit = derive.mse(
        m="ifelse(t < 0, 0.48 + 1.27t + 7.18t^2, 0.52 + 0.84t - 3t^2)", f="(1+t)(1-t)^3",
        support="-1,1", x=0, variance="0.1295^2", n=500, kernel="triangular", discontinuity=True,
    )[1]  # fmt: skip
    assert_series(fit.bias, "1018*h**2/1000")
    assert float(fit.pointwise.h) == pytest.approx(0.16553, abs=5e-6)
    assert fit.check.status == "passed"


def test_the_generic_discontinuity():
    fit = derive.mse(kernel="triangular", discontinuity=True)[1]
    assert_equal(
        fit.pointwise.h, "(480*(s0_left + s0_right)/(n*f0*(m2_right - m2_left)**2))**(1/5)"
    )


def test_equal_curvatures_cancel_at_a_cutoff():
    fit = derive.mse(
        m="t^2 + t^3 + 1{t>0}", f="U(-1,1)", x=0, kernel="uniform", discontinuity=True
    )[1]
    assert_series(fit.bias, "-2*h**3/5")


def test_whole_kernel_moments_are_told_from_those_at_a_boundary():
    fit = derive.mse(boundary="left", m="t^2", f="U(0,1)", variance=1)[1]
    assert_equal(fit.overall.h, "(nu0_full/(4*n*mu2_full**2))**(1/5)")
    assert fit.pointwise.h.has(sp.Symbol("mu2"))


@pytest.mark.parametrize(("x", "leaves"), [("0.05", True), ("0.5", False)])
def test_a_best_window_that_leaves_the_support_is_flagged(x, leaves):
    result = derive.mse(m="t^2", f="U(0,1)", x=x, kernel="epa", variance=1, n=1000, degree=1)
    assert ("reaches past an end" in " ".join(result.render().split())) is leaves


def test_a_bandwidth_that_the_boundary_sets_has_its_rate_given():
    fit = derive.mse(m="t", f="U(0,1)", kernel="epanechnikov", variance=1)[0]
    assert "n^(-1/4)" in fit.overall.reason


def test_an_integrand_that_vanishes_on_a_stretch():
    result = derive.mse(m="max(t,0)^5", f="U(-1,1)", x="1/2", kernel="uniform", variance=1)
    assert_equal(result[1].overall.h, "(9/2*2*7/(200*n))**(1/5)")


def test_a_long_bias_still_gives_its_bandwidth():
    result = derive.mse(
        m="exp(sin(a t) + b t^2)/(1 + c t)", f="U(0,1)", kernel="uniform", variance=1, degree=3
    )
    fit, printed = result[3], result.to_dict()["fits"][0]["bandwidth"]["pointwise"]
    assert_equal(
        fit.pointwise.h**9 * 8 * fit.bias.terms[4] ** 2, fit.variance.terms[-1] / expr("n")
    )
    assert_equal(printed, fit.pointwise.h)
