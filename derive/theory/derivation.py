"""The driver: from a problem to the bias of each fit."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeVar

import sympy as sp
from sympy import Basic

from derive.errors import InputError
from derive.generic import Generic, generic
from derive.problem import N, Problem, U
from derive.theory.bias import Bias
from derive.theory.expansion import Expansion
from derive.theory.setting import settle
from derive.theory.solver import Weights
from derive.theory.window import Window

Fitted = TypeVar("Fitted")


@dataclass(frozen=True, eq=False)
class Fit:
    degree: int
    bias: Expansion
    solution: Bias

    @property
    def conditions(self) -> tuple[Basic, ...]:
        return conditions(self.solution.weights)


@dataclass(frozen=True)
class Unfitted:
    """A degree that cannot be fitted, and why."""

    degree: int
    error: str


@dataclass(frozen=True, eq=False)
class Derivation:
    window: Window
    fits: tuple[Fit, ...]
    unfitted: tuple[Unfitted, ...]

    @property
    def problem(self) -> Problem:
        return self.window.setting.problem


def derive_bias(problem: Problem) -> Derivation:
    return fit_window(settle(problem, Window))


def fit_window(window: Window) -> Derivation:
    problem = window.setting.problem

    def fit(degree: int) -> Fit:
        solution = Bias(Weights(window, degree))
        return Fit(degree, solution.expansion(problem.order), solution)

    return Derivation(window, *each_degree(problem.degrees, fit))


def each_degree(
    degrees: tuple[int, ...], fit: Callable[[int], Fitted]
) -> tuple[tuple[Fitted, ...], tuple[Unfitted, ...]]:
    """One degree's refusal leaves the others standing, unless all are refused."""
    fits, unfitted = [], []
    for degree in degrees:
        try:
            fits.append(fit(degree))
        except InputError as refusal:
            unfitted.append(Unfitted(degree, str(refusal)))
    if not fits:
        raise InputError(unfitted[0].error)
    return tuple(fits), tuple(unfitted)


def conditions(weights: Weights) -> tuple[Basic, ...]:
    """What the symbols must satisfy for the results of this fit to hold."""
    setting, ring = weights.window.setting, weights.field.ring
    found = [sp.Gt(generic("f", 0), 0)] if setting.problem.density is None else []
    found += [c for c in weights.field.witness.conditions if not c.has(Generic, N)]
    shape = setting.kernel
    if shape and shape.nonnegative and shape.kernel.formula.free_symbols <= {U}:
        return tuple(found)
    factors = (ring.to_sympy(ring.factor(k)) for k in sorted(weights.denominators()))
    nonzero = (
        sp.Ne(factor, 0, evaluate=False)
        for factor in factors
        if factor.has(Generic) or weights.field.witness.known_sign(factor) is None
    )
    return (*found, *nonzero)
