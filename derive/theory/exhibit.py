"""A derivation laid out for a reader: the general formula first, then this problem's values."""

from dataclasses import dataclass, replace
from math import factorial

import sympy as sp
from sympy import Symbol

from derive.algebra.element import Element
from derive.algebra.export import free_symbols, to_sympy
from derive.errors import CheckError, InputError
from derive.generic import Generic
from derive.problem import LINE
from derive.theory.derivation import Derivation, fit_window
from derive.theory.mse import MseDerivation, MseFit, fit_windows
from derive.theory.setting import Setting
from derive.theory.window import Window
from derive.theory.working import Working, work_out


@dataclass(frozen=True)
class Shown:
    """`general` is the same fit for generic m and f, where that adds something and applies."""

    own: Working
    general: Working | None

    @property
    def both(self) -> list[Working]:
        return [self.general, self.own] if self.general else [self.own]


def exhibits(derivation: Derivation) -> list[Shown]:
    generals = _general_fits(derivation)
    shown = []
    for fit in derivation.fits:
        general = generals.get(fit.degree)
        if general and general.power > fit.bias.through:
            general = None
        own = work_out(fit, general.power if general else 0)
        if general:
            _require_special_case(general, derivation.window, fit.solution.series.at(general.power))
        shown.append(Shown(own, general))
    return shown


def general_window(window: Window, largest_degree: int) -> Window | None:
    """The same kind of point with m and f generic, and for a low degree K too."""
    problem, shape = window.setting.problem, window.setting.kernel
    if window.irregular or window.vanishing or window.estimand.limits or (shape and shape.tail):
        return None
    if window.only_side:
        return None
    ordinary = window.inward or (window.symmetric and window.pieces[0].moment((2, 0)))
    if ordinary and largest_degree <= 1:
        shape = None
    concrete = (
        problem.regression,
        problem.density,
        problem.variance if window.with_noise else None,
    )
    if concrete == (None, None, None) and shape is window.setting.kernel:
        return None
    support = {0: LINE, 1: (problem.point, sp.oo), -1: (-sp.oo, problem.point)}[window.inward]
    general = replace(
        problem,
        regression=None,
        density=None,
        variance=None,
        kernel=shape.kernel if shape else None,
        support=support,
        order=None,
        variance_order=None,
        target=None,
    )
    return Window(Setting(general, window.field, shape), window.with_noise)


def _general_fits(derivation: Derivation) -> dict[int, Working]:
    window = general_window(derivation.window, max(fit.degree for fit in derivation.fits))
    try:
        return {fit.degree: work_out(fit) for fit in fit_window(window).fits} if window else {}
    except InputError:
        return {}


def general_mse(derivation: MseDerivation) -> dict[int, MseFit]:
    """By degree, the same fits for generic functions, where they add something and apply."""
    window = general_window(derivation.windows[0], max(fit.degree for fit in derivation.fits))
    try:
        return {fit.degree: fit for fit in fit_windows((window,)).fits} if window else {}
    except InputError:
        return {}


def values_in(general: Element, window: Window, rescaled: bool = True) -> dict[Symbol, Element]:
    """What each generic symbol of a general formula equals here; if `rescaled`, f(x) is 1."""
    (piece,) = window.pieces
    found = {}
    for symbol in free_symbols(general):
        if not isinstance(symbol, Generic):
            continue
        k = int(symbol.order)
        if symbol.family in ("mu", "nu"):
            value = (piece.moment if symbol.family == "mu" else piece.squared_moment)((k, 0))
        else:
            series = {"m": piece.regression, "f": piece.density, "s": piece.noise}[symbol.family]
            assert series is not None
            value = series.at(k) * (factorial(k) * piece.sign**k)
            value = value * window.scale if symbol.family == "f" and not rescaled else value
        found[symbol] = window.field.clean(value)
    return found


def _require_special_case(general: Working, window: Window, own: Element) -> None:
    values = {symbol: to_sympy(v) for symbol, v in values_in(general.total, window).items()}
    if not window.field.is_zero(
        window.field.convert(to_sympy(general.total).xreplace(values)) - own
    ):
        raise CheckError("The general formula does not give this problem's leading term.")
