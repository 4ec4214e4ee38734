"""Judging someone else's formula against the solver's."""

from dataclasses import dataclass
from math import factorial
from typing import Literal

import sympy as sp
from sympy import Expr

from derive import limits
from derive.algebra.element import Element
from derive.algebra.export import arranged, evaluate, fits_page, free_symbols, to_sympy
from derive.algebra.field import Field
from derive.algebra.series import Power, Series
from derive.algebra.taylor import NoSeriesError, Ray
from derive.errors import InputError
from derive.functions.balls import resolve
from derive.generic import Generic, generic
from derive.problem import LINE, H, N, X
from derive.theory.expansion import Expansion
from derive.theory.optimum import Optimum, raised, written_out
from derive.theory.sides import SIDE_NAMES
from derive.theory.window import Piece, Window

Quantity = Literal["bias", "variance", "bandwidth"]


@dataclass(frozen=True)
class Claim:
    """`tolerance` is the relative error that the rounding of its decimals allows."""

    formula: Expr
    quantity: Quantity
    tolerance: float = 0.0
    # The power of h through which a stated remainder says that no term is missing.
    complete_through: int | None = None


@dataclass(frozen=True)
class Finding:
    """One fault. `right` and `claimed` are whole terms, with their powers of h or n.

    A `factor` finding has the right term as `factor` times the claimed one. A `case` finding has as
    `claimed` a condition under which the claim fails.
    """

    kind: Literal[
        "missing", "extra", "factor", "coefficient", "long", "rate", "sign", "nonexistent", "case"
    ]
    right: Expr = sp.S.Zero
    claimed: Expr = sp.S.Zero
    factor: Expr = sp.S.One


@dataclass(frozen=True)
class Ruling:
    findings: tuple[Finding, ...]
    # Whether it is right only to the digits that it gives.
    rounded: bool = False

    @property
    def correct(self) -> bool:
        return not self.findings


def in_terms_of(claim: Expr, windows: tuple[Window, ...]) -> Expr:
    """The claim with each generic symbol, and x, given its value in this problem."""
    values = {
        symbol: to_sympy(_value(symbol, windows).reduced()) for symbol in claim.atoms(Generic)
    }
    return claim.xreplace(values | {X: windows[0].setting.problem.point})


def _value(symbol: Generic, windows: tuple[Window, ...]) -> Element:
    field, order = windows[0].field, int(symbol.order)
    if symbol.qualifier == "full" and windows[0].inward:
        return _whole_moment(symbol, windows[0])
    if not symbol.varies:
        pieces = windows[0].pieces
        moments = (p.moment if symbol.family == "mu" else p.squared_moment for p in pieces)
        return field.total(moment((order, 0)) for moment in moments)
    found = [
        _derivative(symbol, window, piece)
        for window in windows
        for piece in window.pieces
        if window.whole or symbol.qualifier in ("", SIDE_NAMES[piece.sign])
    ]
    first = found[0] if found else None
    if first is None or any(value is None or not field.is_zero(value - first) for value in found):
        name = f"{symbol.family}{order}"
        raise InputError(
            f"Each symbol of the claim must have one value at x, but {symbol} has none, or differs "
            f"from side to side. Write {name}_left or {name}_right, or put the number in."
        )
    return first


def _whole_moment(symbol: Generic, window: Window) -> Element:
    field, shape, order = window.field, window.setting.kernel, int(symbol.order)
    if shape:
        return shape.integrals(field, LINE, 1 + (symbol.family == "nu")).plain(order)
    if order % 2 or symbol.name == "mu0_full":
        return field.number(int(order == 0))
    if window.setting.problem.offset == 0:
        return field.generator(generic(symbol.family, order)) * 2
    return field.generator(symbol)


def _derivative(symbol: Generic, window: Window, piece: Piece) -> Element | None:
    density, order = piece.density.scaled(window.scale, window.vanishing), int(symbol.order)
    series = {"m": piece.regression, "f": density, "s": piece.noise}[symbol.family]
    if series is None:
        raise InputError(
            "A bias does not depend on the noise, but the claim holds σ. For a variance or a "
            "bandwidth, add --quantity."
        )
    if any(power % 1 for power, _ in series.terms(order)):
        return None
    return series.at(order) * (factorial(order) * piece.sign**order)


def claimed_series(formula: Expr, field: Field) -> tuple[Series, Power]:
    """The claim as a series in h, and the highest power that it speaks of."""
    try:
        series = Ray(field, {H: (field.zero, field.one)}).expand(formula)
    except NoSeriesError as cause:
        raise InputError(
            f"The claim must be a series in powers of h, but at h = 0, {cause}."
        ) from None
    if series.end is None:
        return series, (series.leading() or (0,))[0]
    if series.end > limits.ORDER:
        raise InputError(
            f"A claim may reach h^{limits.ORDER}, but this one has h^{series.end}. Shorten it."
        )
    return series, max((power for power, _ in series.terms(series.end)), default=series.start)


class Referee:
    def __init__(self, window: Window, tolerance: float) -> None:
        self.field, self.tolerance = window.field, tolerance
        # At the very end of the support, half of a symmetric kernel's mass is in the window.
        halved = window.inward and window.setting.problem.offset == 0
        self._known = {generic("mu", 0): sp.S.Half} if halved else {}
        self._rounded = False

    def series(self, claimed: Series, truth: Expansion, unit: Expr = sp.S.One) -> Ruling:
        """Through the order of `truth`. Terms are reported times `unit`."""
        right, given = dict(truth.terms), dict(claimed.terms(truth.through))
        findings = [
            finding
            for power in sorted(right | given)
            for finding in self._coefficient(
                right.get(power, self.field.zero),
                given.get(power, self.field.zero),
                H ** sp.Rational(power) * unit,
            )
        ]
        if [finding.kind for finding in sorted(findings, key=lambda f: f.kind)] == [
            "extra",
            "missing",
        ]:
            findings = self._as_factor(findings) or findings
        return Ruling(tuple(findings), self._rounded)

    def _as_factor(self, findings: list[Finding]) -> list[Finding]:
        """One term missing and one extra is better told as one term off by a factor."""
        right, claimed = (sum(getattr(f, side) for f in findings) for side in ("right", "claimed"))
        factor = self.field.convert(right) / self.field.convert(claimed)
        written = arranged(factor)
        if (
            written.has(sp.Add)
            or any(s.family == "m" for s in written.atoms(Generic))
            or written.count_ops() > 3
        ):
            return []
        return [Finding("factor", right, claimed, written)]

    def _coefficient(self, right: Element, given: Element, unit: Expr) -> list[Finding]:
        if self._agree(right, given):
            return []
        if not (fits_page(right) and fits_page(given)):
            return [Finding("long", unit)]
        rights, givens = _by_functions(right), _by_functions(given)
        if (
            right
            and given
            and len(rights) > 1
            and set(_by_functions(right / given)) == {1}
            and (right / given).size < 4
        ):
            return [self._mismatch(right, given, unit)]
        findings = []
        for monomial in rights | givens:
            a, b = (
                self.field.convert(terms.get(monomial, sp.S.Zero)) for terms in (rights, givens)
            )
            if not self._agree(a, b):
                findings.append(self._mismatch(a, b, unit * monomial))
        return findings

    def _mismatch(self, right: Element, given: Element, unit: Expr) -> Finding:
        terms = (arranged(self.field.clean(value)) * unit for value in (right, given))
        if not right or not given:
            return Finding("extra" if given else "missing", *terms)
        factor = arranged(right / given)
        simple = factor.is_number or not factor.has(sp.Add)
        return Finding("factor" if simple else "coefficient", next(terms), next(terms), factor)

    def _agree(self, right: Element, given: Element, slack: float = 1) -> bool:
        if self._known.keys() & (free_symbols(right) | free_symbols(given)):
            right, given = (
                self.field.convert(to_sympy(v).xreplace(self._known)) for v in (right, given)
            )
        if self.field.is_zero(right - given):
            return True
        if not (self.tolerance and right and given) or free_symbols(ratio := given / right):
            return False
        close = bool(abs(resolve(lambda: evaluate(ratio, {})) - 1) <= slack * self.tolerance)
        self._rounded |= close
        return close

    def bandwidth(self, formula: Expr, truth: Optimum) -> Ruling:
        """Both are raised to the power that clears the root, and compared exactly."""
        if formula.has(H):
            raise InputError(
                f"A bandwidth cannot depend on h, but the claim is {formula}. For a bias or a "
                "variance, change --quantity."
            )
        field, power = self.field, 1 / truth.root
        if field.witness.peek(formula) <= 0:
            return Ruling((Finding("sign", truth.bandwidth, formula),))
        right = field.convert(written_out(truth.radicand) ** power.q)
        given = field.convert(sp.powdenest(formula**power.p, force=False))
        if self._agree(right, given, power.p):
            return Ruling((), self._rounded)
        if truth.sample_size == N and (rate := _rate_in_n(formula, field)) != -truth.root:
            return Ruling((Finding("rate", N**-truth.root, N**rate),))
        factor = arranged(right / given) ** sp.Rational(1, power.q)
        return Ruling((Finding("factor", truth.bandwidth, formula, raised(factor, truth.root)),))


def _rate_in_n(formula: Expr, field: Field) -> Expr:
    try:
        leading = Ray(field, {N: (field.zero, field.one)}).expand(formula).leading()
    except NoSeriesError:
        leading = None
    return sp.Rational(leading[0] if leading else 0)


def _by_functions(value: Element) -> dict[Expr, Expr]:
    """Terms by their product of derivatives of m, f and σ²; kernel constants are coefficients."""
    above, below = sp.fraction(to_sympy(value), exact=True)
    functions = [s for s in free_symbols(value) if s == N or (isinstance(s, Generic) and s.varies)]
    found: dict[Expr, Expr] = {}
    for term in sp.Add.make_args(sp.expand_mul(above)) if value else ():
        coefficient, monomial = (
            (term / below).as_independent(*functions, as_Add=False)
            if functions
            else (term / below, sp.S.One)
        )
        found[monomial] = found.get(monomial, 0) + coefficient
    return found
