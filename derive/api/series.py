"""Expansions as SymPy objects."""

from functools import cached_property

import sympy as sp
from sympy import Basic, Expr

from derive.algebra.element import Element
from derive.algebra.export import arranged, fits_page, to_sympy
from derive.theory.expansion import Expansion
from derive.writing.formulas import expansion_tex
from derive.writing.notation import renamer


def public(expr: Basic) -> Basic:
    """With plain symbols, so that `subs` works with those that a caller makes by name."""
    return expr.xreplace({symbol: sp.Symbol(symbol.name) for symbol in expr.atoms(sp.Symbol)})


def expression(element: Element) -> Expr:
    return public(arranged(element)) if fits_page(element) else to_sympy(element, public)


class Series:
    """An expansion in h: its non-zero terms through h^through, and the order of the rest."""

    def __init__(self, expansion: Expansion) -> None:
        self._expansion = expansion
        self.through: Expr = sp.Rational(expansion.through)
        # True only if nothing at all remains beyond the terms.
        self.exact = expansion.exact
        self.remainder: Expr | None = None if self.exact else sp.Rational(expansion.remainder)

    @cached_property
    def terms(self) -> dict[Expr, Expr]:
        """The coefficient of each power of h."""
        return {sp.Rational(power): expression(c) for power, c in self._expansion.terms}

    @cached_property
    def expr(self) -> Expr:
        """The sum of the terms, without the remainder."""
        return sp.Add(*(c * sp.Symbol("h") ** power for power, c in self.terms.items()))

    def __repr__(self) -> str:
        return str(self.expr) + ("" if self.exact else f" + O({sp.Symbol('h') ** self.remainder})")

    def _repr_latex_(self) -> str:
        return rf"$\displaystyle {renamer({})(expansion_tex(self._expansion))}$"
