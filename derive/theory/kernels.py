"""From the kernel that was asked for to one with a known support, mass 1 and known tails."""

from dataclasses import dataclass, replace
from fractions import Fraction

import sympy as sp
from flint import arb, ctx
from sympy import Expr

from derive.algebra.export import arranged
from derive.algebra.field import Field
from derive.algebra.matrices import SingularError, inverse
from derive.errors import InputError
from derive.functions.balls import ball, function, log2_size
from derive.functions.segments import (
    Segment,
    UnsolvedError,
    nonzero_span,
    polynomial_coefficients,
    restricted,
    segments,
)
from derive.functions.witness import Witness
from derive.problem import LINE, Interval, Kernel, U
from derive.theory.moments import KernelIntegrals

# The tails are compared at u = 2^NEAR and 2^FAR, at each of these multiples in case K oscillates.
NEAR, FAR = 100, 1100
MULTIPLES = (1, 1.13, 1.37, 1.61, 1.89)
FASTER_THAN_POWERS = 500
SAMPLES = 24


@dataclass(frozen=True)
class KernelShape:
    """`tail` is the a for which K falls like |u|^−a, or None if it beats every power."""

    kernel: Kernel
    segments: tuple[Segment, ...]
    tail: Fraction | None
    symmetric: bool
    nonnegative: bool
    # The mass of the formula before it was scaled to 1.
    given_mass: Expr = sp.S.One

    @property
    def compact(self) -> bool:
        return not any(end.is_infinite for end in self.kernel.support)

    def integrals(self, field: Field, region: Interval = LINE, power: int = 1) -> KernelIntegrals:
        """Moments of K^power over a region."""
        parts = [Segment(a, b, formula**power) for a, b, formula in self.segments]
        return KernelIntegrals(
            field, parts, region, self.symmetric, self.tail and self.tail * power
        )


def resolve_kernel(kernel: Kernel, field: Field) -> KernelShape:
    shape = _shape(kernel, field.witness)
    mass = field.clean(shape.integrals(field).plain(0))
    if not mass:
        raise InputError(
            f"A kernel must have non-zero mass, but {kernel.formula} integrates to 0. To estimate "
            "a derivative, give an ordinary kernel and --deriv."
        )
    field.require_nonzero(mass)
    given_mass = arranged(mass)
    if given_mass != 1:
        shape = _times(shape, 1 / given_mass, field)
    if kernel.unit_variance:
        shape = _with_unit_variance(shape, field)
    if kernel.order:
        shape = _of_order(shape, kernel.order, field)
    return replace(shape, given_mass=given_mass)


def _times(shape: KernelShape, factor: Expr, field: Field) -> KernelShape:
    """The factor is a polynomial in u."""
    kernel = replace(shape.kernel, formula=factor * shape.kernel.formula)
    parts = [Segment(a, b, factor * formula) for a, b, formula in shape.segments]
    tail = shape.tail and shape.tail - len(polynomial_coefficients(factor, U) or ()) + 1
    return KernelShape(kernel, tuple(parts), tail, *_sampled(kernel, parts, field.witness))


def _with_unit_variance(shape: KernelShape, field: Field) -> KernelShape:
    integrals = shape.integrals(field)
    variance = integrals.plain(2) - integrals.plain(1) ** 2
    if field.sign(variance) <= 0:
        raise InputError(
            "Only a kernel of positive variance can be scaled to variance 1, but this one has "
            f"variance {arranged(variance)}. Leave out --unit-variance."
        )
    scale, kernel = sp.sqrt(arranged(variance)), shape.kernel

    def rescaled(lower: Expr, upper: Expr, formula: Expr) -> Segment:
        a, b = (end if end.is_infinite else end / scale for end in (lower, upper))
        return Segment(a, b, scale * formula.xreplace({U: scale * U}))

    whole = rescaled(*kernel.support, kernel.formula)
    kernel = replace(kernel, formula=whole.formula, support=whole[:2])
    return replace(shape, kernel=kernel, segments=tuple(rescaled(*part) for part in shape.segments))


def _of_order(shape: KernelShape, order: int, field: Field) -> KernelShape:
    """K times the polynomial that makes its moments 1 to order − 1 vanish."""
    integrals = shape.integrals(field)
    try:
        row = inverse(
            field, [[integrals.plain(i + j) for j in range(order)] for i in range(order)]
        )[0]
    except SingularError:
        raise InputError(
            f"A kernel of order {order} is built from a kernel with a regular moment matrix, but "
            "this one's is singular. Start from a non-negative kernel."
        ) from None
    polynomial = field.dot((c, field.generator(U) ** j) for j, c in enumerate(row))
    return _times(shape, arranged(polynomial), field)


def _shape(kernel: Kernel, witness: Witness) -> KernelShape:
    try:
        parts = segments(kernel.formula, U, kernel.support, witness)
    except UnsolvedError:
        raise InputError(
            f"The points where the kernel changes branch must be solvable, but those of "
            f"{kernel.formula} are not. Write its cases with plain bounds, as in |u| <= 1."
        ) from None
    support = nonzero_span(parts)
    if support is None:
        raise InputError(f"A kernel must have non-zero mass, but {kernel.formula} is 0 everywhere.")
    parts = [part for part in parts if part.formula not in (0, sp.nan)]
    kernel = replace(
        kernel, support=support, formula=restricted(kernel.formula, U, support, witness)
    )
    tails = [
        _tail(part.formula, direction, witness)
        for part, end, direction in ((parts[0], support[0], -1), (parts[-1], support[1], 1))
        if end.is_infinite
    ]
    tail = min(filter(None, tails), default=None)
    return KernelShape(kernel, tuple(parts), tail, *_sampled(kernel, parts, witness))


def _tail(formula: Expr, direction: int, witness: Witness) -> Fraction | None:
    with ctx.workprec(3 * FAR):
        kernel = function(formula, [U], witness.values)
        samples = [
            [kernel(arb(2) ** power * direction * multiple) for multiple in MULTIPLES]
            for power in (4, 8, NEAR, FAR)
        ]
        sizes = [
            max(map(log2_size, row)) if all(v.is_finite() for v in row) else None for row in samples
        ]
    first, second, near, far = sizes
    if first is not None and second is not None and first - second > 100:
        return None
    tail = 0 if near is None or far is None else Fraction(near - far, FAR - NEAR)
    if tail > FASTER_THAN_POWERS:
        return None
    if (tail := Fraction(tail).limit_denominator(20)) <= 1:
        raise InputError(
            f"A kernel needs a support, or tails with finite mass, but {formula} has neither. "
            'Put its support after it, as in --kernel "1 - u^2 on [-1,1]".'
        )
    return tail


@ctx.workprec(128)
def _sampled(kernel: Kernel, parts: list[Segment], witness: Witness) -> tuple[bool, bool]:
    """Whether K is symmetric and whether it is non-negative, from points in every segment."""
    evaluate = function(kernel.formula, [U], witness.values)
    lower, upper = kernel.support
    symmetric, nonnegative = witness.compare(lower, -upper) == 0, True
    for part in parts:
        a, b = (ball(end, witness.values) for end in part[:2])
        a = a if a.is_finite() else b.min(arb(0)) - 12 if b.is_finite() else arb(-12)
        b = b if b.is_finite() else a.max(arb(0)) + 12
        for k in range(SAMPLES):
            point = a + (b - a) * (k + 0.4321) / SAMPLES
            value = evaluate(point)
            if not value.is_finite():
                raise InputError(
                    f"A kernel must be real on its support, but {kernel.formula} is not at "
                    f"u = {float(point):.3g}. Narrow the support."
                )
            mirrored = evaluate(-point)
            symmetric = symmetric and mirrored.is_finite() and value.overlaps(mirrored)
            nonnegative = nonnegative and not value < 0
    return symmetric, nonnegative
