"""Two outlines of a bias derivation: the full report, and one screen for the terminal."""

from collections.abc import Sequence

from sympy import Basic

from derive.document import Block, Document, Figure, Spans
from derive.numeric.evidence import Evidence
from derive.theory.derivation import Derivation
from derive.theory.exhibit import Shown, exhibits
from derive.theory.mse import MseDerivation
from derive.writing import cancellation, checking, comparison, equations, statement
from derive.writing.formulas import listed
from derive.writing.pages import finished
from derive.writing.prose import (
    derivative_name,
    display,
    fit_name,
    heading,
    on_one_line,
    say,
    spans,
)
from derive.writing.terms import Terms


def title(derivation: Derivation, quantity: str = "Bias") -> Spans:
    names = [fit_name(fit.degree) for fit in derivation.fits]
    fits = (
        "local polynomial fits"
        if len(names) > 2
        else f"the {listed(names)} fit{'s' * (len(names) > 1)}"
    )
    deriv = derivation.problem.deriv
    return spans(f"{quantity} of {fits}" + (f": the {derivative_name(deriv)}" if deriv else ""))


def all_conditions(derivation: Derivation | MseDerivation) -> list[Basic]:
    return list(dict.fromkeys(c for fit in derivation.fits for c in fit.conditions))


def report(derivation: Derivation, evidence: Evidence, figures: Sequence[Figure] = ()) -> Document:
    window, shown = derivation.window, exhibits(derivation)
    blocks = [
        heading("The problem"),
        statement.model(window),
        *statement.as_read(window),
        *statement.assumptions(window, all_conditions(derivation)),
        *derivation_steps(derivation, shown),
        heading("The fits side by side" if len(shown) > 1 else "Reading the result"),
        *comparison.split(shown),
        *comparison.interpretation(shown),
        comparison.scope(shown),
        *figures,
        heading("Numerical check"),
        checking.method(evidence.verdict),
        *check_table(derivation, evidence),
    ]
    return finished(title(derivation), blocks, derivation.problem.notation)


def derivation_steps(derivation: Derivation, shown: Sequence[Shown], level: int = 1) -> list[Block]:
    blocks = [
        heading("The population fit", level),
        *equations.population_fit(derivation.window),
        heading("Expanding the integrals", level),
        *equations.taylor_expansions(shown),
        *equations.moment_integrals(shown),
    ]
    for one in shown:
        blocks += [
            heading(f"The {fit_name(one.own.fit.degree)} fit", level),
            *cancellation.solution(one),
        ]
    return blocks + [cancellation.unfitted(refusal) for refusal in derivation.unfitted]


def check_table(derivation: Derivation, evidence: Evidence) -> list[Block]:
    columns = [
        (Terms(derivation.window).adjective(fit.degree), fit.bias.remainder)
        for fit in derivation.fits
    ]
    table = checking.table("bias", columns, evidence.table())
    values = checking.test_values(derivation.window, evidence)
    return (
        [
            say("The table sets the exact bias beside the expansion.", values),
            *table,
            *statement.wide_windows(derivation.window),
        ]
        if table
        else []
    )


def summary(derivation: Derivation, evidence: Evidence) -> Document:
    shown, problem = exhibits(derivation), derivation.problem
    blocks = [
        *statement.as_read(derivation.window),
        display(
            *on_one_line([row for fit in derivation.fits for row in cancellation.result_rows(fit)])
        ),
    ]
    blocks += statement.cut_moments(derivation.window)
    remarks = [cancellation.remainder_sentence(fit) for fit in derivation.fits]
    remarks.append(statement.conditions_sentence(all_conditions(derivation), problem))
    blocks += [say(*remarks)] if any(remarks) else []
    blocks += map(cancellation.unfitted, derivation.unfitted)
    blocks += cancellation.in_brief(next((one for one in shown if one.own.cancelled), shown[-1]))
    blocks += check_table(derivation, evidence) if problem.bandwidths else []
    blocks.append(checking.verdict_line(evidence.verdict))
    return finished(title(derivation), blocks, problem.notation)
