"""Cutting a formula into the intervals on which it has one smooth branch."""

from functools import cmp_to_key
from itertools import pairwise
from typing import NamedTuple

import sympy as sp
from sympy import Expr, Symbol

from derive.functions.branches import SWITCHING, active_branch
from derive.functions.witness import NotRealError, Witness
from derive.problem import Interval

MOST_STEPS = 120


class Segment(NamedTuple):
    lower: Expr
    upper: Expr
    formula: Expr


class UnsolvedError(Exception):
    """The points at which a formula changes branch could not be listed."""


def segments(expr: Expr, variable: Symbol, interval: Interval, witness: Witness) -> list[Segment]:
    """The smooth branches of `expr` from left to right."""
    found: list[Segment] = []
    pending = [Segment(*interval, expr)]
    for _ in range(MOST_STEPS):
        if not pending:
            return found
        lower, upper, formula = pending.pop()
        try:
            smooth = _OnInterval(variable, lower, upper, witness).smooth(formula)
        except _CutError as cut:
            ends = pairwise([lower, *cut.points, upper])
            pending += reversed([Segment(a, b, formula) for a, b in ends])
            continue
        if found and found[-1].formula == smooth:
            lower = found.pop().lower
        found.append(Segment(lower, upper, smooth))
    raise UnsolvedError


def nonzero_span(parts: list[Segment]) -> Interval | None:
    """The smallest interval outside which the segments are zero or undefined."""
    kept = [part for part in parts if part.formula not in (0, sp.nan)]
    return (kept[0].lower, kept[-1].upper) if kept else None


def restricted(expr: Expr, variable: Symbol, interval: Interval, witness: Witness) -> Expr:
    """`expr` without the switches, such as indicators, that never switch on the interval."""
    if not expr.has(*SWITCHING):
        return expr
    parts = segments(expr, variable, interval, witness)
    if len(parts) == 1:
        return parts[0].formula
    if expr.is_Mul:
        return sp.Mul(*(restricted(factor, variable, interval, witness) for factor in expr.args))
    if isinstance(expr, sp.Piecewise) and len(expr.args) == 2 and expr.args[1].expr == 0:
        first, test = expr.args[0]
        indicator = sp.Piecewise((1, test), (0, True))
        if len(segments(indicator, variable, interval, witness)) == 1:
            return restricted(first, variable, interval, witness)
    return expr


def inner_point(lower: Expr, upper: Expr) -> Expr:
    """A point inside the interval, away from where a special case is likely."""
    share = sp.Rational(431, 997)
    if lower == -sp.oo:
        return share if upper == sp.oo else upper - share
    return lower + share * (1 if upper == sp.oo else upper - lower)


def landmarks(
    expr: Expr, variable: Symbol, interval: Interval, witness: Witness, peaks: bool = True
) -> list[Expr]:
    """Where quadrature should split: changes of branch, singular points and narrow peaks.

    A point that cannot be found is left to the adaptive rule.
    """
    scratch = Witness(witness.values)
    expr = expr.xreplace({s: value for s, value in witness.values.items() if s != variable})
    interval = (interval[0].xreplace(witness.values), interval[1].xreplace(witness.values))
    try:
        parts = segments(expr, variable, interval, scratch)
    except (UnsolvedError, NotRealError):
        parts = [Segment(*interval, expr)]
    points = [part.lower for part in parts[1:]]
    for lower, upper, formula in parts:
        found = []
        for node in formula.atoms(sp.Pow, sp.log):
            smooth = node.is_Pow and node.exp.is_Integer and node.exp > 0
            if not smooth and node.args[0].is_polynomial(variable):
                found += _polynomial_roots(node.args[0], variable) or []
        for node in formula.atoms(sp.exp) if peaks else ():
            found += _peak(node.args[0], variable)
        points += _inside(found, lower, upper, scratch)
    return _inside(points, *interval, scratch)


def polynomial_coefficients(expr: Expr, variable: Symbol) -> list[Expr] | None:
    """Coefficients from the constant term up, or None if `expr` is no polynomial."""
    found: dict[int, Expr] = {}
    for term in sp.Add.make_args(sp.expand(expr, power_exp=False, log=False)):
        coefficient, rest = term.as_independent(variable, as_Add=False)
        base, power = (variable, sp.S.Zero) if rest == 1 or term == 0 else rest.as_base_exp()
        if base != variable or not power.is_Integer or power < 0:
            return None
        found[int(power)] = found.get(int(power), 0) + coefficient
    return [found.get(power, sp.S.Zero) for power in range(max(found) + 1)]


def _peak(exponent: Expr, variable: Symbol) -> list[Expr]:
    """Points that fence in the bell exp(exponent), if it is one."""
    coefficients = polynomial_coefficients(exponent, variable)
    if not coefficients or len(coefficients) != 3 or not coefficients[2].is_negative:
        return []
    centre = -coefficients[1] / (2 * coefficients[2])
    width = sp.Rational(f"{float(-2 * coefficients[2]) ** -0.5:.2g}")
    return [centre + steps * width for steps in (-30, -12, -4, 0, 4, 12, 30)]


def _polynomial_roots(expr: Expr, variable: Symbol) -> list[Expr] | None:
    coefficients = polynomial_coefficients(expr, variable)
    if coefficients is None or len(coefficients) > 20:
        return None
    if len(coefficients) <= 2:
        return [-coefficients[0] / slope for slope in coefficients[1:]]
    roots = sp.roots(coefficients[::-1], cubics=False, quartics=False)
    return list(roots) if sum(roots.values()) == len(coefficients) - 1 else None


def _inside(points: list[Expr], lower: Expr, upper: Expr, witness: Witness) -> list[Expr]:
    """The distinct real points strictly between the ends, in order."""
    kept: list[Expr] = []
    for point in points:
        try:
            witness.peek(point)
            if witness.compare(point, lower) > 0 > witness.compare(point, upper) and all(
                witness.compare(point, other) for other in kept
            ):
                kept.append(point)
        except NotRealError:
            continue
    return sorted(kept, key=cmp_to_key(witness.compare))


class _CutError(Exception):
    """The interval must first be cut at these points."""

    def __init__(self, points: list[Expr]) -> None:
        self.points = points


class _OnInterval:
    def __init__(self, variable: Symbol, lower: Expr, upper: Expr, witness: Witness) -> None:
        self.variable, self.lower, self.upper, self.witness = variable, lower, upper, witness
        self.inner = {variable: inner_point(lower, upper)}

    def smooth(self, expr: Expr) -> Expr:
        if not expr.has(*SWITCHING):
            return expr
        if isinstance(expr, SWITCHING):
            return self.smooth(active_branch(expr, self._sign, self._size))
        return expr.func(*map(self.smooth, expr.args))

    def _size(self, expr: Expr) -> float:
        if expr.has(self.variable) and (self.lower.is_infinite or self.upper.is_infinite):
            # A staircase over an endless interval may have no last step.
            raise UnsolvedError
        return self.witness.size(expr.xreplace(self.inner))

    def _sign(self, expr: Expr) -> int:
        expr = self.smooth(expr)
        if not expr.has(self.variable):
            return self.witness.sign(expr)
        roots = [root for part in expr.as_numer_denom() for root in self._roots(part)]
        if cuts := _inside(roots, self.lower, self.upper, self.witness):
            raise _CutError(cuts)
        inner = expr.xreplace(self.inner)
        # With no root inside, the sign can change only with the leading coefficient.
        if coefficients := polynomial_coefficients(expr, self.variable):
            self.witness.sign(coefficients[-1])
            return self.witness.peek(inner)
        return self.witness.sign(inner)

    def _roots(self, expr: Expr) -> list[Expr]:
        roots = _polynomial_roots(expr, self.variable)
        if roots is not None:
            return roots
        if expr.free_symbols != {self.variable} or sp.Tuple(self.lower, self.upper).free_symbols:
            raise UnsolvedError
        if expr.count_ops() > 8 or expr.is_polynomial(self.variable):
            raise UnsolvedError
        solved = sp.solveset(expr, self.variable, sp.Interval(self.lower, self.upper))
        if solved is not sp.S.EmptySet and not isinstance(solved, sp.FiniteSet):
            raise UnsolvedError
        return list(solved)
