import pytest
import sympy as sp

import derive
from tests.helpers import assert_equal


@pytest.mark.parametrize(("kernel", "constant"), [("triangular", 480**0.2), ("uniform", 2.70192)])
def test_the_boundary_bandwidth_constant(kernel, constant):
    fit = derive.kernel(kernel=kernel, boundary="left")[0][1]
    assert float(fit.bandwidth_constant) == pytest.approx(constant, abs=5e-6)


@pytest.mark.parametrize(
    ("kernel", "moments", "roughness"),
    [
        ("logistic", ["1", "0", "pi**2/3", "0", "7*pi**4/15"], "1/6"),
        ("laplace", ["1", "0", "2", "0", "24"], "1/4"),
        ("silverman", ["1", "0", "0", "0", "-24"], "3*sqrt(2)/16"),
        ("gaussian4", ["1", "0", "0", "0", "-3"], "27/(32*sqrt(pi))"),
        ("e^-u on [0,oo]", ["1", "1", "2", "6", "24"], "1/2"),
        ("1/(1+u^2)", ["1"], "1/(2*pi)"),
    ],
)
def test_moments_and_roughness(kernel, moments, roughness):
    result = derive.kernel(kernel=kernel)
    assert list(result[0].moments) == list(map(sp.sympify, moments))
    assert_equal(result[0].roughness, roughness)
    assert result.check.status == "passed"


@pytest.mark.parametrize("kernel", ["triangular", "cosine", "logistic", "laplace", "parzen"])
def test_unit_variance(kernel):
    assert_equal(derive.kernel(kernel=kernel, unit_variance=True)[0].moments[2], 1)


@pytest.mark.parametrize("options", [{}, {"boundary": "right"}, {"offset": "1/3"}])
@pytest.mark.parametrize("deriv", [0, 1, 2])
def test_an_equivalent_kernel_picks_out_one_power(options, deriv):
    fit = derive.kernel(kernel="biweight", degree=3, deriv=deriv, **options)[0][3]
    assert list(fit.moments[:4]) == [int(j == deriv) for j in range(4)]


def test_conversion_between_kernels():
    """Marron and Nolan's factor from the Gaussian to the Epanechnikov kernel is 2.214."""
    fit = derive.kernel(kernel="gaussian,epanechnikov", h=0.5)[1][1]
    assert float(fit.conversion) == pytest.approx(2.214, abs=5e-4)
    assert float(fit.converted[0]) == pytest.approx(1.107, abs=5e-4)


def test_the_generic_kernel():
    result = derive.kernel(degree=2)
    assert_equal(result[0][2].bias_constant, "(mu4**2 - mu2*mu6)/(mu4 - mu2**2)")
    assert result.check.status == "passed"


def test_all_gives_one_table():
    text = derive.kernel(kernel="all").render("markdown")
    assert all(name in text for name in ("Uniform", "Tricube", "Gaussian"))
