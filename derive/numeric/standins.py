"""Test functions that stand in for whatever a problem leaves generic.

They are unremarkable on purpose: e^t, whose derivatives are all equal, would hide a mix-up of
f″/f with (f′/f)².
"""

from fractions import Fraction

import sympy as sp
from sympy import Expr, Symbol

from derive.functions.balls import Values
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
# Coefficients of u⁰, u² and u⁴ in a kernel of mass 1 on [−1, 1].
KERNEL_COEFFICIENTS = (sp.Rational(15, 22), sp.Rational(-15, 44), sp.Rational(-15, 44))
KERNEL = Kernel(
    sum(c * U ** (2 * k) for k, c in enumerate(KERNEL_COEFFICIENTS)), (-sp.S.One, sp.S.One)
)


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
        lower, upper = (end.xreplace(parameters) for end in region)
        self._region = (lower if lower > -1 else -sp.S.One, upper if upper < 1 else sp.S.One)

    def __missing__(self, symbol: Symbol) -> Expr:
        if symbol == N:
            return SAMPLE_SIZE
        if not isinstance(symbol, Generic):
            raise KeyError(symbol)
        if symbol.family in ("mu", "nu"):
            value = self._moment(symbol.order, symbol.family == "nu", symbol.qualifier == "abs")
        else:
            value = sum(
                a * b ** int(symbol.order) for a, b in exponentials(symbol.family, symbol.qualifier)
            )
        self[symbol] = value
        return value

    def _moment(self, order: Fraction, squared: bool, absolute: bool) -> Expr:
        terms = list(enumerate(KERNEL_COEFFICIENTS))
        if squared:
            terms = [(j + k, a * b) for j, a in terms for k, b in terms]

        def antiderivative(at: Expr) -> Expr:
            base, sign = (abs(at), sp.sign(at)) if absolute else (at, 1)
            powers = ((sp.Rational(order) + 2 * k + 1, c) for k, c in terms)
            return sign * sum(c * base**power / power for power, c in powers)

        return antiderivative(self._region[1]) - antiderivative(self._region[0])
