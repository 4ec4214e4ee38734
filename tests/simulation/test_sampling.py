"""The sampler against SciPy's distributions."""

import numpy as np
import pytest
import sympy as sp
from scipy import stats

from derive.numeric.sampling import Sampler
from derive.problem import T
from derive.reading.problems import read_problem


def mixture(t):
    return (stats.norm(0, 0.001).cdf(t) + stats.norm(1, 2).cdf(t)) / 2


def gapped(t):
    return np.clip(t, 0, 0.25) + 3 * np.clip(t - 0.75, 0, 0.25)


CASES = [
    ("Beta(2,5)", "0", "1", stats.beta(2, 5).cdf),
    ("Beta(1/2,1/2)", "0", "1", stats.beta(0.5, 0.5).cdf),
    ("Beta(1/10,3)", "0", "1/2", stats.beta(0.1, 3).cdf),
    ("Normal(0,1)", "-10000", "10000", stats.norm.cdf),
    ("Normal(0,1)", "-9", "-8", stats.norm.cdf),
    ("Cauchy(0,1)", "-1000000", "50", stats.cauchy.cdf),
    ("Exponential(rate=2)", "0", "3", stats.expon(scale=0.5).cdf),
    ("Lognormal(0,1)", "0", "4", stats.lognorm(1).cdf),
    ("Gamma(shape=200,rate=1)", "150", "260", stats.gamma(200).cdf),
    ("0.5 Normal(0,sd=0.001) + 0.5 Normal(1,sd=2)", "-3", "2", mixture),
    ("(t<0.25) + 3(t>0.75)", "0", "1", gapped),
]


def sampler(design, lower, upper):
    density = read_problem({"f": design, "command": "simulate"}).density
    return Sampler(density, T, (sp.Rational(lower), sp.Rational(upper)))


@pytest.mark.parametrize(("design", "lower", "upper", "cdf"), CASES, ids=[c[0] for c in CASES])
def test_mass_and_quantiles(design, lower, upper, cdf):
    found = sampler(design, lower, upper)
    start, stop = (cdf(float(sp.Rational(end))) for end in (lower, upper))
    assert found.mass == pytest.approx(stop - start, rel=1e-9, abs=0)
    levels = np.random.default_rng(0).uniform(0.001, 1, 20_000)
    reached = (cdf(found.quantiles(levels)) - start) / (stop - start)
    assert np.abs(reached - levels).max() < 1e-7


def test_mass_that_crowds_an_end_beyond_floating_point_is_kept():
    levels = (np.arange(200_000) + 0.5) / 200_000
    points = sampler("Beta(1,1/10)", "0", "1").quantiles(levels)
    assert points.max() < 1
    assert points.mean() == pytest.approx(stats.beta(1, 0.1).mean(), rel=1e-6)
