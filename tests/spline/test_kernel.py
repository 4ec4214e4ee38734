import numpy as np
import pytest
import sympy as sp
from scipy.integrate import quad

from derive.problem import U
from derive.theory.spline.kernel import equivalent_kernel


def test_the_linear_spline_has_the_laplace_kernel():
    kernel = equivalent_kernel(1)
    assert kernel.formula == sp.exp(-abs(U)) / 2
    assert (kernel.moments, kernel.roughness) == ((1, 0, 2), sp.Rational(1, 4))


def test_the_cubic_spline_has_silvermans_kernel():
    kernel, scaled = equivalent_kernel(2), abs(U) / sp.sqrt(2)
    assert kernel.formula == sp.exp(-scaled) * sp.sin(scaled + sp.pi / 4) / 2
    assert (kernel.moments, kernel.roughness) == ((1, 0, 0, 0, -24), 3 * sp.sqrt(2) / 16)


@pytest.mark.parametrize("penalty", [1, 2, 3, 4])
def test_the_kernel_has_the_fourier_transform_of_its_equation(penalty):
    kernel = equivalent_kernel(penalty)
    formula = sp.lambdify(U, kernel.formula)
    for s in (0, 0.6, 1.3):
        transform = 2 * quad(formula, 0, 90, weight="cos", wvar=s, limit=200)[0]
        assert transform == pytest.approx(1 / (1 + s ** (2 * penalty)), rel=1e-8)
    assert kernel.order == 2 * penalty
    assert kernel.moments[-1] == (-1) ** (penalty + 1) * sp.factorial(2 * penalty)


@pytest.mark.parametrize(("penalty", "deriv"), [(1, 0), (2, 1), (2, 2), (3, 0), (3, 3), (4, 1)])
def test_the_roughness_agrees_with_parseval(penalty, deriv):
    power = quad(lambda s: s ** (2 * deriv) / (1 + s ** (2 * penalty)) ** 2, 0, np.inf)[0]
    assert float(equivalent_kernel(penalty, deriv).roughness) == pytest.approx(power / np.pi)
