"""The general derivation that a handout teaches, and how each example stands to it."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal

import sympy as sp

from derive.algebra.export import to_sympy
from derive.problem import LINE, Problem, X
from derive.theory.derivation import Derivation, derive_bias
from derive.theory.exhibit import Shown, exhibits, general_window
from derive.theory.mse import MseDerivation, derive_mse
from derive.theory.window import Window
from derive.theory.working import Working


@dataclass(frozen=True, eq=False)
class Case:
    """A problem as it was read, with its bias and, once asked for, its working and its error."""

    problem: Problem
    title: str = ""

    @cached_property
    def derivation(self) -> Derivation:
        return derive_bias(self.problem)

    @cached_property
    def shown(self) -> list[Shown]:
        return exhibits(self.derivation)

    @cached_property
    def mse(self) -> MseDerivation:
        return derive_mse(replace(self.problem, order=None, bandwidths=()))

    @property
    def window(self) -> Window:
        return self.derivation.window

    @property
    def workings(self) -> dict[int, Working]:
        return {one.own.fit.degree: one.own for one in self.shown}


def generalised(case: Case) -> Problem:
    """The same fits at the same kind of point, for smooth generic m and f.

    The kernel stays only where the formulas for a generic one would not hold, or be too long.
    """
    problem, window = case.problem, case.window
    general = general_window(window, max(problem.degrees))
    if general:
        kernel = problem.kernel if general.setting.kernel else None
    else:
        kernel = problem.kernel if problem.regression is problem.density is None else None
    shape = window.setting.kernel
    kernel = None if shape and shape.tail else kernel
    symbols = problem.offset.free_symbols | (kernel.formula.free_symbols if kernel else set())
    return Problem(
        kernel=kernel,
        point=X,
        support=LINE,
        offset=problem.offset,
        boundary=end_of(window),
        degrees=problem.degrees,
        deriv=problem.deriv,
        assumptions=tuple(c for c in problem.assumptions if c.free_symbols <= symbols),
        notation=problem.notation,
    )


def end_of(window: Window) -> Literal["left", "right"] | None:
    return "left" if window.inward == 1 else "right" if window.inward else None


def same_point(first: Window, second: Window) -> bool:
    """Whether the two have the same kind of point, and the same target."""
    kinds = [(w.inward, w.deriv, w.setting.problem.offset) for w in (first, second)]
    return kinds[0] == kinds[1]


def follows_from(example: Case, lesson: Case) -> bool:
    """Whether putting values into the lesson's formulas solves the example."""
    taught = lesson.workings
    return same_point(example.window, lesson.window) and all(
        one.general is not None
        and (known := taught.get(one.own.fit.degree)) is not None
        and known.power == one.general.power
        and sp.expand(to_sympy(known.total) - to_sympy(one.general.total)) == 0
        for one in example.shown
    )
