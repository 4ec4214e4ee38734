"""The mean squared error for several regressors: the mass of f, and the best shape of window."""

from dataclasses import replace

import sympy as sp
from sympy import Expr

from derive.algebra.definite import definite
from derive.algebra.export import arranged
from derive.algebra.field import Field
from derive.algebra.integrals import named_integral
from derive.errors import InputError
from derive.functions.quadrature import QuadratureError
from derive.functions.segments import inner_point
from derive.functions.witness import Witness
from derive.problem import Problem
from derive.theory.mse import MseDerivation, MseFit, fit_windows
from derive.theory.optimum import NoOptimum, Optimum, raised, written_out
from derive.theory.regressors import RegressorWindow
from derive.theory.setting import Setting, settle


def derive_regressor_mse(problem: Problem) -> MseDerivation:
    def window(setting: Setting) -> RegressorWindow:
        found = RegressorWindow(_with_unit_mass(setting), with_noise=True)
        noise = found.pieces[0].noise
        if problem.variance is not None and noise and setting.field.sign(noise.at(0)) <= 0:
            raise InputError(
                "With several regressors the variance must be positive at x, but "
                f"{problem.variance} is not. Move x."
            )
        return found

    return fit_windows((settle(problem, window),))


def _with_unit_mass(setting: Setting) -> Setting:
    problem = setting.problem
    if problem.density is None:
        return setting
    mass = _mass(problem.density, setting)
    if mass == 1:
        return setting
    return replace(
        setting, problem=replace(problem, density=problem.density / mass), given_mass=mass
    )


def _mass(density: Expr, setting: Setting) -> Expr:
    """One variable at a time, with those that are left held at test values."""
    problem, witness = setting.problem, setting.field.witness
    assert problem.regressors
    box = f"[{problem.support[0]}, {problem.support[1]}]"
    variables = [sp.Dummy(real=True) for _ in problem.regressors.variables]
    mass = density.xreplace(dict(zip(problem.regressors.variables, variables, strict=True)))
    inner = inner_point(*problem.support).xreplace(witness.values)
    for variable in variables:
        field = Field(Witness(witness.values | {v: inner for v in variables if v != variable}))
        constant, varying = sp.factor_terms(mass).as_independent(variable, as_Add=False)
        try:
            closed = definite(field, varying, variable, problem.support).closed
        except QuadratureError:
            raise InputError(
                f"A variance needs a density of finite mass, but the integral of {density} with "
                f"each regressor in {box} does not converge. Give a bounded --support."
            ) from None
        alone = varying.free_symbols.isdisjoint(set(variables) - {variable})
        if not alone and (
            closed is None or any(c.has(*variables) for c in field.witness.conditions)
        ):
            raise InputError(
                f"A variance needs the mass of f, but {density} cannot be integrated one regressor "
                "at a time in closed form. Use a product of densities, or leave f generic."
            )
        mass = constant * (
            named_integral(varying, variable, *problem.support)
            if closed is None
            else arranged(closed)
        )
    return arranged(setting.field.convert(mass))


def best_bandwidths(fit: MseFit) -> tuple[Optimum, ...] | NoOptimum:
    """One optimum for each regressor, whose `bandwidth` is that regressor's.

    With a bias Σ b_i·h_i², the product of the h_i is largest when the terms are all equal.
    """
    regressors, field, common = (
        fit.window.setting.problem.regressors,
        fit.window.field,
        fit.pointwise,
    )
    assert regressors
    if isinstance(common, NoOptimum):
        return common
    assert fit.bias.leading
    if common.bias_power != 2:
        return NoOptimum(
            "the ratios of the bandwidths have a closed form only for a bias of second order"
        )
    bias, ratios = arranged(fit.bias.leading.coefficient), regressors.ratios
    parts = [
        arranged(
            field.clean(
                field.convert(bias.xreplace({c: sp.Integer(int(c == ratio)) for c in ratios}))
            )
        )
        for ratio in ratios
    ]
    signs = {field.witness.known_sign(part) for part in parts}
    if 0 in signs or {1, -1} <= signs:
        return NoOptimum(
            "the regressors' shares of the leading bias do not all have one sign, so it can be "
            "cancelled, or one bandwidth made large, at no cost of this order"
        )
    d = len(ratios)
    variance = written_out(common.variance).xreplace(dict.fromkeys(ratios, sp.S.One))
    # In terms of h_i alone: h_j = h_i·√(b_i/b_j).
    return tuple(
        replace(
            common,
            squared_bias=(d * own) ** 2,
            variance=variance * sp.Mul(*(raised(other / own, sp.S.Half) for other in parts)),
        )
        for own in parts
    )
