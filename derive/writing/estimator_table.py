"""One table of the local constant fit, the local linear fit and the smoothing spline."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import sympy as sp
from sympy import Expr

from derive.algebra.export import arranged
from derive.document import Block, Document, Paragraph, Row, Table, Text
from derive.generic import Generic
from derive.numeric.check import Verdict
from derive.problem import N
from derive.theory.derivation import Fit
from derive.theory.expansion import Expansion
from derive.theory.mse import MseFit
from derive.theory.optimum import NoOptimum, Optimum
from derive.theory.spline.comparison import Contest
from derive.writing import bandwidth, cancellation, checking, statement
from derive.writing.data import Data
from derive.writing.formulas import (
    bounded_tex,
    decimal_expansion_tex,
    expansion_tex,
    maths_list,
    term_tex,
)
from derive.writing.pages import finished
from derive.writing.printer import inline, tex
from derive.writing.prose import capitalised, display, fit_name, heading, say, spans
from derive.writing.spline import ends, results, steps
from derive.writing.terms import SHORT_NAMES

# In characters of TeX. A longer formula goes under the table, and its cell refers to it.
LONGEST_CELL = 90
# Past this length its decimals, if it has any, take its place.
SHORT_CELL = 30


@dataclass(frozen=True)
class _Column:
    name: str
    subscript: str
    # Turns TeX in h into TeX in this estimator's smoothing parameter.
    written: Callable[[str], str]
    general: Expansion
    bias: Expansion
    variance: Expansion | None
    optimum: Optimum | NoOptimum | None
    # Whether the bias is known to have no later power at all.
    terminates: bool = False


def _columns(contest: Contest) -> list[_Column]:
    found = []
    local: Sequence[Fit | MseFit] = contest.local.fits
    for fit, general in zip(local, contest.general, strict=False):
        error = (fit.variance, fit.pointwise) if isinstance(fit, MseFit) else (None, None)
        found.append(
            _Column(fit_name(fit.degree), SHORT_NAMES[fit.degree], str, general, fit.bias, *error)
        )
    spline = contest.spline.fit
    name = results.spline_name(spline.penalty).replace("smoothing ", "")
    noisy = (spline.variance, spline.pointwise) if spline.window.with_noise else (None, None)
    last = _Column(
        name,
        r"\mathrm{SS}",
        results.in_lambda,
        contest.general[-1],
        spline.bias,
        noisy[0],
        noisy[1],
        spline.terminates,
    )
    return [*found, last]


def design_factors(general: Expansion) -> list[Expr]:
    """The functions of f by which terms of a leading bias are multiplied."""
    assert general.leading
    coefficient = arranged(general.leading.coefficient)
    design = [s for s in coefficient.atoms(Generic) if s.family == "f"]
    terms = sp.Add.make_args(sp.expand(coefficient)) if design else ()
    factors = {term.as_independent(*design, as_Add=False)[1] for term in terms}
    return sorted(factors - {sp.S.One}, key=str)


class _Cells:
    """Collects the formulas that are too long for the table."""

    def __init__(self) -> None:
        self.referred: list[Block] = []
        self.exact: list[Row] = []

    def _cell(self, name: str, exact: str, decimal: str | None, front: str = "") -> str:
        if len(exact) <= (SHORT_CELL if decimal else LONGEST_CELL):
            return f"${front} = {exact}$" if front else f"${exact}$"
        row = Row(name, exact, "=" if front else r"\approx")
        if decimal:
            self.exact.append(row)
            return f"${decimal}$"
        label = f"cell-{len(self.referred)}"
        self.referred.append(display(row, label=label))
        return f"see [[{label}]]"

    def leading(self, column: _Column, name: str, series: Expansion | None) -> str:
        assert series
        if (
            series.leading is None
            and series is column.bias
            and column.terminates
            and not series.exact
        ):
            return "below every power"
        if series.leading is None:
            return "exactly $0$" if series.exact else f"${column.written(expansion_tex(series))}$"
        decimal = decimal_expansion_tex(replace(series, terms=(series.leading,)))
        exact = column.written(term_tex(*series.leading))
        name = f"{name}_{{{column.subscript}}}"
        return self._cell(name, exact, decimal and column.written(decimal))

    def best(self, column: _Column) -> str:
        optimum, letter = column.optimum, column.written("h").strip()
        if not isinstance(optimum, Optimum):
            return "none"
        if decimal := bandwidth.approximate_tex(optimum.bandwidth, optimum.root):
            return rf"${letter} \approx {decimal}$"
        name = rf"{letter}_{{{column.subscript}}}^{{\mathrm{{opt}}}}"
        return self._cell(name, bounded_tex(optimum.bandwidth), None, letter)


def _design(column: _Column) -> str:
    factors = design_factors(column.general)
    return maths_list(map(inline, factors)) if factors else "none"


def _rate(column: _Column, which: Callable[[Optimum], Expr]) -> str:
    return f"${tex(N ** -which(column.optimum))}$" if isinstance(column.optimum, Optimum) else ""


def _table(columns: list[_Column], with_noise: bool, narrow: bool) -> list[Block]:
    """On a `narrow` screen each estimator has a row, so that a split keeps the three together."""
    cells = _Cells()
    lines: list[tuple[str, Callable[[_Column], str]]] = [
        ("", lambda c: capitalised(c.name)),
        ("Leading bias", lambda c: cells.leading(c, r"\mathrm{Bias}", c.bias)),
        ("Design factor", _design),
    ]
    if with_noise:
        lines += [
            (r"$n\,\mathrm{Var}$", lambda c: cells.leading(c, r"n\,\mathrm{Var}", c.variance)),
            ("Best smoothing", cells.best),
            ("Its order", lambda c: _rate(c, lambda optimum: optimum.root)),
            ("MSE order", lambda c: _rate(c, lambda optimum: optimum.rate)),
        ]
    rows = [tuple(map(spans, (name, *map(cell, columns)))) for name, cell in lines]
    header, *body = zip(*rows, strict=True) if narrow else rows
    exact: list[Block] = [
        say("With their exact coefficients, the terms in decimals are"),
        display(*cells.exact),
    ]
    table = Table(header, tuple(body), "l" * len(header))
    return [table, *cells.referred, *(exact if cells.exact else [])]


def _remarks(contest: Contest, columns: list[_Column]) -> list[Block]:
    spline = contest.spline.fit
    blocks: list[Block] = [cancellation.unfitted(refusal) for refusal in contest.local.unfitted]
    for column in columns[:-1]:
        if isinstance(column.optimum, NoOptimum):
            text = (
                f"The expansion gives no best bandwidth for the {column.name} fit: "
                f"{column.optimum.reason}."
            )
            blocks.append(Paragraph((Text(text),)))
    if isinstance(columns[-1].optimum, NoOptimum):
        blocks.append(results.no_optimum(columns[-1].optimum))
    local: Sequence[Fit | MseFit] = contest.local.fits
    blocks += [
        say(bandwidth.overreach_sentence(f))
        for f in local
        if isinstance(f, MseFit) and f.overreaches
    ]
    conditions = [c for fit in contest.local.fits for c in fit.conditions]
    moments = r"$\mu_{j} = \int u^{j} K(u)\,du$"
    moments += r" and $\nu_{0} = \int K(u)^{2}\,du$" if spline.window.with_noise else ""
    remainder = results.remainder_sentence(spline)
    return [
        *blocks,
        say(
            "The design factor is how $f$ enters the leading bias for a general $m$ and $f$.",
            f"We write {moments}." if contest.window.setting.kernel is None else "",
            "The spline's $\\lambda$ acts like the bandwidth "
            f"$(\\lambda/f(x))^{{1/{2 * spline.penalty}}}$"
            f" of a kernel of order {spline.kernel.order}.",
            remainder and f"For the spline, {remainder[0].lower()}{remainder[1:]}",
            statement.conditions_sentence(list(dict.fromkeys(conditions)), spline.problem),
        ),
    ]


def report(contest: Contest, verdict: Verdict, full: bool) -> Document:
    spline, columns = contest.spline.fit, _columns(contest)
    with_noise = spline.window.with_noise
    problem = statement.as_read(contest.window)
    table = [*_table(columns, with_noise, narrow=not full), *_remarks(contest, columns)]
    checked = checking.verdict_line(verdict)
    if verdict.status == "passed":
        checked = say(
            "Numerical check passed: quadrature confirms the local fits, and the boundary-value "
            "problem the spline."
        )
    if full:
        local = say("The local fits use a kernel $K$ with the bandwidth $h$.")
        problem = [heading("The problem"), *steps.model(spline), local, *problem]
        table = [heading("The estimators side by side"), *table]
        if at_ends := ends.in_brief(contest.spline):
            table += [heading("The spline at the ends of the support"), *at_ends]
        table.append(heading("Numerical check"))
    quantity = "Mean squared error" if with_noise else "Bias"
    title = spans(f"{quantity} of local fits and a {columns[-1].name}")
    return finished(title, [*problem, *table, checked], spline.problem.notation)


def document(contest: Contest, local: Data, spline: Data) -> Data:
    """The JSON output, from that of the local fits and that of the spline."""
    fits = [{"estimator": "local"} | fit for fit in local["fits"]]
    fits.append({"estimator": "spline"} | spline["fits"][0])
    fitted = (fit for fit in fits if "error" not in fit)
    for fit, general in zip(fitted, contest.general, strict=True):
        fit["design_factors"] = list(map(str, design_factors(general)))
    shared = {key: spline["problem"][key] for key in ("penalty", "f_divided_by")}
    return local | {"problem": local["problem"] | shared | {"estimator": "compare"}, "fits": fits}
