"""The constants of a kernel, and the equivalent kernel of a fit with its constants."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from math import factorial

import sympy as sp
from sympy import Basic, Expr

from derive import limits
from derive.algebra.element import Element
from derive.algebra.export import arranged
from derive.algebra.field import Field
from derive.errors import InputError
from derive.generic import generic
from derive.problem import LINE, Kernel, Problem, U
from derive.theory.derivation import Unfitted, conditions
from derive.theory.kernels import KernelShape, resolve_kernel
from derive.theory.moments import GenericIntegrals, MissingMomentError
from derive.theory.optimum import Optimum
from derive.theory.setting import settle
from derive.theory.solver import Weights
from derive.theory.window import Window

# Moments are listed at least up to this one.
LISTED_MOMENTS = 4
# Efficiency is measured against the best non-negative kernel, Epanechnikov's.
OPTIMAL = Kernel(1 - U**2, (-sp.S.One, sp.S.One))


@dataclass(frozen=True, eq=False)
class Constants:
    """Of a kernel W whose first non-zero moment past those that it must have is of this `order`.

    A moment that does not exist is left out.
    """

    moments: tuple[Element, ...]
    roughness: Element
    order: int | None

    def optimum(self, deriv: int, bias_scale: int) -> Optimum | None:
        """For a bias of h^(order−ν)·moment/bias_scale and a variance of roughness/h^(1+2ν)."""
        if self.order is None:
            return None
        bias = arranged(self.moments[self.order] / bias_scale)
        return Optimum(
            bias**2, self.order - deriv, arranged(self.roughness), 1 + 2 * deriv, sp.S.One
        )


@dataclass(frozen=True, eq=False)
class EquivalentKernel:
    """K*(u) = e_ν′ S⁻¹ (1, u, …, u^p)′ K(u) for a flat design, on the window as it is cut."""

    weights: Weights
    constants: Constants

    @property
    def degree(self) -> int:
        return self.weights.degree

    @property
    def conditions(self) -> tuple[Basic, ...]:
        return tuple(c for c in conditions(self.weights) if not c.has(generic("f", 0)))

    @property
    def coefficients(self) -> list[Element]:
        return self.weights.row(0)

    @property
    def polynomial(self) -> Element:
        field = self.weights.field
        return field.dot((c, field.generator(U) ** j) for j, c in enumerate(self.coefficients))

    @property
    def bandwidth(self) -> Optimum | None:
        """Its bandwidth is the C of h = C·{σ²/(n·f·m^(q)²)}^(1/(2q+1))."""
        order = self.constants.order
        return self.constants.optimum(self.weights.window.deriv, factorial(order or 0))


@dataclass(frozen=True, eq=False)
class KernelFacts:
    window: Window
    constants: Constants
    efficiency: Expr | None
    fits: tuple[EquivalentKernel, ...]
    unfitted: tuple[Unfitted, ...]

    @property
    def canonical(self) -> Expr | None:
        """(R/μ_k²)^(1/(2k+1)): at this bandwidth, kernels of order k smooth alike."""
        optimum = self.constants.optimum(0, 1)
        return optimum and replace(optimum, variance=optimum.variance / optimum.balance).bandwidth


def kernel_facts(problem: Problem) -> KernelFacts:
    window = settle(problem, lambda setting: Window(setting, with_noise=True))
    field, shape = window.field, window.setting.kernel
    own = _own_constants(field, shape, "full" if window.inward else "")
    fits, unfitted = [], []
    for degree in problem.degrees:
        try:
            fits.append(equivalent_kernel(Weights(window, degree)))
        except InputError as refusal:
            unfitted.append(Unfitted(degree, str(refusal)))
    efficiency = None
    if own.order == 2 and (shape is None or shape.nonnegative):
        best = _own_constants(field, resolve_kernel(OPTIMAL, field))
        ratio = arranged(best.roughness / own.roughness)
        efficiency = ratio * sp.sqrt(arranged(best.moments[2] / own.moments[2]))
    return KernelFacts(window, own, efficiency, tuple(fits), tuple(unfitted))


def _own_constants(field: Field, shape: KernelShape | None, qualifier: str = "") -> Constants:
    plain, squared = (
        shape.integrals(field, LINE, 1 + (family == "nu"))
        if shape
        else GenericIntegrals(field, family, "line", 1, qualifier)
        for family in ("mu", "nu")
    )
    return _constants(field, plain.plain, squared.plain(0), 0)


def equivalent_kernel(weights: Weights) -> EquivalentKernel:
    (piece,), row = weights.window.pieces, list(enumerate(weights.row(0)))
    roughness = weights.field.dot(
        (a * b, piece.squared_moment((i + j, 0))) for i, a in row for j, b in row
    )

    def moment(j: int) -> Element:
        return weights.against(piece, (j, 0), 0)

    return EquivalentKernel(weights, _constants(weights.field, moment, roughness, weights.degree))


def _constants(
    field: Field, moment: Callable[[int], Element], roughness: Element, degree: int
) -> Constants:
    moments: list[Element] = []
    order = None
    with suppress(MissingMomentError):
        while len(moments) <= max(LISTED_MOMENTS, order or degree + limits.KERNEL_ORDER + 1):
            moments.append(field.clean(moment(len(moments))))
            if order is None and moments[-1] and len(moments) > degree + 1:
                order = len(moments) - 1
    return Constants(tuple(moments), field.clean(roughness), order)


def conversion(source: EquivalentKernel, target: EquivalentKernel) -> Expr | None:
    """What a bandwidth for one is multiplied by to smooth as much with the other."""
    first, second = source.bandwidth, target.bandwidth
    if first is None or second is None or first.root != second.root:
        return None
    return replace(second, variance=second.variance / first.radicand).bandwidth
