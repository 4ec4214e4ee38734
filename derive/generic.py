"""Symbols for what is left generic: derivatives of m, f and σ², and the kernel's moments."""

import re
from collections.abc import Container
from fractions import Fraction
from functools import cache
from typing import Literal

from sympy import Expr, Symbol

# s is σ²; mu and nu are the moments of K and of K².
Family = Literal["m", "f", "s", "mu", "nu"]
NAME = re.compile(r"(m|f|s|mu|nu)(\d+)(?:_(left|right))?")


class Generic(Symbol):
    """Never equal to a user's parameter, even one of the same name.

    `qualifier` is "left" or "right" for a one-sided derivative or moment, and "abs" for a moment
    of |u|.
    """

    family: Family
    order: Fraction
    qualifier: str

    @property
    def varies(self) -> bool:
        """True for a derivative at the point, false for a moment of the kernel."""
        return self.family not in ("mu", "nu")


@cache
def generic(family: Family, order: int | Fraction, qualifier: str = "") -> Generic:
    """The symbol named like m2, m2_left or, for ∫|u|^(3/2) K, mu3_2_abs."""
    name = family + str(order).replace("/", "_") + (f"_{qualifier}" if qualifier else "")
    symbol = Generic(name, real=True)
    symbol.family, symbol.order, symbol.qualifier = family, Fraction(order), qualifier
    return symbol


def with_generic_symbols(expr: Expr, parameters: Container[Symbol]) -> Expr:
    """Turn the symbols that are named like generic ones, and are not parameters, into them."""
    matches = ((s, NAME.fullmatch(s.name)) for s in expr.free_symbols if s not in parameters)
    return expr.xreplace({s: generic(m[1], int(m[2]), m[3] or "") for s, m in matches if m})
