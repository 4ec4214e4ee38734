"""The mean and the variance of a kernel density estimate, by quadrature."""

from dataclasses import replace

import sympy as sp
from flint import arb, ctx
from sympy import Expr

from derive.functions.balls import Values, ball
from derive.functions.segments import segments
from derive.functions.witness import Witness
from derive.numeric import standins
from derive.numeric.population import Population
from derive.problem import Problem, U


class DensityPopulation(Population):
    """The sums of a local constant fit to f in a flat design, with K's derivative as kernel."""

    def __init__(
        self,
        problem: Problem,
        parameters: Values,
        grid: int = 1,
        with_noise: bool = False,
        side: str = "",
        heavy_tails: bool = False,
    ) -> None:
        kernel = problem.kernel or standins.kernel(problem.deriv)
        super().__init__(
            replace(problem, degrees=(0,)),
            parameters,
            grid,
            with_noise,
            side,
            heavy_tails and problem.density is None,
        )
        self.values.kernel = kernel
        self.regression = self.noise = self.density
        self.density = sp.S.One
        if problem.deriv:
            parts = segments(kernel.formula, U, kernel.support, Witness(parameters))
            cases = [
                ((-1) ** problem.deriv * formula.diff(U, problem.deriv), sp.Lt(U, end))
                for _, end, formula in parts
            ]
            kernel = replace(kernel, formula=sp.Piecewise(*cases[:-1], (cases[-1][0], True)))
        self.kernel = kernel

    def _mean(self, h: Expr, bits: int, nearby: bool) -> tuple[arb, arb, int]:
        """The mean, the target, and the precision that they hold."""
        sums, deriv = self.sums(h, bits, nearby), self.problem.deriv
        with ctx.workprec(sums.precision):
            mean = (sums.t[0] + sums.level * sums.s[0]) / ball(h**deriv, self.values)
        return mean, sums.target if deriv else sums.level, sums.precision

    def bias(self, degree: int, h: Expr, bits: int, nearby: bool = True) -> arb:
        mean, target, precision = self._mean(h, bits, nearby)
        with ctx.workprec(precision):
            return mean - target

    def variance(self, degree: int, h: Expr, bits: int, nearby: bool = True) -> arb:
        mean, _, precision = self._mean(h, bits, nearby)
        with ctx.workprec(precision):
            scale = ball(h ** (1 + 2 * self.problem.deriv), self.values)
            return self.sums(h, bits, nearby).s_star[0] / scale - mean * mean
