"""Definite integrals of formulas at the test values, and quantiles of a density."""

from collections.abc import Iterator
from itertools import chain, pairwise
from math import floor, log10

import sympy as sp
from flint import arb, ctx
from sympy import Expr, Symbol

from derive.functions.balls import ball, function
from derive.functions.quadrature import integrate, with_spare_digits
from derive.functions.segments import landmarks
from derive.functions.witness import Witness
from derive.problem import Interval

SAMPLES = 32
BITS = 80
QUANTILE_BITS = 24
QUANTILE_DIGITS = 3


def area(
    expr: Expr, variable: Symbol, interval: Interval, witness: Witness, bits: int = BITS
) -> arb:
    """Raises QuadratureError if the integral diverges or does not settle."""
    points = [interval[0], *landmarks(expr, variable, interval, witness), interval[1]]

    def attempt() -> arb:
        integrand = function(expr, [variable], witness.values)
        ends = [ball(point, witness.values) for point in points]
        return integrate(lambda at: [integrand(at)], ends, bits)[0]

    return with_spare_digits(attempt, 2 * bits)


@ctx.workprec(4 * QUANTILE_BITS)
def central_interval(
    density: Expr, variable: Symbol, support: Interval, share: float, witness: Witness
) -> Interval:
    """The interval that leaves (1 − share)/2 of a density of mass 1 on each side, rounded."""
    f = function(density, [variable], witness.values)
    marks = [ball(p, witness.values) for p in landmarks(density, variable, support, witness)]
    lower, upper = (ball(end, witness.values) for end in support)

    def mass(a: arb, b: arb) -> arb:
        points = [a, *(mark for mark in marks if a < mark < b), b]
        return integrate(lambda at: [f(at)], points, QUANTILE_BITS)[0]

    def quantile(level: float) -> float:
        start = next(point for point in (*marks, lower, upper, arb(0)) if point.is_finite())
        below, step = mass(lower, start) if start > lower else arb(0), arb(1)
        direction = 1 if below < level else -1
        growing = True
        # Gallop towards the level, then halve the step once it has been overshot.
        while step > (abs(start) + 1e-30) * 1e-6:
            ahead = (start + direction * step).mid()
            there = None
            if lower < ahead < upper:
                there = below + direction * mass(start.min(ahead), start.max(ahead))
            if there is not None and (there < level) == (direction == 1):
                start, below = ahead, there
            else:
                growing = False
            step = step * 2 if growing else step / 2
        return float(start)

    ends = [quantile((1 - share) / 2), quantile((1 + share) / 2)]
    places = QUANTILE_DIGITS - 1 - floor(log10((ends[1] - ends[0]) / 2))
    # Rounding must not push an end onto that of the support.
    first, second = (
        sp.Rational(
            f"{round(end, places):.15g}" if lower < round(end, places) < upper else f"{end:.6g}"
        )
        for end in ends
    )
    return first, second


@ctx.workprec(BITS)
def negative_point(
    expr: Expr, variable: Symbol, interval: Interval, witness: Witness, where: Expr
) -> float | None:
    """A sampled point at which `expr` is negative or not real, though `where` is not zero."""
    f, relevant = (function(g, [variable], witness.values) for g in (expr, where))
    for point in _samples(_split_points(expr, variable, interval, witness)):
        value = f(point)
        if (value < 0 or value.is_nan()) and not relevant(point).is_zero():
            return float(point)
    return None


@ctx.workprec(4 * BITS)
def singular_point(
    expr: Expr, variable: Symbol, interval: Interval, witness: Witness
) -> float | None:
    """A point at which `expr` is seen to have no real value, or a pole that is not integrable."""
    f, step = function(expr, [variable], witness.values), arb(2) ** -BITS
    points = _split_points(expr, variable, interval, witness)
    beside = (point + side * step for point in points for side in (-1, 1))
    poles = (p for p in beside if points[0] < p < points[-1] and abs(f(p)) * step > 2**-10)
    undefined = (point for point in _samples(points) if f(point).is_nan())
    return next(map(float, chain(poles, undefined)), None)


def _split_points(expr: Expr, variable: Symbol, interval: Interval, witness: Witness) -> list[arb]:
    points = [interval[0], *landmarks(expr, variable, interval, witness), interval[1]]
    return [ball(point, witness.values) for point in points]


def _samples(points: list[arb]) -> Iterator[arb]:
    for a, b in pairwise(points):
        for share in ((k + 0.4321) / SAMPLES for k in range(SAMPLES)):
            # Spread over an interval, a half-line from its end, or the line.
            odds = (share / (1 - share)) ** 1.5
            if a.is_finite():
                yield a + (share * (b - a) if b.is_finite() else odds)
            else:
                yield b - odds if b.is_finite() else arb(odds - 1 / odds)
