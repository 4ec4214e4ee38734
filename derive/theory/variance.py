"""The conditional variance, from the sandwich formula and the solver's row w(h)."""

from collections.abc import Sequence
from fractions import Fraction
from math import factorial

from derive.algebra.series import Power, Series, plain, series_sum
from derive.errors import InputError
from derive.theory.expansion import Expansion, Term
from derive.theory.moments import within_reach
from derive.theory.solver import Weights
from derive.theory.window import Window, times


def variance_series(weights: Weights) -> Series:
    """n·Var = ν!²·h^(−1−2ν)·w·S*·w′."""
    window = weights.window
    row = [weights.series(j) for j in range(len(weights.basis))]
    middle = {
        m: window.moment_integral(m, squared=True)
        for m in {times(i, j) for i in weights.basis for j in weights.basis}
    }
    sandwich = series_sum(
        [
            left
            * series_sum(
                [right * middle[times(i, j)] for j, right in zip(weights.basis, row, strict=True)]
            )
            for i, left in zip(weights.basis, row, strict=True)
        ]
    )
    factor = window.scale.inverse() * factorial(window.deriv) ** 2
    return sandwich.scaled(factor, -window.dimension - 2 * window.deriv - window.vanishing)


def require_noise(window: Window) -> None:
    problem = window.setting.problem
    for piece in window.pieces if problem.variance is not None else ():
        leading = piece.noise.leading() if piece.noise else None
        if leading and (window.field.sign(leading[1]) < 0 or (window.whole and leading[0] % 2)):
            raise InputError(
                f"A variance must not be negative, but {problem.variance} is, at or next to "
                f"x = {problem.point}. Check --variance."
            )


def variance_expansion(
    fits: Sequence[Weights], order: Fraction | None, less: Series | None = None
) -> Expansion:
    """Of the sum of independent fits: less any other series: through h^order, or its first term."""
    series = series_sum([variance_series(weights) for weights in fits])
    window = fits[0].window
    noises = [piece.noise for w in fits for piece in w.window.pieces if piece.noise]
    if (
        all(noise.end is not None and noise.leading() is None for noise in noises)
        and window.compact
    ):
        return Expansion((), series.start if order is None else plain(order), None)
    through = series.start + _noise_order(noises) if order is None else plain(order)
    terms = tuple(Term(*term) for term in (series - less if less else series).terms(through))
    remainder = window.next_power(series, through, series.start)
    if less:
        later = (power for power, _ in less.terms(remainder) if power > through)
        remainder = next(later, remainder)
    if tail := window.setting.kernel and window.setting.kernel.tail:
        remainder = within_reach(tail, through, remainder, series.start - 2 * fits[0].degree)
    return Expansion(terms, through, remainder)


def leading_sandwich(weights: Weights) -> tuple[list[Expansion], list[Expansion]]:
    """The w_j and the S*_j, each as far as the leading variance needs, with f at its true scale."""
    window = weights.window
    depth = _noise_order([piece.noise for piece in window.pieces if piece.noise])

    def cut(series: Series, through: Power, parity: int) -> Expansion:
        terms = tuple(Term(*term) for term in series.terms(through))
        return Expansion(terms, through, window.next_power(series, through, parity))

    shift, size = window.vanishing, len(weights.basis)
    row = (weights.series(j).scaled(window.scale.inverse(), -shift) for j in range(size))
    middle = (
        window.moment_integral((j, 0), squared=True).scaled(window.scale, shift)
        for j in range(2 * size - 1)
    )
    return (
        [cut(series, -shift, j + window.deriv) for j, series in enumerate(row)],
        [cut(series, depth + shift, j) for j, series in enumerate(middle)],
    )


def _noise_order(noises: Sequence[Series]) -> Power:
    """The power of the distance with which σ² vanishes at the point; usually 0."""
    return min((lead[0] for noise in noises if (lead := noise.leading())), default=0)
