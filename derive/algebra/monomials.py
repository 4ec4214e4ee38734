"""A long polynomial as the SymPy expression that SymPy itself would build, many times sooner."""

from bisect import insort
from collections.abc import Iterable
from functools import cache, cmp_to_key

import sympy as sp
from sympy import Basic, Expr


def sum_of_monomials(terms: Iterable[tuple[Expr, list[tuple[Expr, int]]]]) -> Expr:
    """Each term is a number and powers of symbols or their ratios, and no two are like terms.

    SymPy spends its time looking for terms to combine and sorting them by a comparison written in
    Python. Here each distinct factor is ranked once, and the terms are sorted by those ranks.
    """
    parts, power = (
        cache(lambda g: [(s, int(k)) for s, k in g.as_powers_dict().items()]),
        cache(sp.Pow),
    )
    products = []
    for number, factors in terms:
        exponents: dict[Expr, int] = {}
        for generator, exponent in factors:
            for symbol, k in parts(generator):
                exponents[symbol] = exponents.get(symbol, 0) + k * exponent
        products.append((number, [power(symbol, k) for symbol, k in exponents.items() if k]))
    distinct = {part for number, factors in products for part in (number, *factors)}
    rank = {part: k for k, part in enumerate(sorted(distinct, key=cmp_to_key(Basic.compare)))}
    constant, single, longer = [], [], []
    for number, factors in products:
        arguments = [number] * (number is not sp.S.One) + sorted(factors, key=rank.__getitem__)
        if not factors:
            constant.append(number)
        elif len(arguments) == 1:
            single.append(arguments[0])
        else:
            longer.append(((len(arguments), *map(rank.__getitem__, arguments)), arguments))
    ordered = [
        sp.Mul._from_args(arguments, True)
        for _, arguments in sorted(longer, key=lambda pair: pair[0])
    ]
    for term in single:
        insort(ordered, term, key=cmp_to_key(Basic.compare))
    return sp.Add._from_args(constant + ordered, True)
