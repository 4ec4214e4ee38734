"""The integrated mean squared error and the one bandwidth that minimises it.

The solver's interior formulas for generic m, f and σ² become integrands when this problem's
derivatives are put into them.
"""

from dataclasses import dataclass, replace
from functools import cache, cached_property
from itertools import combinations_with_replacement

import sympy as sp
from sympy import Expr

from derive.algebra.definite import definite
from derive.algebra.export import arranged
from derive.errors import InputError
from derive.functions.areas import central_interval, negative_point
from derive.functions.balls import as_float, ball
from derive.functions.branches import SWITCHING
from derive.functions.quadrature import QuadratureError
from derive.functions.segments import Segment, UnsolvedError, nonzero_span, segments
from derive.generic import Generic, generic
from derive.problem import LINE, Interval, T, X, symbol
from derive.theory.edges import Edge, Stretch, edges
from derive.theory.mse import MseFit, fit_windows
from derive.theory.optimum import NoOptimum, Optimum, written_out
from derive.theory.setting import Setting
from derive.theory.window import Window

CENTRAL_SHARE = 0.95
# The ends of the interval where f is generic and has no stated support.
GENERIC_INTERVAL = (symbol("x_lo"), symbol("x_hi"))


@dataclass(frozen=True)
class Integrated:
    """`interior` is the same fit for generic functions at an interior point."""

    interior: MseFit
    optimum: Optimum
    # Ends and jumps whose neighbourhoods add a squared bias that is not of smaller order.
    neglected: tuple[Edge, ...]


class NoOptimumError(Exception):
    """Carries the reason up to where it becomes a NoOptimum."""


class Integration:
    """The range and the weight, shared by all degrees."""

    def __init__(self, window: Window) -> None:
        self.setting, self.field = window.setting, window.field
        self.problem = problem = self.setting.problem
        # Whether the range is the centre of an unbounded design.
        self.central = False
        self.formulas: dict[str, Expr | None] = {
            "m": problem.regression,
            "f": problem.density,
            "s": problem.variance,
        }
        self.formulas["w"] = problem.density if problem.weight is None else problem.weight
        self.weight = generic("f", 0) if problem.weight is None else problem.weight
        self.of = cache(self._of)
        self._derivative = cache(self._differentiate)

    def _of(self, degree: int) -> Integrated | NoOptimum:
        try:
            return self._integrated(degree)
        except NoOptimumError as error:
            return NoOptimum(str(error))

    @cached_property
    def interval(self) -> Interval:
        problem, witness = self.problem, self.field.witness
        lower, upper = problem.support
        limits = problem.interval
        if limits is None and problem.weight is not None:
            limits = nonzero_span(self._segments(problem.weight, problem.support))
            if limits is None:
                raise InputError(
                    "The weight must be positive somewhere on the support, but it is "
                    f"{problem.weight}."
                )
        if limits is not None:
            lower = lower if witness.compare(lower, limits[0], True) >= 0 else limits[0]
            upper = upper if witness.compare(upper, limits[1], True) <= 0 else limits[1]
            if witness.compare(lower, upper) >= 0:
                raise InputError(
                    f"--interval must overlap the support [{problem.support[0]}, "
                    f"{problem.support[1]}], but it is [{limits[0]}, {limits[1]}]. Move it."
                )
            return lower, upper
        if not (lower.is_infinite or upper.is_infinite):
            return lower, upper
        return self._unbounded_interval()

    def _unbounded_interval(self) -> Interval:
        problem, witness = self.problem, self.field.witness
        if problem.density is None:
            return GENERIC_INTERVAL
        if sp.Tuple(problem.density, *problem.support).free_symbols - {T}:
            raise NoOptimumError(
                "the design is unbounded, and its central interval depends on its parameters; give "
                "--interval, or bind them with --let"
            )
        self.central = True
        try:
            return central_interval(problem.density, T, problem.support, CENTRAL_SHARE, witness)
        except QuadratureError:
            raise NoOptimumError(
                "the centre of the design could not be found; give --interval"
            ) from None

    def _segments(self, formula: Expr, interval: Interval) -> list[Segment]:
        try:
            return segments(formula, T, interval, self.field.witness)
        except UnsolvedError:
            raise NoOptimumError(
                f"the points where {formula} changes branch could not be listed"
            ) from None

    @cached_property
    def stretches(self) -> list[Stretch]:
        found = [Stretch(*self.interval, {})]
        for name, formula in self.formulas.items():
            if formula is None or (
                self.interval == GENERIC_INTERVAL and not formula.has(*SWITCHING)
            ):
                found = [Stretch(a, b, known | {name: formula}) for a, b, known in found]
            elif self.interval == GENERIC_INTERVAL:
                raise NoOptimumError(
                    f"{formula} changes branch, so the range matters; give --interval"
                )
            else:
                found = [
                    Stretch(a, b, known | {name: branch})
                    for *ends, known in found
                    for a, b, branch in self._segments(formula, (ends[0], ends[1]))
                ]
        return [stretch for stretch in found if stretch.formulas["w"] != 0]

    def _integrated(self, degree: int) -> Integrated:
        problem = self.problem
        if any(formula is not None and formula.has(X) for formula in self.formulas.values()):
            raise NoOptimumError(
                "the formulas depend on the point x, so there is no one curve to integrate over"
            )
        if (
            problem.weight is not None
            and (
                at := negative_point(problem.weight, T, self.interval, self.field.witness, sp.S.One)
            )
            is not None
        ):
            raise InputError(
                f"The weight must not be negative, but {problem.weight} is at t = {at:.4g}. "
                "Change it."
            )
        stretches = self.stretches
        interior = self._interior(degree)
        point = interior.pointwise
        assert isinstance(point, Optimum) and interior.bias.leading
        rough = (
            list(edges(self.setting, stretches, self._reproduced_degree(degree), point.bias_power))
            if self.interval != GENERIC_INTERVAL
            else []
        )
        kinks = [edge for edge in rough if edge.kind == "kink"]
        squared_bias = (
            sp.S.Zero
            if kinks
            else self._square_integral(arranged(interior.bias.leading.coefficient))
        )
        if squared_bias == 0:
            raise NoOptimumError(
                _without_interior(kinks or rough, point, interior.window.target_family)
            )
        constant, varying = _split(written_out(point.variance))
        variance = constant * self._integral(varying, "the variance")
        if variance == 0:
            raise NoOptimumError(
                "the variance is zero all over the range, so the error is least as h tends to 0"
            )
        return Integrated(
            interior, replace(point, squared_bias=squared_bias, variance=variance), tuple(rough)
        )

    def _interior(self, degree: int) -> MseFit:
        general = replace(
            self.problem, regression=None, density=None, variance=None, support=LINE, boundary=None,
            offset=sp.S.Zero, target=None, order=None, variance_order=None, degrees=(degree,),
        )  # fmt: skip
        try:
            return self._interior_fit(self.setting.interior(general))
        except InputError:
            raise NoOptimumError(
                "this degree cannot be fitted at interior points with this kernel"
            ) from None

    def _interior_fit(self, setting: Setting) -> MseFit:
        return fit_windows((Window(setting, with_noise=True),)).fits[0]

    def _reproduced_degree(self, degree: int) -> int:
        """The degree of the polynomials that are still fitted exactly at an edge."""
        return degree

    def _square_integral(self, bias: Expr) -> Expr:
        constant, varying = _split(bias)
        parts = [(sp.S.One, varying)]
        if None not in (self.problem.regression, self.problem.density) and _kernel_symbols(varying):
            parts = [_split(term) for term in sp.Add.make_args(varying)]
        return constant**2 * sp.Add(
            *(
                (1 if first is second else 2)
                * first[0]
                * second[0]
                * self._integral(first[1] * second[1], "the squared bias")
                for first, second in combinations_with_replacement(parts, 2)
            )
        )

    def _differentiate(self, formula: Expr, order: int) -> Expr:
        return self._derivative(formula, order - 1).diff(T) if order else formula

    def at(self, general: Expr, stretch: Stretch) -> Expr:
        """A general formula as a function of t, with whatever is concrete put in."""
        return general.xreplace(
            {
                s: self._derivative(formula, int(s.order))
                for s in general.atoms(Generic)
                if (formula := stretch.formulas.get(s.family)) is not None
            }
        )

    def _integral(self, general: Expr, what: str) -> Expr:
        """∫ general·weight. Where it holds a generic function it stays an integral, in x."""
        total = sp.S.Zero
        for stretch in self.stretches:
            if stretch.formulas["f"] == 0:
                raise NoOptimumError(
                    "the weight is positive where f is zero, and no fit exists there; narrow "
                    "--interval"
                )
            weight = self.weight if self.problem.weight is None else stretch.formulas["w"]
            total += self._over(
                self.at(general * weight, stretch), (stretch.lower, stretch.upper), what
            )
        return total

    def _over(self, integrand: Expr, interval: Interval, what: str) -> Expr:
        if integrand == 0:
            return integrand
        if integrand.has(Generic) or interval == GENERIC_INTERVAL:
            constant, varying = _split(integrand, T)
            if varying == 1:
                return constant * (interval[1] - interval[0])
            return constant * sp.Integral(varying.xreplace({T: X}), (X, *interval))
        try:
            closed, value = definite(self.field, integrand, T, interval)
        except QuadratureError:
            raise NoOptimumError(
                f"the integral of {what} over [{interval[0]}, {interval[1]}] does not converge; "
                "give an --interval inside the support, or a --weight that dies away faster"
            ) from None
        if closed is not None:
            return arranged(closed)
        if value.contains(0):
            return sp.S.Zero
        constant, varying = integrand.as_independent(T, as_Add=False)
        if sp.Tuple(varying, *interval).free_symbols - {T}:
            return constant * sp.Integral(varying.xreplace({T: X}), (X, *interval))
        constant = sp.Mul(*(factor for factor in sp.Mul.make_args(constant) if factor.free_symbols))
        return constant * as_float(value / ball(constant, self.field.witness.values))


def _without_interior(rough: list[Edge], point: Optimum, name: str) -> str:
    """Why the integral of the interior bias does not set the bandwidth."""
    zero = "the leading interior bias is zero all over the range"
    if not rough:
        return f"{zero}, so there is nothing of that order to balance the variance against"
    edge = min(rough, key=lambda edge: edge.power)
    kink = edge.kind == "kink"
    cause = f"{name} is not smooth at {edge.point}" if kink else zero
    if kink and edge.power == 2 * point.bias_power:
        effect = "the integral of the squared bias diverges there"
    else:
        rate = 1 / sp.Rational(edge.power + point.variance_power)
        effect = (
            f"the bias next to {edge.point} outweighs the rest, and makes the best bandwidth "
            f"shrink like n^(-{rate})"
        )
    return f"{cause}, so {effect}" + "; give an --interval that leaves it out" * kink


def overall_optimum(integration: Integration | None, fit: MseFit) -> Integrated | NoOptimum:
    if integration is None:
        return NoOptimum("only the error at one point is asked for")
    return integration.of(fit.degree)


def _kernel_symbols(expr: Expr) -> set[Generic]:
    return {s for s in expr.atoms(Generic) if not s.varies}


def _split(expr: Expr, *variables: Expr) -> tuple[Expr, Expr]:
    """The factor that is the same at every point, and the rest."""
    functions = expr.atoms(Generic) - _kernel_symbols(expr)
    return expr.as_independent(*functions, *variables, as_Add=False)
