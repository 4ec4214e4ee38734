"""Points next to which the interior bias formula fails, and how much that adds to an integral.

If the bias is of order h^b within a few bandwidths of a point, and the weight there goes like the
power g of the distance, the neighbourhood adds a term of order h^(2b + 1 + g).
"""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import Literal, NamedTuple

from sympy import Expr

from derive.algebra.field import Field
from derive.algebra.series import Power, Series
from derive.algebra.taylor import NoSeriesError, Ray
from derive.errors import InputError
from derive.functions.witness import Witness
from derive.problem import T
from derive.theory.setting import Setting


class Stretch(NamedTuple):
    """An interval on which m, f, σ² and the weight w each have one formula; None is generic."""

    lower: Expr
    upper: Expr
    formulas: dict[str, Expr | None]


class Edge(NamedTuple):
    """An `end` of the support, a `step` in f, or a `kink` in m; it adds a term of order h^power."""

    kind: Literal["end", "step", "kink"]
    point: Expr
    power: Power


def edges(
    setting: Setting, stretches: Sequence[Stretch], degree: int, bias_power: Power
) -> Iterator[Edge]:
    """Those whose share is not of smaller order than the interior's, h^(2·bias_power)."""
    # A scratch field, so that looking at these points adds no conditions to the result.
    field, deriv = Field(Witness(setting.field.witness.values)), setting.problem.deriv

    def series(stretch: Stretch, name: str, point: Expr, side: int) -> Series | None:
        formula = stretch.formulas[name]
        try:
            ray = Ray(field, {T: (field.convert(point), field.number(side))})
            return None if formula is None else ray.expand(formula)
        except (NoSeriesError, InputError):
            return None

    def share(roughness: Power, stretch: Stretch, point: Expr, side: int) -> Power:
        weight = series(stretch, "w", point, side)
        return 2 * (roughness - deriv) + 1 + ((weight and weight.leading()) or (0,))[0]

    def unreproduced(m: Series | None) -> Power:
        powers = (p for p, _ in m.terms(top) if p > degree or p % 1) if m else iter([degree + 1])
        return next(powers, top + 1)

    top, found = bias_power + deriv, []
    for stretch, side in ((stretches[0], 1), (stretches[-1], -1)) if stretches else ():
        point = stretch.lower if side == 1 else stretch.upper
        if point.is_finite is not False and point in setting.problem.support:
            roughness = unreproduced(series(stretch, "m", point, side))
            found.append(Edge("end", point, share(roughness, stretch, point, side)))
    for before, after in pairwise(stretches):
        point = after.lower
        m, f = ([series(before, name, point, -1), series(after, name, point, 1)] for name in "mf")
        if before.formulas["m"] != after.formulas["m"]:
            found.append(Edge("kink", point, share(_first_gap(m[0], m[1], top), after, point, 1)))
        if before.formulas["f"] != after.formulas["f"] and _first_gap(f[0], f[1], 0) <= 0:
            found.append(Edge("step", point, share(unreproduced(m[1]), after, point, 1)))
    return (edge for edge in found if edge.power <= 2 * bias_power)


def _first_gap(left: Series | None, right: Series | None, through: Power) -> Power:
    """The first power at which the two sides do not make one Taylor series."""
    if left is None or right is None:
        return 0
    gap = right - left.mapped(lambda power, c: c if power % 2 == 0 else -c)
    fractional = (power for side in (left, right) for power, _ in side.terms(through) if power % 1)
    return min([through + 1, *fractional, *(power for power, _ in gap.terms(through))])
