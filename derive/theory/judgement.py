"""The driver for a claim: derive the truth as far as the claim goes, and rule on each fit."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from typing import Literal

import sympy as sp
from sympy import Basic, Expr

from derive.errors import InputError
from derive.generic import Generic
from derive.problem import LINE, N, Problem
from derive.theory.derivation import Derivation, Fit, derive_bias
from derive.theory.expansion import Expansion, Term
from derive.theory.mse import MseDerivation, MseFit, derive_mse
from derive.theory.optimum import NoOptimum, Optimum
from derive.theory.referee import Claim, Finding, Referee, Ruling, claimed_series, in_terms_of
from derive.theory.window import Window

Hint = Literal["curvature", "interior"]


@dataclass(frozen=True)
class Judgement:
    degree: int
    truth: Expansion | Optimum | NoOptimum
    ruling: Ruling
    # Formulas that the claim would have been right for.
    hints: tuple[Hint, ...] = ()


@dataclass(frozen=True)
class Trial:
    claim: Claim
    derivation: Derivation | MseDerivation
    # The claim with this problem's values put in.
    in_problem: Expr
    judgements: tuple[Judgement, ...]
    conditions: tuple[Basic, ...]

    @property
    def windows(self) -> tuple[Window, ...]:
        return _windows(self.derivation)


def _windows(derivation: Derivation | MseDerivation) -> tuple[Window, ...]:
    return derivation.windows if isinstance(derivation, MseDerivation) else (derivation.window,)


def try_claim(problem: Problem, claim: Claim) -> Trial:
    trial = _in_every_case(problem, _trial(problem, claim))
    generic = (problem.regression, problem.density) == (None, None)
    if not (trial.windows[0].inward and generic and not problem.discontinuity):
        return trial
    interior = replace(problem, boundary=None, offset=sp.S.Zero, support=LINE)
    try:
        fitting = {j.degree for j in _trial(interior, claim).judgements if j.ruling.correct}
    except InputError:
        return trial
    judgements = (
        replace(j, hints=("interior",)) if j.degree in fitting and not j.ruling.correct else j
        for j in trial.judgements
    )
    return replace(trial, judgements=tuple(judgements))


def _in_every_case(problem: Problem, trial: Trial) -> Trial:
    """Where reading the claim took a sign for granted, as |m″| does, try the other sign too."""
    for condition in trial.windows[0].field.witness.conditions:
        positive = {s for s in condition.free_symbols if _always_positive(s)}
        if (
            condition in trial.conditions
            or condition.rel_op == "!="
            or positive == condition.free_symbols
        ):
            continue
        other = (sp.Lt if ">" in condition.rel_op else sp.Gt)(*condition.args)
        assumptions = (*problem.assumptions, other, *(sp.Gt(s, 0) for s in positive))
        try:
            retrial = _trial(replace(problem, assumptions=assumptions), trial.claim)
        except InputError:
            continue
        wrong = {j.degree for j in retrial.judgements if not j.ruling.correct}
        judgements = (
            replace(j, ruling=Ruling((Finding("case", claimed=other),)))
            if j.degree in wrong and j.ruling.correct
            else j
            for j in trial.judgements
        )
        trial = replace(trial, judgements=tuple(judgements))
    return trial


def _always_positive(symbol: Basic) -> bool:
    if not isinstance(symbol, Generic):
        return symbol == N
    return symbol.order == 0 and symbol.family != "m" if symbol.varies else symbol.order % 2 == 0


def _derived(problem: Problem, claim: Claim) -> Derivation | MseDerivation:
    plain = claim.quantity == "bias" and not problem.discontinuity
    return derive_bias(problem) if plain else derive_mse(problem)


def _truths(derivation: Derivation | MseDerivation, claim: Claim) -> list[Expansion]:
    if isinstance(derivation, MseDerivation) and claim.quantity == "variance":
        return [fit.variance for fit in derivation.fits]
    return [fit.bias for fit in derivation.fits]


def _trial(problem: Problem, claim: Claim) -> Trial:
    derivation = _derived(problem, claim)
    # Taken now, since reading the claim may record conditions of its own.
    held = dict.fromkeys(c for fit in derivation.fits for c in fit.conditions)
    if claim.quantity != "bandwidth":
        derivation = _far_enough(problem, claim, derivation)
    windows = _windows(derivation)
    field = windows[0].field
    formula = _value(claim, derivation)
    judgements = []
    fits: Sequence[Fit | MseFit] = derivation.fits
    for fit, truth in zip(fits, _truths(derivation, claim), strict=True):
        referee = Referee(windows[0], claim.tolerance)
        if claim.quantity == "bandwidth" and isinstance(fit, MseFit):
            best = fit.pointwise
            ruling = (
                Ruling((Finding("nonexistent"),))
                if isinstance(best, NoOptimum)
                else referee.bandwidth(formula, best)
            )
            judgements.append(Judgement(fit.degree, best, ruling))
            continue
        unit = 1 / problem.sample_size if claim.quantity == "variance" else sp.S.One
        series, _ = claimed_series(formula / unit, field)
        ruling = referee.series(series, truth, unit)
        hints: tuple[Hint, ...] = ()
        if isinstance(fit, Fit) and not ruling.correct and truth.leading:
            power = truth.leading.power
            flat = fit.solution.flat_part(power)
            if flat and referee.series(series, replace(truth, terms=(Term(power, flat),))).correct:
                hints = ("curvature",)
        judgements.append(Judgement(fit.degree, truth, ruling, hints))
    return Trial(claim, derivation, formula, tuple(judgements), tuple(held))


def _value(claim: Claim, derivation: Derivation | MseDerivation) -> Expr:
    formula = in_terms_of(claim.formula, _windows(derivation))
    if formula.has(sp.zoo, sp.nan):
        raise InputError(
            f"The claim must have a value, but {claim.formula} divides by zero in this problem. "
            "Check it."
        )
    return formula.xreplace({N: derivation.problem.sample_size})


def _far_enough(
    problem: Problem, claim: Claim, derivation: Derivation | MseDerivation
) -> Derivation | MseDerivation:
    """The truth through the highest power that the claim speaks of, and at least its own first."""
    _, top = claimed_series(_value(claim, derivation), _windows(derivation)[0].field)
    top = top if claim.complete_through is None else max(top, claim.complete_through)
    reached = [truth.through for truth in _truths(derivation, claim)]
    if top <= min(reached):
        return derivation
    order = Fraction(max(top, *reached))
    return _derived(
        replace(problem, order=order)
        if claim.quantity == "bias"
        else replace(problem, variance_order=order),
        claim,
    )
