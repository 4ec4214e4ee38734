"""Test functions that stand in for whatever a problem leaves generic.

They are unremarkable on purpose: e^t, whose derivatives are all equal, would hide a mix-up of
f″/f with (f′/f)².
"""

from collections.abc import Sequence
from fractions import Fraction
from functools import cache

import sympy as sp
from sympy import Expr, Symbol

from derive.functions.balls import Values
from derive.functions.segments import polynomial_coefficients
from derive.generic import Family, Generic
from derive.problem import Interval, Kernel, N, U

# The distance t − x from the point of expansion.
S = Symbol("s_", real=True)

SAMPLE_SIZE = sp.Integer(1009)

# Pairs (a, b) for a sum of terms a·e^(b·s).
Exponentials = tuple[tuple[str, str], ...]
EXPONENTIALS: dict[tuple[Family, str], Exponentials] = {
    ("m", ""): (("0.8", "1.3"), ("-1.1", "-0.7")),
    ("f", ""): (("0.7", "0.9"), ("0.4", "-0.6")),
    ("s", ""): (("0.9", "0.5"), ("0.3", "-1.1")),
    ("m", "left"): (("1.2", "0.6"), ("0.7", "-1.7")),
    ("s", "left"): (("0.5", "-0.8"), ("0.2", "1.4")),
}
# Slopes along each regressor are these multiples of b.
TILTS = (("1", "0.6", "-0.8", "0.3", "-1.2", "0.9"), ("1", "-1.4", "0.5", "1.1", "0.7", "-0.4"))


@cache
def kernel(derivatives: int = 0) -> Kernel:
    """A polynomial of mass 1 on [−1, 1] with at least this many derivatives."""
    shape = (1 - U**2) ** max(derivatives, 1) * (2 + U**2)
    mass = sum(2 * c / (k + 1) for k, c in enumerate(_coefficients(shape)) if k % 2 == 0)
    return Kernel(shape / mass, (-sp.S.One, sp.S.One))


@cache
def _coefficients(polynomial: Expr) -> list[Expr]:
    return polynomial_coefficients(polynomial, U) or []


def planes(family: Family, dimension: int) -> list[tuple[Expr, list[Expr]]]:
    """For several regressors, the factor and the slopes of each exponential."""
    pairs = zip(exponentials(family), TILTS, strict=True)
    return [(a, [b * sp.Rational(tilt) for tilt in tilts[:dimension]]) for (a, b), tilts in pairs]


def stand_in_several(family: Family, steps: Sequence[Expr]) -> Expr:
    terms = (
        a * sp.exp(sp.Add(*(b * step for b, step in zip(slopes, steps, strict=True))))
        for a, slopes in planes(family, len(steps))
    )
    return sp.Add(*terms)


def exponentials(family: Family, side: str = "") -> list[tuple[Expr, Expr]]:
    pairs = EXPONENTIALS.get((family, side), EXPONENTIALS[family, ""])
    return [(sp.Rational(a), sp.Rational(b)) for a, b in pairs]


def stand_in(family: Family, side: str = "") -> Expr:
    return sp.Add(*(a * sp.exp(b * S) for a, b in exponentials(family, side)))


class StandInValues(dict[Symbol, Expr]):
    """The parameters' test values, and what each generic symbol equals for the stand-ins.

    The kernel's moments run over `region`.
    """

    def __init__(self, parameters: Values, region: Interval) -> None:
        super().__init__(parameters)
        self.kernel = kernel()
        lower, upper = (end.xreplace(parameters) for end in region)
        self._region = (lower if lower > -1 else -sp.S.One, upper if upper < 1 else sp.S.One)

    def __missing__(self, symbol: Symbol) -> Expr:
        if symbol == N:
            return SAMPLE_SIZE
        if not isinstance(symbol, Generic):
            raise KeyError(symbol)
        if not symbol.varies:
            derivatives = int(symbol.qualifier[1:]) if symbol.qualifier.startswith("d") else 0
            value = self.moment(
                symbol.order, symbol.family == "nu", symbol.qualifier == "abs", derivatives
            )
        else:
            value = sum(
                a * b ** int(symbol.order) for a, b in exponentials(symbol.family, symbol.qualifier)
            )
        self[symbol] = value
        return value

    def moment(
        self, order: Fraction | int, squared: bool, absolute: bool, derivatives: int = 0
    ) -> Expr:
        formula = self.kernel.formula.diff(U, derivatives) if derivatives else self.kernel.formula
        terms = [
            (k, c) for k, c in enumerate(_coefficients(formula**2 if squared else formula)) if c
        ]

        def antiderivative(at: Expr) -> Expr:
            base, sign = (abs(at), sp.sign(at)) if absolute else (at, 1)
            powers = ((sp.Rational(order) + k + 1, c) for k, c in terms)
            return sign * sum(c * base**power / power for power, c in powers)

        return antiderivative(self._region[1]) - antiderivative(self._region[0])
