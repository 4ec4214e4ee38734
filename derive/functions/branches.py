"""Choosing the branch of abs, sign, max, min, floor and piecewise definitions."""

from collections.abc import Callable

import sympy as sp
from sympy import Basic, Expr

SWITCHING = (sp.Abs, sp.sign, sp.Max, sp.Min, sp.Piecewise, sp.floor, sp.ceiling)
SIGNS_THAT_SATISFY = {
    "<": (-1,), "<=": (-1, 0), ">": (1,), ">=": (0, 1), "==": (0,), "!=": (-1, 1),
}  # fmt: skip

SignOf = Callable[[Expr], int]


def holds(condition: Basic, sign_of: SignOf) -> bool:
    if isinstance(condition, sp.Rel):
        return sign_of(condition.lhs - condition.rhs) in SIGNS_THAT_SATISFY[condition.rel_op]
    if isinstance(condition, sp.And):
        return all(holds(part, sign_of) for part in condition.args)
    if isinstance(condition, sp.Or):
        return any(holds(part, sign_of) for part in condition.args)
    if isinstance(condition, sp.Not):
        return not holds(condition.args[0], sign_of)
    if isinstance(condition, sp.ITE):
        test, then, otherwise = condition.args
        return holds(then if holds(test, sign_of) else otherwise, sign_of)
    return bool(condition)


def active_branch(node: Expr, sign_of: SignOf, size_of: Callable[[Expr], float]) -> Expr:
    """What a switching node equals where expressions have these signs; nan if it is undefined."""
    if isinstance(node, sp.Piecewise):
        return next((value for value, test in node.args if holds(test, sign_of)), sp.nan)
    first = node.args[0]
    if isinstance(node, sp.Abs):
        return first * sign_of(first)
    if isinstance(node, sp.sign):
        return sp.Integer(sign_of(first))
    if isinstance(node, sp.floor | sp.ceiling):
        nearest = round(size_of(first))
        side = sign_of(first - nearest)
        if side:
            # The step on the other side bounds the region in which this branch holds.
            sign_of(first - nearest - side)
        return sp.Integer(nearest + (min(side, 0) if isinstance(node, sp.floor) else max(side, 0)))
    better = 1 if isinstance(node, sp.Max) else -1
    for other in node.args[1:]:
        if sign_of(other - first) == better:
            first = other
    return first
