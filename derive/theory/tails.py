"""What a kernel of unbounded support meets far from the point."""

import sympy as sp
from flint import arb, ctx

from derive.errors import InputError
from derive.functions.areas import singular_point
from derive.functions.balls import function
from derive.problem import T, U
from derive.theory.setting import Setting


def tail_notes(setting: Setting) -> tuple[str, ...]:
    """Refuses growth that the kernel cannot outweigh. Says if the support must be cut short."""
    problem, shape = setting.problem, setting.kernel
    if shape is None or shape.compact or (problem.regression, problem.density) == (None, None):
        return ()
    growth = [sp.S.One if f is None else f for f in (problem.regression, problem.density)]
    values = setting.field.witness.values
    with ctx.workprec(600):
        regression, density = (function(formula, [T], values) for formula in growth)
        kernel = function(shape.kernel.formula, [U], values)
        for side, end, reach in zip((-1, 1), problem.support, shape.kernel.support, strict=True):
            far = [side * arb(2) ** power for power in (24, 32)]
            sizes = (t * (abs(regression(t)) + 1) * density(t) * kernel(1024 * t) for t in far)
            if end.is_infinite and reach.is_infinite and all(abs(size) > 1 for size in sizes):
                raise InputError(
                    "The kernel must die away faster than m·f grows, but with m·f = "
                    f"{sp.Mul(*growth)} the integrals diverge at every bandwidth. Give a finite "
                    "--support, or a kernel of bounded support."
                )
    if singular_point(sp.Mul(*growth), T, problem.support, setting.field.witness) is None:
        return ()
    return (
        "The kernel's tails reach points of the support where the functions are not real or not "
        "integrable. The results are for a support that stops short of those points.",
    )
