"""The outlines for a kernel density estimate."""

from functools import partial

import sympy as sp

from derive.document import Block, Callout, Document, Row
from derive.numeric.check import combined
from derive.numeric.evidence import Evidence, MseEvidence
from derive.problem import N, U
from derive.theory.density_estimate import normal_reference
from derive.theory.derivation import Derivation, Fit
from derive.theory.integrated import Integration
from derive.theory.mse import MseDerivation
from derive.theory.window import Window
from derive.theory.working import taylor_terms
from derive.writing import bandwidth, bias_report, cancellation, checking, mse_report, statement
from derive.writing.formulas import expansion_tex, power_tex, value_tex
from derive.writing.names import primed
from derive.writing.pages import finished
from derive.writing.printer import tex
from derive.writing.prose import derivative_name, display, heading, on_one_line, say, spans
from derive.writing.terms import Terms
from derive.writing.variance import variance_rows


def _weight(window: Window) -> str:
    """W(u), in terms of K."""
    return "-" * (window.deriv % 2) + f"{primed('K', window.deriv)}(u)"


def _estimate(window: Window) -> str:
    return primed(r"\hat{f}", window.deriv) + f"({Terms(window).at})"


def _problem(derivation: Derivation) -> list[Block]:
    window = derivation.window
    return [
        heading("The problem"),
        say(
            r"We observe independent draws $X_{1}, \ldots, X_{n}$ from a density $f$, and "
            "estimate it by"
        ),
        display(
            Row(r"\hat{f}(x)", r"\frac{1}{n\,h} \sum_{i=1}^{n} K\left(\frac{X_{i} - x}{h}\right).")
        ),
        *statement.as_read(window),
        *statement.assumptions(window, bias_report.all_conditions(derivation)),
    ]


def _bias_steps(fit: Fit) -> list[Block]:
    window, terms = fit.solution.window, Terms(fit.solution.window)
    top = (
        fit.bias.leading.power if fit.bias.leading else min(fit.solution.usual, fit.bias.through)
    ) + window.deriv
    weight = "W(u)" if window.deriv else "K(u)"
    scale = rf"\frac{{1}}{{{power_tex(window.deriv)}}} " if window.deriv else ""
    rows, moments = [], []
    for piece in window.pieces:
        side = rf" \quad\text{{for }}{terms.region(piece)}" if len(window.pieces) > 1 else ""
        series = taylor_terms(piece.regression, top)
        rows.append(
            Row(f"f({terms.near})", expansion_tex(series, partial(terms.distance, piece)) + side)
        )
        limits = "" if window.whole else f"_{{{terms.region(piece)}}}"
        for power, _ in series.terms:
            integrand = tex.product(terms.distance(piece, power), sp.Function(weight[0])(U))
            integrand = f"({integrand})" if integrand[0] == "-" else integrand
            moments.append(
                Row(
                    rf"\int{limits} {integrand}\,du",
                    value_tex(window.field.clean(piece.moment((0, power)))),
                )
            )
    integrated: list[Block] = [
        say("Put this into [[mean]], integrate term by term with"),
        display(*moments),
    ]
    return [
        heading("The bias"),
        say(
            f"Differentiating the estimate turns $K(u)$ into $W(u) = {_weight(window)}$."
            if window.deriv
            else "",
            f"Every term of the sum has the same mean. With $u = (X - {terms.at})/h$,",
        ),
        display(
            Row(
                rf"\mathrm{{E}}\,{_estimate(window)}",
                rf"{scale}\int {weight}\,f({terms.near})\,du.",
            ),
            label="mean",
        ),
        say(
            "This is exact for every $n$. No normal equations are solved, and nothing is divided "
            "by $f(x)$. Expand $f$ about $x$:"
        ),
        display(*rows),
        *(integrated if moments else []),
        say(
            f"{'and' if moments else 'Put this into [[mean]] and'} subtract the target "
            f"${terms.target}$."
        ),
        cancellation.result(fit),
        *([say(meaning)] if (meaning := _meaning(fit)) else []),
    ]


def _meaning(fit: Fit) -> str:
    window, leading = fit.solution.window, fit.bias.leading
    if leading is None:
        return ""
    if leading.power <= 0:
        cause = (
            "Part of the kernel's mass falls outside the support, where there are no observations, "
            "and nothing makes up for it."
            if window.inward
            else "The window averages over both sides of a point where they differ."
        )
        return (
            "The bias does not vanish as $h \\to 0$, so the estimate is *not consistent* here. "
            f"{cause}"
        )
    shape = window.setting.kernel
    if window.whole and leading.power > 2 and shape and not shape.nonnegative:
        return (
            "The kernel is negative in places. That lets its low moments vanish and the bias "
            "shrink faster, but the estimate can be negative."
        )
    if (
        window.whole
        and leading.power == 2
        and not window.deriv
        and (not shape or shape.nonnegative)
    ):
        return (
            "The bias has the sign of $f''(x)$: smoothing fills valleys and trims peaks. The "
            "gradient $f'(x)$ does not enter, unlike in a local constant regression."
        )
    return ""


def _finished(derivation: Derivation, quantity: str, blocks: list[Block]) -> Document:
    deriv = derivation.problem.deriv
    title = f"{quantity} of the kernel density estimate" + (
        f": the {derivative_name(deriv)}" if deriv else ""
    )
    return finished(spans(title), blocks, derivation.problem.notation)


def _remarks(derivation: Derivation) -> list[Block]:
    (fit,) = derivation.fits
    inconsistent = fit.bias.leading and fit.bias.leading.power <= 0
    remarks = [
        cancellation.remainder_sentence(fit),
        _meaning(fit) if inconsistent else "",
        statement.conditions_sentence(fit.conditions, derivation.problem),
    ]
    return [say(*remarks)] if any(remarks) else []


def bias_document(derivation: Derivation, evidence: Evidence, full: bool) -> Document:
    (fit,) = derivation.fits
    table = (
        bias_report.check_table(derivation, evidence)
        if full or derivation.problem.bandwidths
        else []
    )
    if full:
        blocks = [
            *_problem(derivation),
            *_bias_steps(fit),
            heading("Numerical check"),
            checking.method(evidence.verdict),
            *table,
        ]
    else:
        result = display(*on_one_line(cancellation.result_rows(fit)))
        blocks = [
            *statement.as_read(derivation.window),
            result,
            *_remarks(derivation),
            *table,
            checking.verdict_line(evidence.verdict),
        ]
    return _finished(derivation, "Bias", blocks)


def _reference(window: Window) -> list[Block]:
    optimum = normal_reference(window)
    if optimum is None:
        return []
    rule = rf"h = C\,\param{{s}}\,{tex(N**-optimum.root)}"
    return [
        say(
            f"If $f$ were normal with standard deviation $\\param{{s}}$, the global bandwidth "
            f"would be ${rule}$. This normal-reference constant is"
        ),
        display(*on_one_line(bandwidth.value_rows("C", optimum.bandwidth))),
    ]


def mse_document(
    derivation: MseDerivation, integration: Integration | None, checked: MseEvidence, full: bool
) -> Document:
    (fit,), bias, window = derivation.fits, derivation.side(0), derivation.windows[0]
    if not full:
        blocks = mse_report.in_brief(derivation, integration, checked, _reference(window))
        return _finished(bias, "Mean squared error", blocks)
    assert integration
    weight, near = "W(u)" if window.deriv else "K(u)", Terms(window).near
    second = rf"\frac{{1}}{{{power_tex(1 + 2 * window.deriv)}}} \int {weight}^{{2}}\,f({near})\,du"
    blocks = [
        *_problem(bias),
        *_bias_steps(fit.sides[0]),
        heading("The variance"),
        say("The estimate is a mean of $n$ independent terms, so exactly"),
        display(
            Row(r"n\,\mathrm{Var}", rf"{second} - \{{\mathrm{{E}}\,{_estimate(window)}\}}^{{2}}.")
        ),
        say(
            "The square of the mean is of smaller order than the integral. Expanding both as "
            "before gives the variance."
        ),
        Callout(spans("Variance"), (display(*variance_rows(fit), label="variance"),)),
        heading("The best bandwidth at the point"),
        *bandwidth.pointwise(fit, None),
        heading("One bandwidth for the whole curve"),
        *mse_report.range_blocks(derivation, integration),
        *bandwidth.overall(fit, integration),
        *_reference(window),
        heading("Numerical check"),
        checking.method(combined(checked.verdicts)),
        *mse_report.tables(derivation, checked),
    ]
    return _finished(bias, "Mean squared error", blocks)
