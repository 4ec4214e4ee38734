"""The steps from the sandwich formula to the variance."""

from math import factorial

from derive.document import Block, Callout, Row
from derive.theory.exhibit import values_in
from derive.theory.mse import MseDerivation, MseFit
from derive.theory.solver import Weights
from derive.theory.variance import leading_sandwich
from derive.writing.equations import values_sentence
from derive.writing.formulas import (
    expansion_tex,
    power_tex,
    series_rows,
    substituted_tex,
    with_remainder,
)
from derive.writing.prose import capitalised, chain, compactly, display, fit_name, say, spans
from derive.writing.terms import Terms


def variance_name(fit: MseFit) -> str:
    return rf"n\,\mathrm{{Var}}_{{{Terms(fit.weights.window).subscript(fit.degree)}}}"


def sandwich(derivation: MseDerivation) -> list[Block]:
    window = derivation.windows[0]
    terms, deriv = Terms(window), window.deriv
    front = factorial(deriv) ** 2
    rescaled = "Here the scale of $f$ matters, so it is the density itself, with mass 1."
    return [
        say(
            "The estimate is a weighted sum of the responses. Given the design points, and "
            "to first",
            "order in $1/n$, its variance has the sandwich form",
        ),
        display(
            Row(
                r"n\,\mathrm{Var}",
                rf"\frac{{{front}}}{{{power_tex(1 + 2 * deriv)}}} \sum_{{j,k}} "
                rf"w_{{j}}\,w_{{k}}\,S^{{*}}_{{j+k}}",
            ),
            Row(
                "S^{*}_{j}",
                rf"\int u^{{j}} K(u)^{{2}}\,\sigma^{{2}}({terms.near})\,f({terms.near})\,du,",
            ),
            label="sandwich",
        ),
        say(
            f"where $w_{{0}}, \\ldots, w_{{p}}$ is row ${deriv}$ of the inverse of the matrix "
            f"$(S_{{j+k}})$ in [[normal]].",
            rescaled if window.setting.problem.density is not None else "",
            "The two sides of the cutoff use different observations, so their variances add."
            if window.only_side
            else "",
        ),
    ]


def _leading_rows(sides: list[Weights]) -> list[Row]:
    """The leading terms of w and S*, for the general fit and then for this one."""
    parts = [leading_sandwich(weights) for weights in sides]
    rows = []
    for name, place in (("w", 0), ("S^{*}", 1)):
        for j in range(len(parts[0][place])):
            rows += compactly(
                chain(f"{name}_{{{j}}}", *(expansion_tex(part[place][j]) for part in parts))
            )
    return rows


def variance_steps(fit: MseFit, general: MseFit | None) -> list[Block]:
    window, name = fit.weights.window, fit_name(fit.degree)
    blocks: list[Block] = []
    for side in fit.sides:
        weights = side.solution.weights
        where = {0: "", 1: ", to the right of the cutoff", -1: ", to the left of the cutoff"}[
            weights.window.only_side
        ]
        both = [general.weights, weights] if general else [weights]
        blocks += [
            say(f"For the {name} fit{where}, the leading terms are"),
            display(*_leading_rows(both)),
        ]
    leading = general and general.variance.leading
    if general and leading:
        values = values_in(leading.coefficient, window, rescaled=False)
        here = values_sentence(values, ratios=False)
        steps = [expansion_tex(general.variance)]
        if here and (substituted := substituted_tex(*leading, values)):
            steps.append(with_remainder([substituted], general.variance.remainder))
        blocks += [
            say("Then [[sandwich]] gives the general formula.", f"Here {here}:" if here else ""),
            display(*chain(variance_name(fit), *steps)),
        ]
    else:
        blocks.append(say("Putting them into [[sandwich]] gives the variance."))
    result = display(*variance_rows(fit), label=f"variance-{fit.degree}")
    return [*blocks, Callout(spans(f"{capitalised(name)} variance"), (result,))]


def variance_rows(fit: MseFit) -> list[Row]:
    return series_rows(variance_name(fit), fit.variance)
