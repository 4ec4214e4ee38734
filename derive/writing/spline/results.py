"""A spline's results as rows, and the sentences that go with them in every outline."""

import re
from collections.abc import Iterable
from dataclasses import replace

import sympy as sp

from derive.document import Code, Math, Paragraph, Row, Spans, Text
from derive.theory.optimum import NoOptimum, Optimum
from derive.theory.spline.derivation import SplineDerivation
from derive.theory.spline.fit import SplineFit
from derive.writing.bandwidth import value_rows
from derive.writing.formulas import series_rows
from derive.writing.notation import TOKEN
from derive.writing.printer import inline, join_terms, tex

FIT = r"\bar{m}"
BIAS = r"\mathrm{Bias}_{\mathrm{SS}}"
VARIANCE = r"n\,\mathrm{Var}_{\mathrm{SS}}"
SPLINE_NAMES = {1: "linear", 2: "cubic", 3: "quintic"}


def in_lambda(tex: str) -> str:
    """TeX that was written for a bandwidth h."""
    return TOKEN.sub(
        lambda token: r"\lambda " if token["symbol"] == "h" else token[0], tex
    ).replace(r"\lambda ^", r"\lambda^")


def rows_in_lambda(rows: Iterable[Row]) -> list[Row]:
    return [replace(row, right=in_lambda(row.right)) for row in rows]


def spans_in_lambda(spans: Spans) -> Spans:
    return tuple(Math(in_lambda(span.tex)) if isinstance(span, Math) else span for span in spans)


def spline_name(penalty: int) -> str:
    return f"{SPLINE_NAMES.get(penalty, f'degree-{2 * penalty - 1}')} smoothing spline"


def kernel_row(fit: SplineFit) -> Row:
    """With each term's constant in front, where the printer would make one tall fraction."""
    terms = (term.as_coeff_Mul() for term in sp.Add.make_args(fit.kernel.formula))
    return Row("K(u)", join_terms(rf"{tex(number)}\,{inline(rest)}" for number, rest in terms))


def bias_rows(fit: SplineFit) -> list[Row]:
    return rows_in_lambda(series_rows(BIAS, fit.bias))


def variance_rows(fit: SplineFit) -> list[Row]:
    return rows_in_lambda(series_rows(VARIANCE, fit.variance))


def lambda_name(overall: bool) -> str:
    return rf"\lambda^{{\mathrm{{{'global' if overall else 'opt'}}}}}"


def error_name(overall: bool) -> str:
    return rf"\mathrm{{{'AIMSE' if overall else 'AMSE'}}}_{{\mathrm{{SS}}}}"


def optimum_rows(optimum: Optimum, overall: bool = False) -> list[Row]:
    return [
        *value_rows(lambda_name(overall), optimum.bandwidth, optimum.root),
        *value_rows(rf"\min\,{error_name(overall)}", optimum.error, optimum.rate),
    ]


def result_rows(derivation: SplineDerivation) -> list[Row]:
    fit, integration = derivation.fit, derivation.integration
    rows = bias_rows(fit)
    if fit.window.with_noise:
        rows += variance_rows(fit)
        rows += optimum_rows(fit.pointwise) if isinstance(fit.pointwise, Optimum) else []
    if integration and isinstance(best := integration.optimum, Optimum):
        rows += value_rows(lambda_name(True), best.bandwidth, best.root)
    return rows


def no_optimum(absent: NoOptimum, overall: bool = False) -> Paragraph:
    """The reason may quote the user's formulas, so it stays text."""
    opening = "The interior formulas give no global" if overall else "There is no best pointwise"
    parts = re.split(r"(\blambda\b|--[a-z]+)", f"{opening} lambda: {absent.reason}.")
    return Paragraph(
        tuple(
            Math(r"\lambda") if part == "lambda" else Code(part) if k % 2 else Text(part)
            for k, part in enumerate(parts)
        )
    )


def remainder_sentence(fit: SplineFit) -> str:
    if fit.bias.exact:
        return (
            "The bias is exactly zero for every $\\lambda$, because $m$ is a polynomial that the "
            "penalty does not see."
        )
    if fit.terminates:
        return (
            f"Every {'later power' if fit.bias.terms else 'power'} of $\\lambda$ is absent"
            ", but that does not make the series exact: the fit also feels what lies far from "
            "$x$, such as the ends of the design, through terms that are exponentially small."
        )
    if not fit.bias.terms:
        return (
            f"The bias is zero through order ${fit.bias.through}$ in $\\lambda$, which does not "
            "show that it is exactly zero."
        )
    return ""
