"""The fits to given samples, against statsmodels and NumPy."""

from math import factorial

import numpy as np
import pytest
from statsmodels.nonparametric.kernel_regression import KernelReg

from derive.numeric.samples import Basis, Sums

RANDOM = np.random.default_rng(3)
DESIGN = RANDOM.beta(2, 5, (4, 150))
MEAN, VARIANCE = np.sin(6 * DESIGN), 0.1 + DESIGN
NOISE = np.sqrt(VARIANCE) * RANDOM.standard_normal(DESIGN.shape)
H = 0.15


def summed(x, degree):
    """With the Gaussian kernel, in two blocks."""
    u = (DESIGN - x) / H
    kernel = np.exp(-(u**2) / 2)
    sums = Sums(Basis(degree, u[0], kernel[0]), len(u))
    for block in (slice(60), slice(60, None)):
        sums.add(*(values[:, block] for values in (u, kernel, MEAN, NOISE, VARIANCE)))
    return sums, u, kernel


@pytest.mark.filterwarnings("ignore::FutureWarning")
@pytest.mark.parametrize("x", [0.0, 0.3])
def test_against_kernel_reg(x):
    sums, _, _ = summed(x, 1)
    for k, (design, response) in enumerate(zip(DESIGN, MEAN + NOISE, strict=True)):
        constant, _ = KernelReg(response, design, "c", reg_type="lc", bw=[H]).fit([x])
        linear, slope = KernelReg(response, design, "c", reg_type="ll", bw=[H]).fit([x])
        assert sums.fits(0, 0).estimate[k] == pytest.approx(constant[0], rel=1e-9)
        assert sums.fits(1, 0).estimate[k] == pytest.approx(linear[0], rel=1e-9)
        assert sums.fits(1, 1).estimate[k] / H == pytest.approx(slope[0, 0], rel=1e-9)


@pytest.mark.parametrize(("degree", "deriv"), [(2, 0), (3, 2), (5, 3)])
def test_against_weighted_least_squares(degree, deriv):
    sums, u, kernel = summed(0.2, 5)
    fits = sums.fits(degree, deriv)
    for k, root in enumerate(np.sqrt(kernel)):
        powers = np.vander(u[k], degree + 1, increasing=True)
        weights = factorial(deriv) * np.linalg.pinv(powers * root[:, None])[deriv] * root
        assert fits.estimate[k] == pytest.approx(weights @ (MEAN + NOISE)[k], rel=1e-8)
        assert fits.mean[k] == pytest.approx(weights @ MEAN[k], rel=1e-8)
        assert fits.variance[k] == pytest.approx(weights**2 @ VARIANCE[k], rel=1e-8)
        assert fits.amplification[k] == pytest.approx(weights @ weights, rel=1e-8)


def test_a_line_needs_two_distinct_points():
    u = np.array([[0.1, 0.5]] * 3 + [[0.3, 0.3]])
    kernel = np.array([[0.0, 0], [1, 0], [1, 1], [1, 1]])
    sums = Sums(Basis(1, u[0], np.ones(2)), 4)
    sums.add(u, kernel, 1 + u, 0 * u, u)
    assert sums.fits(0, 0).estimate == pytest.approx([np.nan, 1.1, 1.3, 1.3], nan_ok=True)
    assert sums.fits(1, 0).estimate == pytest.approx([np.nan, np.nan, 1, np.nan], nan_ok=True)
