"""The natural boundary conditions, and what the ends do to the rate."""

from derive.algebra.series import Power
from derive.document import Block, Table
from derive.problem import N
from derive.theory.spline.derivation import SplineDerivation
from derive.theory.spline.ends import INTERIOR_SHARE, End, balanced, layer, worst_share
from derive.theory.spline.fit import SplineFit
from derive.writing.formulas import bounded_tex, listed, maths_list, power_tex
from derive.writing.names import primed
from derive.writing.printer import tex
from derive.writing.prose import say, spans
from derive.writing.spline.results import FIT, in_lambda
from derive.writing.statement import point_tex


def _order(power: Power) -> str:
    return f"${in_lambda(power_tex(power))}$"


def _points(ends: list[End]) -> str:
    return maths_list(f"t = {point_tex(end.point)}" for end in ends)


def _orders(fit: SplineFit) -> range:
    return range(fit.penalty, 2 * fit.penalty)


def conditions_tex(fit: SplineFit, function: str) -> str:
    return " = ".join([*(primed(function, order) for order in _orders(fit)), "0"])


def _verdict(derivation: SplineDerivation) -> str:
    """Whether m meets the conditions."""
    fit = derivation.fit
    conditions = f"the natural boundary conditions ${conditions_tex(fit, 'm')}$"
    if fit.problem.regression is None:
        return f"A generic $m$ does not meet {conditions} at the ends."
    clauses: list[str] = []
    for natural, verb in ((True, "meets"), (False, "fails"), (None, "cannot be expanded to test")):
        if found := [end for end in derivation.ends if end.natural is natural]:
            clauses.append(f"{verb} {'them' if clauses else conditions} at {_points(found)}")
    values = (value for end in derivation.ends for value in end.derivatives if value is not None)
    special = any(value.free_symbols for value in values)
    return f"Here $m$ {listed(clauses)}{', for general values of the parameters' * special}."


def _rate(fit: SplineFit, share: Power) -> str:
    interior = tex(N ** -balanced(fit, INTERIOR_SHARE).rate)
    if share == INTERIOR_SHARE:
        return f"That can slow the integrated error's rate ${interior}$ by a logarithmic factor."
    if share <= 0:
        return "So the integrated error over the whole support does not tend to zero."
    slowed = balanced(fit, share)
    return (
        f"So over the whole support the integrated error falls no faster than "
        f"${tex(N**-slowed.rate)}$, for $\\lambda$ of order ${tex(N**-slowed.root)}$, in place of "
        f"the interior's ${interior}$."
    )


def _effect(derivation: SplineDerivation) -> list[str]:
    share, sentences = worst_share(derivation.ends), []
    if share is not None:
        worst = [end for end in derivation.ends if end.layer and end.layer.share == share]
        sentences += [
            f"The bias next to {_points(worst)} adds a term of order {_order(share)} to the "
            f"integrated squared bias, against {_order(INTERIOR_SHARE)} from the interior.",
            _rate(derivation.fit, share),
        ]
    if unknown := [end for end in derivation.ends if end.vanishing is None]:
        sentences.append(
            f"What happens next to {_points(unknown)} is not determined, because $m$ or $f$ has no "
            "suitable series there."
        )
    return sentences or ["No finite end slows the interior rate."]


def in_brief(derivation: SplineDerivation) -> list[Block]:
    if not derivation.ends or derivation.fit.bias.exact:
        return []
    return [say(_verdict(derivation), *_effect(derivation))]


def _table(derivation: SplineDerivation) -> list[Block]:
    orders = _orders(derivation.fit)
    rows = [
        (
            f"${point_tex(end.point)}$",
            *(
                "infinite" if value is None else f"${bounded_tex(value)}$"
                for value in end.derivatives
            ),
            "met" if end.natural else "not met",
        )
        for end in derivation.ends
        if end.derivatives
    ]
    header = ("End $t$", *(f"${primed('m', order)}(t)$" for order in orders), "Conditions")
    cells = tuple(tuple(map(spans, row)) for row in rows)
    return [Table(tuple(map(spans, header)), cells, "r" * (1 + len(orders)) + "l")] if rows else []


def _layers(derivation: SplineDerivation) -> list[str]:
    """One sentence for each kind of layer."""
    kinds: dict[tuple[object, ...], list[End]] = {}
    for end in derivation.ends:
        kinds.setdefault((end.layer, end.vanishing), []).append(end)
    sentences = []
    for found in kinds.values():
        if one := found[0].layer:
            power = found[0].vanishing
            design = f", where $f$ goes like the power ${power}$ of the distance," if power else ""
            sentences.append(
                f"At {_points(found)}{design} the layer has a width of order {_order(one.width)} "
                f"and a bias of order {_order(one.height)}."
            )
    return sentences


def section(derivation: SplineDerivation) -> list[Block]:
    fit = derivation.fit
    rule = say(
        f"At an end of the support the fit obeys ${conditions_tex(fit, FIT)}$, whatever "
        "$m$ does. Where $m$ does not, the fit leaves it in a thin layer next to that end. The "
        "effect "
        "dies away exponentially, so the series for the bias holds once $x$ is several local "
        "bandwidths from the ends. But the layer can dominate the error integrated with the "
        "weight $f$."
    )
    if not derivation.ends:
        return [rule, _without_ends(fit)]
    positive = "We take $f$ to be positive at the ends." if fit.problem.density is None else ""
    return [
        rule,
        *_table(derivation),
        say(_verdict(derivation), positive, *_layers(derivation), *_effect(derivation)),
    ]


def _without_ends(fit: SplineFit) -> Block:
    if fit.problem.density is not None:
        return say("This design has no finite end, so there is no such condition to test.")
    failed = layer(fit, fit.penalty, 0)
    assert failed
    return say(
        f"At an end where $f > 0$ and ${primed('m', fit.penalty)} \\ne 0$, the layer adds a "
        "term of "
        f"order {_order(failed.share)} to the integrated squared bias, against "
        f"{_order(INTERIOR_SHARE)} from the interior.",
        _rate(fit, failed.share),
        "Give `--support` to test a particular $m$.",
    )
