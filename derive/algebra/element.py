"""One exact number: a flint polynomial over a product of known factors.

Sums and products never take a greatest common divisor. The denominator stays factored, so the
common denominator of a sum is read off, and `reduced` cancels by trial division.
"""

from __future__ import annotations

from collections.abc import Iterable
from fractions import Fraction

from flint import fmpq_mpoly
from flint.utils.flint_exceptions import DomainError

from derive.algebra.ring import Ring
from derive.functions.balls import rational

# The power of each of the ring's factors, by its number.
Denominator = dict[int, int]


class Element:
    """False only when it is zero as a polynomial; `Field.is_zero` also sees hidden zeros."""

    __slots__ = ("_numerator", "denominator", "ring")

    def __init__(self, ring: Ring, numerator: fmpq_mpoly, denominator: Denominator) -> None:
        self.ring, self._numerator = ring, numerator
        self.denominator = {} if numerator.is_zero() else denominator

    @property
    def numerator(self) -> fmpq_mpoly:
        self._numerator = self.ring.lift(self._numerator)
        return self._numerator

    def __bool__(self) -> bool:
        return not self._numerator.is_zero()

    @property
    def size(self) -> int:
        """The number of terms that printing it takes."""
        return len(self._numerator) + sum(len(self.ring.factor(k)) for k in self.denominator)

    def __neg__(self) -> Element:
        return Element(self.ring, -self._numerator, self.denominator)

    def __add__(self, other: Element | int) -> Element:
        if not isinstance(other, Element):
            other = number(self.ring, other)
        if not self or not other:
            return self or other
        mine, theirs = self.denominator, other.denominator
        if mine == theirs:
            return Element(self.ring, self.numerator + other.numerator, mine)
        common = {k: max(mine.get(k, 0), theirs.get(k, 0)) for k in mine | theirs}
        return Element(self.ring, self._over(common) + other._over(common), common)

    def _over(self, denominator: Denominator) -> fmpq_mpoly:
        numerator = self.numerator
        for k, power in denominator.items():
            if missing := power - self.denominator.get(k, 0):
                numerator = numerator * self.ring.factor(k) ** missing
        return numerator

    def __sub__(self, other: Element | int) -> Element:
        return self + -other

    def __mul__(self, other: Element | Fraction | int) -> Element:
        if not isinstance(other, Element):
            return Element(self.ring, self._numerator * rational(other), self.denominator)
        mine, theirs = self.denominator, other.denominator
        if mine and theirs:
            mine = {k: mine.get(k, 0) + theirs.get(k, 0) for k in mine | theirs}
        return Element(self.ring, self.numerator * other.numerator, mine or theirs)

    def __truediv__(self, other: Element | Fraction | int) -> Element:
        if isinstance(other, Element):
            return (self * other.inverse()).reduced()
        return self * (1 / Fraction(other))

    def __pow__(self, exponent: int) -> Element:
        if exponent <= 0:
            return self.inverse() ** -exponent if exponent else number(self.ring, 1)
        denominator = {k: power * exponent for k, power in self.denominator.items()}
        return Element(self.ring, self._numerator**exponent, denominator)

    def inverse(self, rewrite: bool = True) -> Element:
        """The caller must know that the element is not a hidden zero."""
        content, factors = self.ring.factorise(self.numerator)
        numerator = number(self.ring, 1)._over(self.denominator) / content
        return Element(self.ring, numerator, factors).reduced(rewrite)

    def reduced(self, rewrite: bool = True) -> Element:
        """The same number in lowest terms. To `rewrite` is to work out powers of roots too."""
        numerator, denominator = self.numerator, dict(self.denominator)
        for rewritten in (False, True) if rewrite else (False,):
            if rewritten:
                before, numerator = numerator, self.ring.rewrite(numerator)
                if numerator is before:
                    break
            for k in list(denominator):
                try:
                    while denominator[k]:
                        numerator = numerator / self.ring.factor(k)
                        denominator[k] -= 1
                    del denominator[k]
                except DomainError:
                    continue
        return Element(self.ring, numerator, denominator)

    def as_fraction(self) -> Fraction | None:
        if self.denominator or not self._numerator.is_constant():
            return None
        value = self._numerator.leading_coefficient()
        return Fraction(int(value.p), int(value.q))


def number(ring: Ring, value: Fraction | int) -> Element:
    return Element(ring, ring.context.constant(rational(value)), {})


def total(ring: Ring, elements: Iterable[Element]) -> Element:
    """Add from the smallest denominator up, which is Horner's rule in its factors."""
    result = number(ring, 0)
    for element in sorted(elements, key=lambda e: (sum(e.denominator.values()), len(e._numerator))):
        result = result + element
    return result


def dot(ring: Ring, pairs: Iterable[tuple[Element, Element]]) -> Element:
    return total(ring, (first * second for first, second in pairs if first and second))
