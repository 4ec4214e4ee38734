"""Results as the plain data of the JSON output."""

from collections.abc import Sequence
from math import factorial
from typing import Any

from sympy import Basic

from derive.algebra.export import to_text
from derive.numeric.check import Verdict
from derive.numeric.evidence import Evidence
from derive.problem import H, Problem
from derive.theory.derivation import Derivation, Unfitted
from derive.theory.expansion import Expansion
from derive.theory.kernels import KernelShape
from derive.theory.window import Window
from derive.writing.formulas import number_text
from derive.writing.statement import notes

SCHEMA = 1
Data = dict[str, Any]


def formula(expr: Basic | None) -> str:
    return "generic" if expr is None else str(expr)


def kernel(shape: KernelShape | None) -> Data | str:
    if shape is None:
        return "generic"
    given = shape.kernel
    return {
        "name": given.name,
        "formula": str(given.formula),
        "support": list(map(str, given.support)),
    }


def problem(window: Window) -> Data:
    read = window.setting.problem
    found: Data = {
        "estimator": "kde" if window.estimator == "kde" else "local",
        "m": formula(read.regression),
        "f": formula(read.density),
        "design": read.design_name,
        "support": list(map(str, read.support)),
        "kernel": kernel(window.setting.kernel),
        "x": str(read.point),
        "boundary": None if window.only_side else read.boundary,
        "offset": str(read.offset),
        "parameters": sorted(map(str, window.field.witness.values)),
        "notes": notes(window),
    }
    if several := read.regressors:
        found |= {
            "vars": list(several.names),
            "x": list(map(str, several.point)),
            "kernel_form": "spherical" if several.spherical else "product",
            "bandwidths": [str(ratio * H) for ratio in several.ratios],
        }
    if window.estimand.limits:
        value = window.estimand.coefficient * factorial(window.deriv)
        found["target"] = {"from": window.estimand.source or "value at x", "value": to_text(value)}
    if window.with_noise:
        found |= {
            "variance": formula(read.variance),
            "n": str(read.sample_size),
            "f_divided_by": str(window.setting.given_mass),
            "discontinuity": read.discontinuity,
        }
    unused = ("m", "variance") if window.estimator == "kde" else ()
    return {key: value for key, value in found.items() if key not in unused}


def degree(window: Window, fitted: int) -> int | None:
    """A density estimate fits no polynomial."""
    return None if window.estimator == "kde" else fitted


def expansion(series: Expansion) -> Data:
    return {
        "terms": [{"power": str(p), "coefficient": to_text(c)} for p, c in series.terms],
        "through": str(series.through),
        "exact": series.exact,
        "remainder": None if series.exact else str(series.remainder),
    }


def verdict(found: Verdict) -> Data:
    return {"status": found.status} | ({"reason": found.reason} if found.reason else {})


def at_bandwidths(read: Problem, evidence: Evidence, place: int) -> Data:
    """The exact values of one fit at the bandwidths that were asked for."""
    if not read.bandwidths:
        return {}
    rows = [
        {
            "h": str(h),
            "exact": float(number_text(exact, 15)),
            "expansion": float(number_text(series, 15)),
        }
        for h, exact, series in (row[place] for row in evidence.table())
    ]
    values = {str(symbol): str(value) for symbol, value in evidence.parameters.items()}
    stand_ins = None in (read.regression, read.density, read.kernel)
    return {"at_bandwidths": rows} | (
        {"test_values": values, "test_functions": stand_ins} if values or stand_ins else {}
    )


def with_errors(fits: Sequence[Data], unfitted: Sequence[Unfitted], deriv: int) -> list[Data]:
    errors = [{"degree": u.degree, "deriv": deriv, "error": u.error} for u in unfitted]
    return sorted([*fits, *errors], key=lambda fit: fit["degree"])


def document(read: Data, fits: Sequence[Data], unfitted: Sequence[Unfitted], deriv: int) -> Data:
    return {"schema": SCHEMA, "problem": read, "fits": with_errors(fits, unfitted, deriv)}


def bias(derivation: Derivation, evidence: Evidence) -> Data:
    read = derivation.problem
    fits = [
        {
            "degree": degree(derivation.window, fit.degree),
            "deriv": read.deriv,
            "bias": expansion(fit.bias) | at_bandwidths(read, evidence, k),
            "conditions": list(map(str, fit.conditions)),
            "check": verdict(evidence.verdicts[k]),
        }
        for k, fit in enumerate(derivation.fits)
    ]
    return document(problem(derivation.window), fits, derivation.unfitted, read.deriv)
