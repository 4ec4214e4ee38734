"""A problem made concrete enough to draw: stand-ins for functions, round values for symbols."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import sympy as sp
from sympy import Expr, Symbol

from derive.errors import InputError
from derive.functions.balls import Values
from derive.functions.branches import holds
from derive.functions.witness import Witness
from derive.problem import N, Problem, T, X
from derive.reading.kernels import read_kernel
from derive.reading.scope import Scope
from derive.theory.derivation import Derivation, derive_bias
from derive.theory.setting import parameters
from derive.writing.captions import StandIns

STAND_IN_KERNEL = "epanechnikov"


@dataclass(frozen=True)
class Example:
    derivation: Derivation
    stand_ins: StandIns
    # Whether m or f held the symbol x, so that the example says nothing of other points.
    moves_with_point: bool = False


def example_of(derivation: Derivation) -> Example | None:
    """Round values are preferred unless they hit a special case, with other powers in the bias."""
    problem = replace(
        derivation.problem,
        degrees=tuple(fit.degree for fit in derivation.fits),
        variance=None, weight=None, interval=None, sample_size=N, assumptions=(),
    )  # fmt: skip
    symbols = sorted(parameters(problem), key=str)
    if not (
        symbols
        or None in (problem.regression, problem.density, problem.kernel)
        or derivation.window.with_noise
    ):
        return Example(derivation, StandIns())
    found = None
    for values in _round_values(derivation, symbols):
        try:
            example = _example(problem, values)
        except InputError:
            continue
        if _powers(example.derivation) == _powers(derivation):
            return example
        found = found or example
    return found


def _powers(derivation: Derivation) -> list[object]:
    return [fit.bias.leading and fit.bias.leading.power for fit in derivation.fits]


def _round_values(derivation: Derivation, symbols: list[Symbol]) -> Iterator[Values]:
    """The check's test values, to ever more digits, wherever the result's conditions hold."""
    problem, witness = derivation.problem, derivation.window.field.witness
    exact = {symbol: witness.values[symbol] for symbol in symbols}
    choices = [
        {symbol: sp.Rational(f"{float(value):.{digits}g}") for symbol, value in exact.items()}
        for digits in ((1, 2, 3, 6) if symbols else (1,))
    ]
    unplaced = (problem.regression, problem.density) == (None, None) and X in exact
    if unplaced and all(end.is_infinite or end == X for end in problem.support):
        choices.insert(0, choices[0] | {X: sp.S.Zero})
    for values in choices:
        trial = Witness(witness.values | values)
        try:
            if all(holds(c, trial.peek) for c in (*witness.conditions, *problem.assumptions)):
                yield values
        except InputError:
            continue


def _example(problem: Problem, values: Values) -> Example:
    def bound(formula: Expr) -> Expr:
        return formula.xreplace(values)

    point, (lower, upper) = bound(problem.point), map(bound, problem.support)
    width = upper - lower
    rate = sp.Rational(f"{4 / float(width):.1g}") if width.is_finite else sp.S.One
    step = rate * (T - point)
    # Bounded, so that any kernel may meet them. The design term outweighs the curvature term
    # and has the other sign, which sets the fits well apart.
    stand_ins = StandIns(
        regression=sp.sin(step) + sp.cos(step) if problem.regression is None else None,
        density=sp.exp(-((step - sp.Rational(3, 2)) ** 2) / 2) if problem.density is None else None,
        kernel=read_kernel(STAND_IN_KERNEL, Scope(())) if problem.kernel is None else None,
        values=values,
    )
    kernel = problem.kernel or stand_ins.kernel
    assert kernel is not None
    concrete = replace(
        problem,
        regression=bound(stand_ins.regression or problem.regression),
        density=bound(stand_ins.density or problem.density),
        # Its order and its variance have already been worked into the formula.
        kernel=replace(
            kernel,
            formula=bound(kernel.formula),
            support=(bound(kernel.support[0]), bound(kernel.support[1])),
            order=None,
            unit_variance=False,
        ),
        point=point,
        support=(lower, upper),
        offset=bound(problem.offset),
        bandwidths=tuple(map(bound, problem.bandwidths)),
    )
    moves = any(g is not None and g.has(X) for g in (problem.regression, problem.density))
    return Example(derive_bias(concrete), stand_ins, moves)
