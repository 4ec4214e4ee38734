"""What the numerical check found."""

from collections.abc import Sequence

import sympy as sp
from flint import arb, ctx

from derive.algebra.series import Power
from derive.document import Block, Paragraph, Table, Text
from derive.functions.balls import ball, rational
from derive.generic import Family
from derive.numeric import standins
from derive.numeric.check import NOT_CHECKED, Comparison, Verdict
from derive.numeric.evidence import Evidence
from derive.problem import X
from derive.theory.window import Window
from derive.writing.formulas import interval_tex, maths_list, number_tex, power_tex
from derive.writing.printer import inline, join_terms
from derive.writing.prose import capitalised, say, spans


def verdict_line(verdict: Verdict, what: str = "every coefficient") -> Paragraph:
    if verdict.status == "passed":
        return say(f"Numerical check passed: quadrature confirms {what}.")
    if verdict == NOT_CHECKED:
        return say("*Not checked:* the numerical check was turned off with `--no-check`.")
    return Paragraph((Text("Not checked:", emphasis=True), Text(f" {verdict.reason}.")))


def method(verdict: Verdict) -> Paragraph:
    if verdict.status != "passed":
        return verdict_line(verdict)
    return say(
        "The integrals were also computed by quadrature, with no expansion, at very small "
        "bandwidths",
        "and to many digits. What the series leaves over shrinks at the rate of its "
        "remainder, which",
        "confirms every coefficient.",
    )


def _stand_in_tex(family: Family) -> str:
    terms = (rf"{float(a):g}\,e^{{{float(b):g}(t - x)}}" for a, b in standins.exponentials(family))
    return join_terms(terms)


def test_values(window: Window, evidence: Evidence) -> str:
    """The sentence that names what stands in for generic functions and free parameters."""
    problem = window.setting.problem
    used = []
    regression = window.estimator != "kde"
    if regression and problem.regression is None:
        used.append(f"m(t) = {_stand_in_tex('m')}")
    if problem.density is None:
        used.append(f"f(t) = {_stand_in_tex('f')}")
    if regression and window.with_noise and problem.variance is None:
        used.append(rf"\sigma^{{2}}(t) = {_stand_in_tex('s')}")
    if problem.kernel is None:
        kernel = standins.kernel(0 if regression else window.deriv)
        used.append(rf"K(u) = {inline(kernel.formula)}\text{{ on }}{interval_tex(*kernel.support)}")
    irrelevant = {X} if (problem.regression, problem.density) == (None, None) else set()
    for symbol, value in sorted(evidence.parameters.items(), key=lambda pair: pair[0].name):
        if symbol not in irrelevant:
            used.append(f"{inline(symbol)} = {inline(value)}")
    return f"The numbers are for the test values {maths_list(used)}." if used else ""


def table(
    what: str, columns: Sequence[tuple[str, Power | None]], rows: Sequence[Sequence[Comparison]]
) -> list[Block]:
    """`columns` has the name and the remainder's power of each fit."""
    if not rows:
        return []
    header = ("Fit", "$h$", f"Exact {what}", "Expansion", "Difference", "Scaled")
    body = []
    for k, (name, remainder) in enumerate(columns):
        for place, row in enumerate(rows):
            h, exact, expansion = row[k]
            with ctx.workprec(700):
                difference = exact - expansion
                scaled = remainder is not None and difference / ball(h, {}) ** arb(
                    rational(remainder)
                )
            numbers = [number_tex(exact, 7), number_tex(expansion, 7), number_tex(difference, 3)]
            last = (
                "exact"
                if scaled is False and difference.contains(0)
                else ""
                if scaled is False
                else f"${number_tex(scaled, 4)}$"
            )
            cells = (
                "" if place else capitalised(name),
                f"${_bandwidth_tex(h)}$",
                *(f"${n}$" for n in numbers),
                last,
            )
            body.append(tuple(map(spans, cells)))
    powers = dict.fromkeys(
        f"${power_tex(power) if power else 'h^{0}'}$" for _, power in columns if power is not None
    )
    order = f"by the order of the remainder, {' or '.join(powers)}"
    legend = [
        say(f"The last column is the difference divided {order}. It stays bounded as $h$ shrinks.")
    ]
    return [Table(tuple(map(spans, header)), tuple(body), "lrrrrr"), *(legend if powers else [])]


def _bandwidth_tex(h: sp.Expr) -> str:
    return number_tex(ball(h, {})) if h.is_Rational and 10**30 % h.q == 0 else inline(h)
