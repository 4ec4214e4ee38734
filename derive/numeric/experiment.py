"""Seeded samples from a concrete problem at one bandwidth, and the fits to them.

Of n observations, a binomial number fall in the kernel's window. Only those are drawn.
"""

from collections.abc import Callable, Iterator

import numpy as np
import sympy as sp
from sympy import Expr

from derive.errors import InputError
from derive.functions.quadrature import QuadratureError
from derive.numeric.arrays import Vectorised
from derive.numeric.curves import Scene, number, tabulated
from derive.numeric.samples import Basis, Sums
from derive.numeric.sampling import Sampler
from derive.numeric.standins import S
from derive.problem import Interval, U

# About this many observations are held at once.
BLOCK = 2**15
# At most this many are of one sample. BLAS would start threads for more, which costs time.
ROW = 2**11
# An endless kernel is followed until it has fallen to this share of its peak.
NEGLIGIBLE = 1e-18
DISTANCES = np.geomspace(1e-6, 1e12, 300)
PROBES = (np.arange(48) + 0.4321) / 48


class Experiment:
    """Estimates are of h^ν times the derivative of m − m(x), as in `Fits`."""

    def __init__(self, scene: Scene, h: Expr) -> None:
        population = scene.population
        self.scene, self.h, self.width = scene, h, number(h)
        self.size = int(population.problem.sample_size)
        self.rise = population.regression - scene.level(h)
        try:
            self._sampler = Sampler(population.density, S, self._window())
        except QuadratureError:
            raise InputError(
                f"The design must be smooth enough to draw from, but at h = {h} the density "
                "oscillates too fast or has too little mass in the window. Change --f, --x or --h."
            ) from None
        self.share = min(self._sampler.mass, 1.0)
        edges = self._sampler.edges
        s = (edges[:-1] + edges[1:]) / 2
        u = s / self.width - scene.shift
        typical = self._sampler.quantiles(PROBES) / self.width - scene.shift
        self._kernel = Vectorised(population.kernel.formula, U, typical)
        weights = np.abs(np.nan_to_num(self._kernel(u))) * np.diff(self._sampler.levels)
        self._basis = Basis(max(population.problem.degrees), u, weights)
        probes = np.interp(PROBES, np.cumsum(weights) / weights.sum(), s)
        self._rise, self._variance = (
            Vectorised(g, S, probes) for g in (self.rise, population.noise)
        )

    def rounding(self, degree: int) -> float:
        """A generous bound on the rounding error of an estimate."""
        functional = self._basis.derivative(self.scene.population.problem.deriv)[: degree + 1]
        return 100 * self._rise.error * float(np.abs(functional).sum())

    def _window(self) -> Interval:
        population = self.scene.population
        ends = (
            (u if u.is_finite else self._fading(int(sp.sign(u)))) + self.scene.exact_shift
            for u in population.kernel.support
        )
        lower, upper = (end * self.h for end in ends)
        start, stop = population.reach
        return max(lower, start, key=number), min(upper, stop, key=number)

    def _fading(self, side: int) -> Expr:
        """The u beyond which neither high powers of u nor a growing m make up for the kernel."""
        scene, u = self.scene, side * DISTANCES
        weight = np.abs(scene.kernel(u)) * np.maximum(DISTANCES, 1) ** (
            2 * max(scene.population.problem.degrees)
        )
        rise = np.abs(tabulated(self.rise, S, (u + scene.shift) * self.width))
        with np.errstate(all="ignore"):
            parts = np.nan_to_num([weight, weight * rise], posinf=0.0)
        seen = (parts > NEGLIGIBLE * parts.max(axis=1, keepdims=True)).any(axis=0)
        return side * sp.Rational(f"{1.2 * DISTANCES[seen].max(initial=DISTANCES[0]):.3g}")

    def batches(
        self, replications: int, seed: int, progress: Callable[[float], None]
    ) -> Iterator[Sums]:
        """`progress` is told the share of the work that is done."""
        random = np.random.default_rng(seed)
        at_once = int(BLOCK / min(self.size * self.share + 8, ROW))
        for done in range(0, replications, at_once):
            counts = random.binomial(self.size, self.share, min(at_once, replications - done))
            sums, longest = Sums(self._basis, len(counts)), int(counts.max())
            for start in range(0, longest, ROW):
                progress((done + len(counts) * start / longest) / replications)
                places = np.arange(start, min(start + ROW, longest))
                self._observe(sums, places < counts[:, None], random)
            yield sums

    def _observe(self, sums: Sums, present: np.ndarray, random: np.random.Generator) -> None:
        s = self._sampler.quantiles(random.random(present.shape))
        u = s / self.width - self.scene.shift
        kernel, rise, variance = self._kernel(u), self._rise(s), self._variance(s)
        faulty = ~np.isfinite(kernel + rise + variance) | (variance < 0)
        if faulty.any():
            raise InputError(
                "m, K and the variance must be finite and real in the window, and the variance not "
                f"negative, but one fails at t = {self.scene.point + s[faulty][0]:.4g}. Give a "
                "--support, or a smaller --h."
            )
        noise = np.sqrt(variance) * random.standard_normal(present.shape)
        sums.add(u, kernel * present, rise, noise, variance)
