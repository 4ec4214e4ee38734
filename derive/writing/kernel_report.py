"""Kernels and their equivalent kernels: tables for a paper, and the working behind them."""

from collections.abc import Sequence
from math import factorial

import sympy as sp
from sympy import Expr

from derive.algebra.export import arranged
from derive.document import Block, Document, Paragraph, Row, Spans, Table, Text
from derive.functions.balls import value_of
from derive.numeric.check import Verdict
from derive.theory.constants import EquivalentKernel, KernelFacts, conversion
from derive.writing import checking, statement
from derive.writing.formulas import bounded_tex, number_tex, power_tex, value_tex
from derive.writing.pages import finished
from derive.writing.printer import bracket, inline
from derive.writing.prose import capitalised, derivative_name, display, heading, say, spans
from derive.writing.terms import Terms

# An exact value longer than this many characters of TeX leaves a table to its decimal.
CELL_WIDTH = 60
TABLE_DIGITS = 5
NONE = spans("none")


def label(facts: KernelFacts, place: int, count: int) -> str:
    shape = facts.window.setting.kernel
    if shape is None:
        return "Generic"
    kernel = shape.kernel
    name = capitalised(kernel.name or ("typed" if count == 1 else f"kernel {place + 1}"))
    return (
        name
        + (f", order {kernel.order}" if kernel.order else "")
        + (", variance 1" if kernel.unit_variance else "")
    )


def _labelled(kernels: Sequence[KernelFacts]) -> list[tuple[str, KernelFacts]]:
    return [(label(facts, k, len(kernels)), facts) for k, facts in enumerate(kernels)]


def _cell(value: Expr | None, exact: bool = True) -> Spans:
    """The exact value with its decimal."""
    if value is None:
        return NONE
    written = inline(value) if value.is_number else bounded_tex(value)
    if value.free_symbols or value.is_Integer:
        return spans(f"${written}$")
    decimal = number_tex(value_of(value, {}), TABLE_DIGITS)
    if not exact or len(written) > CELL_WIDTH:
        return spans(f"${decimal}$")
    relation = (
        "="
        if value.is_Rational and "times" not in decimal and sp.Rational(decimal) == value
        else r"\approx"
    )
    return spans(f"${written} {relation} {decimal}$")


def definitions(kernels: Sequence[KernelFacts]) -> list[Block]:
    rows, remarks = [], []
    for name, facts in _labelled(kernels):
        if shape := facts.window.setting.kernel:
            row = statement.kernel_row(shape)
            rows.append(Row(rf"\text{{{name}:}}\quad K(u)", row.right))
            if shape.given_mass != 1:
                remarks.append(
                    f"{name} has mass ${inline(shape.given_mass)}$ as given, and is shown scaled "
                    "to mass 1."
                )
    if not rows:
        return [say("$K$ is left generic: it is symmetric, with mass 1 and bounded support.")]
    notes = list(
        dict.fromkeys(note for facts in kernels for note in facts.window.setting.problem.notes)
    )
    return [
        display(*rows),
        *([say(*remarks)] if remarks else []),
        *([Paragraph((Text(" ".join(notes)),))] if notes else []),
    ]


def constants_table(kernels: Sequence[KernelFacts]) -> list[Block]:
    orders = {facts.constants.order or 2 for facts in kernels}
    listed = sorted(orders | ({2, 4} if len(kernels) == 1 else {2}))
    header = ["Kernel", *(rf"$\mu_{{{j}}}$" for j in listed), "$R(K)$", "Efficiency", r"$\delta$"]
    rows = []
    for name, facts in _labelled(kernels):
        moments = facts.constants.moments
        rows.append(
            (
                spans(name),
                *(_cell(arranged(moments[j]) if j < len(moments) else None) for j in listed),
                _cell(arranged(facts.constants.roughness)),
                _cell(facts.efficiency, exact=False),
                _cell(facts.canonical),
            )
        )
    return [Table(tuple(map(spans, header)), tuple(rows), "l" + "c" * (len(header) - 1))]


def constants_legend(kernels: Sequence[KernelFacts]) -> Paragraph:
    ordinary = all(facts.constants.order in (2, None) for facts in kernels)
    canonical = (
        r"$\delta = \{R(K)/\mu_{2}^{2}\}^{1/5}$"
        if ordinary
        else r"$\delta = \{R(K)/\mu_{k}^{2}\}^{1/(2k+1)}$, where $\mu_{k}$ is the first moment "
        r"after $\mu_{0}$ that is not zero"
    )
    absent = any(facts.efficiency is None or len(facts.constants.moments) < 5 for facts in kernels)
    return say(
        r"Here $\mu_{j} = \int u^{j} K(u)\,du$, and $R(K) = \nu_{0} = \int K(u)^{2}\,du$ is the "
        "roughness.",
        r"Efficiency is $\sqrt{\mu_{2}}\,R(K)$ for the Epanechnikov kernel over the same for $K$.",
        f"The canonical bandwidth is {canonical}.",
        "An entry is none where a moment does not exist; efficiency needs a non-negative kernel "
        "with $\\mu_{1} = 0$."
        if absent
        else "",
    )


def _where(facts: KernelFacts) -> str:
    window = facts.window
    what = f"the {derivative_name(window.deriv)}" if window.deriv else "the level"
    if not window.inward:
        return f"{what} at an interior point"
    region = Terms(window).region(window.pieces[0])
    near = "next to" if Terms(window).moved else "at"
    return (
        f"{what} {near} the {window.setting.problem.boundary} end of the support, where only "
        f"${region}$ counts"
    )


def _weight_tex(fit: EquivalentKernel) -> str:
    written = value_tex(fit.polynomial)
    written = bracket(written) if arranged(fit.polynomial).is_Add else written
    return "K(u)" if written == "1" else rf"{written}\,K(u)"


def equivalent_rows(kernels: Sequence[KernelFacts]) -> list[Row]:
    return [
        Row(
            (rf"\text{{{name}:}}\quad " if len(kernels) > 1 else "")
            + f"K^{{*}}_{{p={fit.degree}}}(u)",
            _weight_tex(fit),
        )
        for name, facts in _labelled(kernels)
        for fit in facts.fits
    ]


def _fit_values(fit: EquivalentKernel) -> list[Expr | None]:
    constants = fit.constants
    moment = None if constants.order is None else arranged(constants.moments[constants.order])
    return [moment, arranged(constants.roughness), fit.bandwidth and fit.bandwidth.bandwidth]


def equivalents_table(kernels: Sequence[KernelFacts]) -> list[Block]:
    fits = [(name, fit) for name, facts in _labelled(kernels) for fit in facts.fits]
    names = (r"\mu_{q}(K^{*})", "R(K^{*})", "C")
    if any(
        value is not None and value.free_symbols and len(bounded_tex(value)) > CELL_WIDTH
        for _, fit in fits
        for value in _fit_values(fit)
    ):
        return [
            block
            for name, fit in fits
            for block in (
                say(f"{name}, $p = {fit.degree}$, $q = {fit.constants.order}$:"),
                display(
                    *(
                        Row(left, bounded_tex(v))
                        for left, v in zip(names, _fit_values(fit), strict=True)
                        if v is not None
                    )
                ),
            )
        ]
    rows = tuple(
        (
            spans(f"{name}, $p = {fit.degree}$"),
            _cell(sp.S(fit.constants.order)),
            *map(_cell, _fit_values(fit)),
        )
        for name, fit in fits
    )
    header = ("Fit", "$q$", *(f"${name}$" for name in names))
    return [Table(tuple(map(spans, header)), rows, "lcccc")] if rows else []


def equivalents_legend(kernels: Sequence[KernelFacts]) -> list[Block]:
    deriv = kernels[0].window.deriv
    scale, shift = factorial(deriv), f" - {deriv}" if deriv else ""
    once, twice = (rf"{factor}\," if factor > 1 else "" for factor in (scale, scale**2))
    bias = rf"\frac{{{once}\mu_{{q}}(K^{{*}})\,m^{{(q)}}(x)}}{{q!}}\,h^{{q{shift}}}"
    below = rf"n\,{power_tex(1 + 2 * deriv)}\,f(x)"
    best = r"C \left\{\frac{\sigma^{2}(x)}{n\,f(x)\,m^{(q)}(x)^{2}}\right\}^{1/(2q+1)}"
    rows = (
        Row(r"\mathrm{Bias}", bias, r"\approx"),
        Row(
            r"\mathrm{Var}", rf"\frac{{{twice}R(K^{{*}})\,\sigma^{{2}}(x)}}{{{below}}}", r"\approx"
        ),
        Row(r"h^{\mathrm{opt}}", best),
    )
    tilted = any(
        (fit.constants.order or 0) > fit.degree + 1 for facts in kernels for fit in facts.fits
    )
    return [
        say(
            r"Here $\mu_{q}(K^{*})$ is the first moment of $K^{*}$ above the degree that is not "
            "zero. In a flat design,"
        ),
        display(*rows),
        *(
            [
                say(
                    "Where $q > p + 1$, a design that is not flat adds a term of the same order to "
                    "the bias; `derive mse` includes it."
                )
            ]
            if tilted
            else []
        ),
    ]


def working(kernels: Sequence[KernelFacts]) -> list[Block]:
    deriv = kernels[0].window.deriv
    blocks: list[Block] = [
        say(
            "In a flat design the fit of degree $p$ is a kernel average with the *equivalent "
            "kernel*",
            rf"$K^{{*}}(u) = (w_{{0}} + w_{{1}} u + \cdots + w_{{p}} u^{{p}})\,K(u)$, where $w$ is "
            f"row ${deriv}$ of the",
            rf"inverse of the matrix of moments $S_{{j+k}} = \int u^{{j+k}} K(u)\,du$. We estimate "
            f"{_where(kernels[0])}.",
        )
    ]
    if len(kernels) == 1 and kernels[0].fits:
        (piece,) = kernels[0].window.pieces
        top = 2 * max(fit.degree for fit in kernels[0].fits)
        blocks += [
            say("The moments are"),
            display(*(Row(f"S_{{{j}}}", value_tex(piece.moment((j, 0)))) for j in range(top + 1))),
        ]
    rows = equivalent_rows(kernels)
    return blocks + ([say("Solving for $w$ gives"), display(*rows)] if rows else [])


def conversions(kernels: Sequence[KernelFacts]) -> list[Block]:
    (first_name, first), *others = _labelled(kernels)
    sources = {fit.degree: fit for fit in first.fits}
    bandwidths = first.window.setting.problem.bandwidths
    rows = []
    for name, facts in others:
        for fit in facts.fits:
            factor = conversion(sources[fit.degree], fit) if fit.degree in sources else None
            converted = (_cell(factor and factor * h, exact=False) for h in bandwidths)
            rows.append((spans(name), spans(f"${fit.degree}$"), _cell(factor), *converted))
    if not rows:
        return []
    header = ("Kernel", "$p$", "Factor", *(f"$h = {statement.point_tex(h)}$" for h in bandwidths))
    lead = say(
        f"To smooth as much with another kernel, multiply a bandwidth for the first, {first_name}, "
        "by the ratio of their constants $C$."
    )
    return [lead, Table(tuple(map(spans, header)), tuple(rows), "l" + "c" * (len(header) - 1))]


def _caveats(kernels: Sequence[KernelFacts]) -> list[Block]:
    blocks: list[Block] = [
        Paragraph((Text(f"{name}, degree {refusal.degree}: {refusal.error}"),))
        for name, facts in _labelled(kernels)
        for refusal in facts.unfitted
    ]
    found = dict.fromkeys(c for facts in kernels for fit in facts.fits for c in fit.conditions)
    sentence = statement.conditions_sentence(list(found), kernels[0].window.setting.problem)
    return blocks + ([say(sentence)] if sentence else [])


def report(kernels: Sequence[KernelFacts], verdict: Verdict) -> Document:
    converted = conversions(kernels)
    blocks = [
        heading("The kernels" if len(kernels) > 1 else "The kernel"),
        *definitions(kernels),
        *constants_table(kernels),
        constants_legend(kernels),
        heading("Equivalent kernels"),
        *working(kernels),
        *equivalents_table(kernels),
        *equivalents_legend(kernels),
        *_caveats(kernels),
        *([heading("Converting bandwidths"), *converted] if converted else []),
        checking.verdict_line(verdict, "every constant"),
    ]
    return finished(spans("Kernel constants"), blocks, kernels[0].window.setting.problem.notation)


def summary(kernels: Sequence[KernelFacts], verdict: Verdict) -> Document:
    rows = equivalent_rows(kernels) if len(kernels) == 1 else []
    blocks = [
        *definitions(kernels),
        *constants_table(kernels),
        say(
            f"Equivalent kernels for {_where(kernels[0])}, with their bias, variance and bandwidth "
            "constants (`--full` defines them):"
        ),
        *([display(*rows)] if rows else []),
        *equivalents_table(kernels),
        *_caveats(kernels),
        *conversions(kernels),
        checking.verdict_line(verdict, "every constant"),
    ]
    return finished(spans("Kernel constants"), blocks, kernels[0].window.setting.problem.notation)
