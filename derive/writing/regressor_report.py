"""The outlines for several regressors: the steps in multi-index notation."""

from dataclasses import replace

from derive.document import Block, Callout, Document, Items, Paragraph, Row, Table, Text
from derive.numeric.check import Verdict, combined
from derive.numeric.evidence import Evidence, MseEvidence
from derive.problem import LINE, H, N, Regressors
from derive.theory.derivation import Derivation
from derive.theory.exhibit import Shown
from derive.theory.mse import MseDerivation, MseFit
from derive.theory.optimum import NoOptimum, Optimum
from derive.theory.regressor_mse import best_bandwidths
from derive.theory.window import Monomial, Window
from derive.theory.working import Working, baseline_degree, work_out
from derive.writing import bandwidth, bias_report, cancellation, checking, comparison, statement
from derive.writing.formulas import expansion_tex, interval_tex, maths_list, power_tex
from derive.writing.mse_report import result_rows
from derive.writing.names import name_tex
from derive.writing.pages import finished
from derive.writing.printer import as_typed, tex
from derive.writing.prose import capitalised, display, fit_name, heading, on_one_line, say, spans
from derive.writing.variance import variance_rows


def _regressors(window: Window) -> Regressors:
    regressors = window.setting.problem.regressors
    assert regressors
    return regressors


def _subscript(window: Window, monomial: Monomial) -> str:
    """0 for the constant, else the regressors that the monomial multiplies."""
    names = _regressors(window).names
    axes = (name_tex(name) for name, k in zip(names, monomial, strict=True) for _ in range(int(k)))
    return rf"\param{{{' '.join(axes) or 0}}}"


def as_read(window: Window) -> list[Block]:
    problem, several = window.setting.problem, _regressors(window)
    variables = ", ".join(rf"\param{{{name_tex(name)}}}" for name in several.names)
    names = {"m": "m", "f": "f"} | ({"s": r"\sigma^{2}"} if window.with_noise else {})
    rows = [
        Row(f"{name}({variables})", as_typed(formula))
        for family, name in names.items()
        if (formula := problem.formula(family)) is not None
    ]
    rows += [statement.kernel_row(window.setting.kernel)] if window.setting.kernel else []
    point = ", ".join(map(statement.point_tex, several.point))
    box = (
        ""
        if problem.support == LINE
        else f"Each regressor lies in ${interval_tex(*problem.support)}$."
    )
    kernel = (
        "The weight of a point $u$ is proportional to $K(\\|u\\|)$, a spherical kernel."
        if several.spherical
        else "The weight of a point $u$ is the product of $K$ over its coordinates."
    )
    widths = (
        f"The bandwidths are {maths_list(tex.product(c, H) for c in several.ratios)}."
        if several.separate
        else "All regressors share the bandwidth $h$."
    )
    return [
        say(
            f"There are $d = {window.dimension}$ regressors, $({variables})$, and the target is "
            "$m(x)$ at the",
            f"interior point $x = ({point})$.",
            box,
            statement.generic_sentence(window, with_support=False),
            "We are given" if rows else "",
        ),
        *([display(*rows)] if rows else []),
        say(kernel, widths, "Subscripts on $m$ and $f$ are partial derivatives."),
        *statement.remarks(window),
    ]


def _assumptions(derivation: Derivation) -> list[Block]:
    window = derivation.window
    moments = (
        r"$\mu_{j} = \int u_{1}^{j} K\,du$ and $\nu_{j} = \int u_{1}^{j} K^{2}\,du$, over all $d$ "
        "coordinates"
        if _regressors(window).spherical
        else r"$\mu_{j} = \int u^{j} K(u)\,du$ and $\nu_{j} = \int u^{j} K(u)^{2}\,du$, in one "
        "coordinate"
    )
    items = (
        "The functions are smooth near $x$.",
        f"$K$ is symmetric. Its moments are {moments}.",
        r"The bandwidth is small: every $O(\cdot)$ is for $h \to 0$.",
        statement.conditions_sentence(bias_report.all_conditions(derivation), derivation.problem),
    )
    return [say("We work under these conditions."), Items(tuple(spans(i) for i in items if i))]


def _population_fit(window: Window) -> list[Block]:
    step = "x + hu" if not _regressors(window).separate else "x + Hu"
    scaling = (
        " Here $H$ is the diagonal matrix of bandwidths." if _regressors(window).separate else ""
    )
    return [
        say(
            "The fit is a polynomial of total degree $p$ in the coordinates of $u$, where a design "
            "point is",
            f"$X = {step}$.{scaling} Write $u^{{j}}$ for a monomial, so that $j$ is a multi-index. "
            "As with one",
            "regressor, the population fit depends on",
        ),
        display(
            Row("S_{j}", rf"\int u^{{j}} K(u)\,f({step})\,du"),
            Row("T_{j}", rf"\int u^{{j}} K(u)\,\{{m({step}) - m(x)\}}\,f({step})\,du."),
            label="moments",
        ),
        say(
            "Let $w$ be the row of the inverse of the matrix $(S_{j+k})$ that belongs to the "
            "constant. The bias is"
        ),
        display(Row(r"\mathrm{Bias}", r"\sum_{j} w_{j} T_{j}."), label="normal"),
    ]


def _integrals(working: Working) -> list[Block]:
    window, degree = working.fit.solution.window, working.fit.degree
    if not working.t:
        return [
            say(
                "The fit reproduces polynomials, so the Taylor polynomial of $m$ of degree",
                f"${baseline_degree(working.fit)}$ can be taken off in $T_{{j}}$ in place of "
                "$m(x)$.",
            )
        ]
    rows = [
        Row(f"{letter}_{{{_subscript(window, j)}}}", expansion_tex(expansion))
        for letter, basis, found in (
            ("S", window.basis(2 * degree), working.s),
            ("T", window.basis(degree), working.t),
            ("w", window.basis(degree), working.w),
        )
        for j, expansion in zip(basis, found, strict=True)
        if expansion.terms
    ]
    scaled = (
        "With $f$ scaled to $f(x) = 1$, which changes no fit, expanding"
        if window.setting.problem.density is not None
        else "Expanding"
    )
    return [
        say(
            f"{scaled} $m$ and $f$ in [[moments]] and inverting the matrix gives, apart from "
            "entries that are negligible here,"
        ),
        display(*rows),
    ]


def _product_rows(working: Working) -> list[Row]:
    return [
        Row(
            "w_{0} T_{0}" if not k else rf"\sum_{{|j|={k}}} w_{{j}} T_{{j}}",
            cancellation.product_tex(parts, 1, working),
        )
        for k, parts in enumerate(working.products)
    ]


def _design_verdict(working: Working) -> str:
    order = f"at order ${power_tex(working.power)}$"
    design = [part for part in working.cancelled if part.design_order]
    gradients = r"$\nabla m \cdot \nabla f/f$"
    if design and working.fit.degree == 1 and working.power == 2:
        return (
            f"The marked terms are the product of the gradients, {gradients}, with opposite signs. "
            f"They cancel, and no design term is left {order}."
        )
    marked = "The marked terms cancel. " if working.cancelled else ""
    if working.design and working.fit.degree == 0 and working.power == 2:
        return f"The product of the gradients, {gradients}, survives {order}."
    if working.design:
        return f"{marked}A design term survives {order}."
    return (
        f"{marked}No design term is left {order}."
        if design
        else f"{marked}There is no design term {order} in this problem."
    )


def _bias_steps(derivation: Derivation) -> list[Block]:
    workings = [work_out(fit) for fit in derivation.fits]
    blocks = [
        heading("The problem"),
        statement.model(derivation.window),
        *as_read(derivation.window),
        *_assumptions(derivation),
        heading("The population fit"),
        *_population_fit(derivation.window),
    ]
    for working in workings:
        blocks += [
            heading(f"The {fit_name(working.fit.degree)} fit"),
            *_integrals(working),
            say(
                "The terms of [[normal]] are"
                if working.fit.degree
                else "The one term of [[normal]] is"
            ),
            display(*_product_rows(working)),
            say(_design_verdict(working)),
            cancellation.result(working.fit),
        ]
    shown = [Shown(working, None) for working in workings]
    blocks += map(cancellation.unfitted, derivation.unfitted)
    return [*blocks, heading("Curvature and design"), *comparison.split(shown)]


def _method(verdict: Verdict) -> list[Block]:
    if verdict.status != "passed":
        return [heading("Numerical check"), checking.verdict_line(verdict)]
    return [
        heading("Numerical check"),
        say(
            "The fit was also computed from values of the functions on a grid in the window, "
            "with no",
            "expansion, at very small bandwidths and to many digits. What the series leaves over "
            "shrinks",
            "at the rate of its remainder, which confirms every coefficient.",
        ),
    ]


def _finished(derivation: Derivation, quantity: str, blocks: list[Block]) -> Document:
    title = (
        *bias_report.title(derivation, quantity),
        *spans(f", with {derivation.window.dimension} regressors"),
    )
    return finished(title, blocks, derivation.problem.notation)


def bias_document(derivation: Derivation, evidence: Evidence, full: bool) -> Document:
    if full:
        return _finished(derivation, "Bias", [*_bias_steps(derivation), *_method(evidence.verdict)])
    results = [row for fit in derivation.fits for row in cancellation.result_rows(fit)]
    working = work_out(derivation.fits[-1])
    remarks = [
        *map(cancellation.remainder_sentence, derivation.fits),
        statement.conditions_sentence(bias_report.all_conditions(derivation), derivation.problem),
    ]
    blocks = [
        *as_read(derivation.window),
        display(*on_one_line(results)),
        *([say(*remarks)] if any(remarks) else []),
    ]
    if working.cancelled and working.fit.degree == 1:
        blocks += [
            say(
                "With $w$ the first row of the inverse moment matrix, the local linear bias is the "
                "sum of"
            ),
            display(*_product_rows(working)),
            say(_design_verdict(working)),
        ]
    blocks += [
        *map(cancellation.unfitted, derivation.unfitted),
        checking.verdict_line(evidence.verdict),
    ]
    return _finished(derivation, "Bias", blocks)


def _separate(fit: MseFit) -> list[Block]:
    several = _regressors(fit.window)
    if not several.separate or isinstance(fit.pointwise, NoOptimum):
        return []
    best, name = best_bandwidths(fit), fit_name(fit.degree)
    if isinstance(best, NoOptimum):
        return [
            Paragraph((Text(f"The {name} fit has no best ratios of bandwidths: {best.reason}."),))
        ]
    rows = [
        row
        for regressor, optimum in zip(several.names, best, strict=True)
        for row in bandwidth.value_rows(
            rf"h_{{\param{{{name_tex(regressor)}}}}}", optimum.bandwidth, optimum.root
        )
    ]
    return [
        say(
            f"If the ratios are free as well, the {name} error is least when every regressor adds "
            "the same",
            "share to the bias. Provided that the shares have one sign, the bandwidths are",
        ),
        display(*rows),
    ]


def _dimensions(fit: MseFit) -> list[Block]:
    """The same balance of bias and variance, with only the number of regressors changed."""
    optimum, own = fit.pointwise, fit.window.dimension
    if not isinstance(optimum, Optimum):
        return []
    counts = sorted({1, 2, 3, 5, 10, own})
    rates = (replace(optimum, variance_power=d).rate for d in counts)
    b = 2 * optimum.bias_power
    return [
        say(
            f"The {fit_name(fit.degree)} bias is of order ${power_tex(optimum.bias_power)}$, while "
            "the variance is of order",
            rf"$1/(n\,h^{{d}})$. So the error falls like $n^{{-{b}/(d+{b})}}$, ever more slowly as "
            "regressors are added:",
        ),
        Table(
            (spans("Regressors"), *(spans(f"${d}$") for d in counts)),
            ((spans("Error"), *(spans(f"${tex(N**-rate)}$") for rate in rates)),),
            "l" + "c" * len(counts),
        ),
    ]


def mse_document(derivation: MseDerivation, checked: MseEvidence, full: bool) -> Document:
    bias, verdict = derivation.side(0), combined(checked.verdicts)
    if not full:
        blocks = as_read(bias.window)
        for fit in derivation.fits:
            blocks.append(display(*on_one_line(result_rows(fit, None))))
            blocks += (
                [bandwidth.no_optimum(fit, fit.pointwise)]
                if isinstance(fit.pointwise, NoOptimum)
                else _separate(fit)
            )
        held = statement.conditions_sentence(bias_report.all_conditions(bias), bias.problem)
        blocks += [
            *([say(held)] if held else []),
            *_dimensions(derivation.fits[-1]),
            *map(cancellation.unfitted, derivation.unfitted),
        ]
        return _finished(bias, "Mean squared error", [*blocks, checking.verdict_line(verdict)])
    volume = tex.product(H**bias.window.dimension, *_regressors(bias.window).ratios)
    blocks = [
        *_bias_steps(bias),
        heading("The variance"),
        say("Given the design points, and to first order in $1/n$, the variance is"),
        display(
            Row(
                r"n\,\mathrm{Var}",
                rf"\frac{{1}}{{{volume}}} \sum_{{j,k}} w_{{j}}\,w_{{k}}\,S^{{*}}_{{j+k}},",
            )
        ),
        say(
            r"where $S^{*}_{j}$ is $S_{j}$ with $K^{2}\,\sigma^{2}$ in place of $K$, and $f$ has "
            "mass 1."
        ),
    ]
    for fit in derivation.fits:
        blocks.append(
            Callout(
                spans(f"{capitalised(fit_name(fit.degree))} variance"),
                (display(*variance_rows(fit), label=f"variance-{fit.degree}"),),
            )
        )
    blocks.append(heading("The best bandwidth"))
    for fit in derivation.fits:
        blocks += [*bandwidth.pointwise(fit, None), *_separate(fit)]
    blocks += (
        [heading("The cost of dimension"), *cost]
        if (cost := _dimensions(derivation.fits[-1]))
        else []
    )
    return _finished(bias, "Mean squared error", [*blocks, *_method(verdict)])
