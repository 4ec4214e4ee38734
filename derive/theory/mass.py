"""Scaling a design density to mass 1, which matters for a variance though not for a bias."""

from dataclasses import replace

from sympy import Expr

from derive.algebra.definite import definite
from derive.algebra.export import arranged
from derive.algebra.integrals import named_integral
from derive.errors import InputError
from derive.functions.areas import negative_point
from derive.functions.quadrature import QuadratureError
from derive.problem import T
from derive.theory.setting import Setting


def with_unit_mass(setting: Setting) -> Setting:
    problem, field = setting.problem, setting.field
    density, support = problem.density, problem.support
    if density is None:
        return setting
    span = f"[{support[0]}, {support[1]}]"
    for name, formula in (("density", density), ("variance", problem.variance)):
        at = (
            None if formula is None else negative_point(formula, T, support, field.witness, density)
        )
        if at is not None:
            raise InputError(
                f"A {name} must be real and not negative on the support {span}, but {formula} "
                f"fails at t = {at:.4g}. Give the --support on which it holds."
            )
    try:
        closed, value = definite(field, density, T, support)
    except QuadratureError:
        raise InputError(
            f"A variance needs a density of finite mass, but the integral of {density} over {span} "
            "diverges, or cannot be computed. Give a bounded --support, such as --support 0,1."
        ) from None
    if closed is None and value.contains(1):
        return setting
    mass: Expr = named_integral(density, T, *support) if closed is None else arranged(closed)
    if mass == 1:
        return setting
    return replace(setting, problem=replace(problem, density=density / mass), given_mass=mass)
