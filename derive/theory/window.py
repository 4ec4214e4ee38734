"""The kernel window as pieces, each with its own series and its own kernel moments.

A boundary, a kink or a vanishing density changes the pieces. The solver never knows which.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cache
from math import ceil, floor
from operator import add
from typing import Literal

import sympy as sp
from sympy import Expr

from derive.algebra.element import Element
from derive.algebra.series import Power, Series, common_grid, series_sum
from derive.errors import InputError
from derive.generic import Family, generic
from derive.problem import LINE, Interval
from derive.theory import sides
from derive.theory.moments import GenericIntegrals, Integrals, piece_moments
from derive.theory.setting import Setting
from derive.theory.sides import SIDE_NAMES, Local
from derive.theory.tails import tail_notes

# A kernel that never ends is taken to reach this many bandwidths.
TAIL_REACH = 2

# (j, r) stands for u^j·v^r, where v is the piece's own coordinate.
Monomial = tuple[Power, ...]
Polynomial = list[tuple[Monomial, Element]]


def times(first: Monomial, second: Monomial) -> Monomial:
    return tuple(map(add, first, second))


@dataclass(frozen=True, eq=False)
class Piece:
    """Series in h·v, for v = sign·(u − u₀). `density` is f over the window's scale."""

    sign: int
    region: Interval
    regression: Series
    density: Series
    noise: Series | None
    moment: Callable[[Monomial], Element]
    squared_moment: Callable[[Monomial], Element]


class Window:
    """f is about scale·(hv)^vanishing on the side where it is larger.

    `only_side` keeps the fit to one side of the point, as at a cutoff.
    """

    estimator = "local"
    # The number of regressors, and the function whose value or derivative is the target.
    dimension = 1
    target_family: Family = "m"

    def __init__(self, setting: Setting, with_noise: bool = False, only_side: int = 0) -> None:
        problem, field = setting.problem, setting.field
        self.field, self.deriv, self.only_side = field, problem.deriv, only_side
        self.setting, self.with_noise = setting, with_noise
        self._declare_generic_symbols()
        density = sides.open_sides(setting)
        if only_side:
            density = self._one_side(density)
        # 1 at a left end, −1 at a right end, 0 in the interior.
        self.inward = 0 if len(density) == 2 else next(iter(density))
        if problem.offset != 0 and not self.inward:
            raise InputError(
                f"--offset needs x at an end of the support, but x = {problem.point} is inside it. "
                "Give --support with x as an end, or add --boundary."
            )
        local: dict[Family, dict[int, Local]] = {"f": density, "m": self._expand("m", density)}
        if with_noise:
            local["s"] = self._expand("s", density)
        # The functions whose series differ from side to side, or are not Taylor series.
        self.irregular = {
            name for name, parts in local.items() if any(p.one_sided for p in parts.values())
        }
        self.estimand = sides.estimand(setting, local["m"], self.target_family)
        self.setting = self._settled()
        self.vanishing, self.scale, scaled = self._normalised(density)
        self.grid = common_grid(list(scaled.values()))[1]
        self.whole = not self.inward and not self.irregular
        self.pieces = [
            self._piece(side, local, scaled[side].regridded(0, self.grid))
            for side in ([1] if self.whole else density)
        ]
        # Then h → −h changes nothing, and every other power is missing.
        self.symmetric = self.whole and (setting.kernel is None or setting.kernel.symmetric)
        self.residual = cache(self._residual)

    def _declare_generic_symbols(self) -> None:
        problem = self.setting.problem
        if problem.order is None:
            return
        top = ceil(problem.order) + problem.deriv
        lowest = min(problem.degrees) + 1
        step = 1 if problem.support != LINE else 2
        symbols: list[Expr] = []
        if problem.kernel is None:
            symbols += [generic("mu", j) for j in range(0, top + max(problem.degrees) + 1, step)]
        if problem.density is None:
            symbols += map(sides.density_ratio, range(1, top - lowest + 1))
        if problem.regression is None:
            symbols += [generic("m", r) for r in range(top + 1)]
        self.field.ring.declare(symbols)

    def _one_side(self, density: dict[int, Local]) -> dict[int, Local]:
        if len(density) < 2:
            raise InputError(
                f"A discontinuity needs observations on both sides of the cutoff, but x = "
                f"{self.setting.problem.point} is an end of the support. Move x."
            )
        return {self.only_side: density[self.only_side]}

    def _expand(self, family: Family, density: dict[int, Local]) -> dict[int, Local]:
        found: dict[int, Local] = {}
        qualifier = SIDE_NAMES.get(self.only_side, "")
        for side in density:
            if 1 in found and not found[1].one_sided:
                found[side] = sides.mirrored(found[1])
            else:
                found[side] = sides.expand(self.setting, family, side, qualifier)
                sides.require_bounded(self.setting, family, found[side])
        return found

    def _settled(self) -> Setting:
        """The setting, with its problem saying where the point lies and what the target is."""
        problem = self.setting.problem
        boundary = SIDE_NAMES.get(-self.inward)
        notes = tuple(dict.fromkeys((*problem.notes, *tail_notes(self.setting))))
        problem = replace(problem, boundary=boundary, target=self.estimand.source, notes=notes)  # type: ignore[arg-type]
        return replace(self.setting, problem=problem)

    def _normalised(self, density: dict[int, Local]) -> tuple[Power, Element, dict[int, Series]]:
        field = self.field
        if self.setting.problem.density is None:
            series = {side: local.series for side, local in density.items()}
            return 0, field.generator(generic("f", 0)), series
        leads = filter(None, (local.series.leading() for local in density.values()))
        power, scale = min(leads, key=lambda lead: lead[0])
        factor = scale.inverse()
        return power, scale, {
            side: local.series.regridded(power).scaled(factor, -power).mapped(self._cleaned)
            for side, local in density.items()
        }  # fmt: skip

    def _cleaned(self, _: Power, coefficient: Element) -> Element:
        return self.field.clean(coefficient)

    @property
    def origin(self) -> Expr:
        """u₀, the value of u at the point of expansion."""
        return -self.inward * self.setting.problem.offset

    def _piece(self, side: int, local: dict[Family, dict[int, Local]], density: Series) -> Piece:
        region = (
            LINE if self.whole else (self.origin, sp.oo) if side == 1 else (-sp.oo, self.origin)
        )
        moments = (
            piece_moments(self.field, self._integrals(region, side, power), self.origin, side)
            for power in (1, 2)
        )
        noise = local["s"][side].series.regridded(0) if "s" in local else None
        return Piece(side, region, local["m"][side].series.regridded(0), density, noise, *moments)

    def _integrals(self, region: Interval, side: int, power: int) -> Integrals:
        if self.setting.kernel:
            return self.setting.kernel.integrals(self.field, region, power)
        kind: Literal["line", "half", "boundary", "mirror"] = "line" if self.whole else "half"
        if self.inward:
            kind = "mirror" if self.only_side == -1 else "boundary"
        return GenericIntegrals(
            self.field, "mu" if power == 1 else "nu", kind, side, self.setting.qualifier
        )

    @property
    def compact(self) -> bool:
        return self.setting.kernel is None or self.setting.kernel.compact

    @property
    def has_ordinary_design(self) -> bool:
        """Whether f is positive and continuous at x, so that a flat design is its first guess."""
        return not self.vanishing and all(p.density[0].as_fraction() == 1 for p in self.pieces)

    def leaves_support(self, h: Expr) -> bool:
        """Whether at this bandwidth the window is known to pass an end that the series ignore."""
        problem, shape, size = self.setting.problem, self.setting.kernel, self.field.witness.size
        given = sp.Tuple(h, problem.point, problem.offset, *problem.support)
        if shape is None or self.dimension > 1 or given.free_symbols:
            return False
        x = size(problem.point + self.inward * problem.offset * h)
        ends = zip((-1, 1), problem.support, shape.kernel.support, strict=True)
        reaches = ((s, end, s * TAIL_REACH if u.is_infinite else size(u)) for s, end, u in ends)
        return any(
            s * (x + size(h) * u - size(end)) > 1e-12
            for s, end, u in reaches
            if end != problem.point
        )

    def regular(self, family: Family) -> bool:
        """Whether this function has one Taylor series all over the window."""
        return family not in self.irregular

    def basis(self, degree: int) -> list[Monomial]:
        """The monomials that are fitted; the one at position `deriv` gives the estimate."""
        return [(j, 0) for j in range(degree + 1)]

    def density_term(self, power: Power, coefficient: Element) -> Polynomial:
        """A term of a series that holds f as a factor, as a polynomial in u and v."""
        return [((0, power + self.vanishing), coefficient)]

    def regression_term(self, piece: Piece, power: Power, coefficient: Element) -> Polynomial:
        """A term of m. Under an offset the target moves with h, so its share is taken off here."""
        terms: Polynomial = [((0, power), coefficient)]
        offset = self.setting.problem.offset
        binomial = Fraction(1)
        for i in range(self.deriv + 1 if offset != 0 else 0):
            if binomial:
                distance = self.field.convert(offset ** sp.Rational(power - i))
                terms.append(((i, 0), coefficient * distance * (-binomial * piece.sign**i)))
            binomial *= Fraction(power - i, i + 1)
        return terms

    def _residual(self, piece: Piece, degree: int) -> Series:
        """m less a polynomial of this degree that has the target's value. The fit reproduces it."""
        first = self.pieces[0]
        polynomial = [
            (
                self.estimand.coefficient
                if r == self.deriv
                else first.regression.at(r) * first.sign**r
            )
            * piece.sign**r
            for r in range(degree + 1)
        ]
        return (piece.regression - Series.polynomial(self.field, polynomial)).mapped(self._cleaned)

    def integral(self, piece: Piece, monomial: Monomial, squared: bool = False) -> Series:
        """∫ monomial·K·f over a piece, or with `squared` ∫ monomial·K²·σ²·f, over f's scale."""
        moment = piece.squared_moment if squared else piece.moment
        series = piece.density * piece.noise if squared and piece.noise else piece.density
        return series.mapped(
            lambda power, coefficient: self.field.dot(
                (c, moment(times(monomial, part)))
                for part, c in self.density_term(power, coefficient)
            )
        )

    def moment_integral(self, monomial: Monomial, squared: bool = False) -> Series:
        """S_j, or with `squared` S*_j, over f's scale."""
        return series_sum([self.integral(piece, monomial, squared) for piece in self.pieces])

    def next_power(self, series: Series, after: Power, parity: Power) -> Power:
        """A bound on the first power of a series past `after`.

        In a symmetric window the series has only powers that differ from `parity` by even numbers.
        """
        if self.symmetric:
            return floor(after) + 1 + (floor(after) + 1 - parity) % 2
        later = (power for power in series.powers(after + 1) if power > after)
        if series.grid == 1:
            return next(later, max(series.start, floor(after) + 1))
        return next(
            (power for power in later if not self.field.is_zero(series.at(power))), after + 1
        )
