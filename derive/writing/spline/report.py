"""Two outlines for a smoothing spline: the full report, and one screen for the terminal."""

from dataclasses import replace

from derive.document import Block, Document, Items, Paragraph, Table
from derive.numeric.check import Verdict
from derive.numeric.evidence import Evidence
from derive.theory.optimum import NoOptimum
from derive.theory.spline.derivation import SplineDerivation
from derive.theory.spline.fit import SplineFit
from derive.writing import checking, statement
from derive.writing.formulas import maths_list
from derive.writing.pages import finished
from derive.writing.prose import derivative_name, display, heading, on_one_line, say, spans
from derive.writing.spline import ends, results, steps


def _finished(fit: SplineFit, blocks: list[Block]) -> Document:
    quantity = "Mean squared error" if fit.window.with_noise else "Bias"
    target = f": the {derivative_name(fit.deriv)}" if fit.deriv else ""
    title = f"{quantity} of the {results.spline_name(fit.penalty)}{target}"
    return finished(spans(title), blocks, fit.problem.notation)


def _assumptions(fit: SplineFit) -> list[Block]:
    functions = maths_list(["m", "f", *([r"\sigma^{2}"] if fit.window.with_noise else [])])
    items = (
        f"{functions} are smooth near $x$, and the population fit below exists.",
        r"The penalty is small: every $O(\cdot)$ is for $\lambda \to 0$.",
        statement.conditions_sentence(fit.conditions, fit.problem),
    )
    return [say("We work under these conditions."), Items(tuple(map(spans, filter(None, items))))]


def report(derivation: SplineDerivation, evidence: Evidence) -> Document:
    fit, integration = derivation.fit, derivation.integration
    blocks = [
        heading("The problem"),
        *steps.model(fit),
        *statement.as_read(fit.window),
        *_assumptions(fit),
        heading("The population equation"),
        *steps.population_equation(fit),
        heading("The bias"),
        *steps.bias(fit),
        heading("The equivalent kernel"),
        *steps.equivalent_kernel(fit),
    ]
    if fit.window.with_noise:
        blocks += [heading("The variance"), *steps.variance(fit)]
        blocks += [heading("The best penalty at the point"), *steps.pointwise(fit)]
    blocks += [heading("The ends of the support"), *ends.section(derivation)]
    if integration:
        blocks += [heading("One penalty for the whole curve"), *steps.overall(fit, integration)]
    blocks += [heading("Numerical check"), _method(evidence.verdict), *_tables(fit, evidence)]
    return _finished(fit, blocks)


def _method(verdict: Verdict) -> Block:
    if verdict.status != "passed":
        return checking.verdict_line(verdict)
    return say(
        "The boundary-value problem [[population]] was also solved numerically, with no expansion "
        "in $\\lambda$, for very small $\\lambda$ and to many digits. What each series leaves over "
        "shrinks at the rate of its remainder, which confirms every coefficient. The solution for "
        "a flat design confirms the equivalent kernel."
    )


def _tables(fit: SplineFit, evidence: Evidence) -> list[Block]:
    rows = evidence.table()
    quantities = [("bias", fit.bias)]
    quantities += [(r"$n\,\mathrm{Var}$", fit.variance)] if fit.window.with_noise else []
    blocks = [
        _in_lambda(block)
        for k, (what, series) in enumerate(quantities)
        for block in checking.table(what, [("spline", series.remainder)], [[r[k]] for r in rows])
    ]
    values = checking.test_values(fit.window, evidence)
    return (
        [say("Exact values are set beside the expansions below.", values), *blocks] if rows else []
    )


def _in_lambda(block: Block) -> Block:
    """A table of one fit, which needs no column for its name, or the legend under it."""
    if isinstance(block, Paragraph):
        return Paragraph(results.spans_in_lambda(block.spans))
    assert isinstance(block, Table)
    header = tuple(map(results.spans_in_lambda, block.header[1:]))
    return replace(
        block, header=header, rows=tuple(row[1:] for row in block.rows), align=block.align[1:]
    )


def summary(derivation: SplineDerivation, evidence: Evidence) -> Document:
    fit, integration = derivation.fit, derivation.integration
    blocks = [
        *statement.as_read(fit.window),
        display(*on_one_line(results.result_rows(derivation))),
        say(
            results.remainder_sentence(fit),
            statement.conditions_sentence(fit.conditions, fit.problem),
            f"The local bandwidth is $(\\lambda/f(x))^{{1/{2 * fit.penalty}}}$, and the equivalent "
            f"kernel, of order {fit.kernel.order}, is",
        ),
        display(results.kernel_row(fit)),
    ]
    if fit.window.with_noise and isinstance(fit.pointwise, NoOptimum):
        blocks.append(results.no_optimum(fit.pointwise))
    blocks += ends.in_brief(derivation)
    if integration and isinstance(integration.optimum, NoOptimum):
        blocks.append(results.no_optimum(integration.optimum, overall=True))
    elif integration:
        blocks.append(say(steps.range_sentence(integration)))
    passed = say("Numerical check passed: the boundary-value problem confirms every coefficient.")
    verdict = evidence.verdict
    return _finished(
        fit, [*blocks, passed if verdict.status == "passed" else checking.verdict_line(verdict)]
    )
