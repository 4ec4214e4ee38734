"""A spline's results as the plain data of the JSON output."""

import sympy as sp

from derive.algebra.export import arranged
from derive.numeric.check import Verdict
from derive.theory.optimum import NoOptimum, Optimum
from derive.theory.spline.derivation import SplineDerivation
from derive.theory.spline.ends import INTERIOR_SHARE, End, balanced, worst_share
from derive.theory.spline.fit import SplineFit, with_lambda
from derive.writing import data, mse_data
from derive.writing.data import Data

POINT_ONLY = "only the error at one point is asked for"


def _optimum(name: str, found: Optimum | NoOptimum) -> Data:
    entry = mse_data.optimum(name, found)
    return {key: with_lambda(text) if key.endswith("_mse") else text for key, text in entry.items()}


def _bandwidth(derivation: SplineDerivation) -> Data:
    integration = derivation.integration
    overall = integration.optimum if integration else NoOptimum(POINT_ONLY)
    found = _optimum("pointwise", derivation.fit.pointwise) | _optimum("global", overall)
    if integration and isinstance(overall, Optimum):
        found |= {"global_interval": list(map(str, integration.interval)), "global_weight": "f"}
    return found


def _kernel(fit: SplineFit) -> Data:
    local = sp.Pow(
        sp.Symbol("lambda") / arranged(fit.window.scale),
        sp.Rational(1, 2 * fit.penalty),
        evaluate=False,
    )
    return {
        "formula": str(fit.kernel.formula),
        "order": fit.kernel.order,
        "moments": list(map(str, fit.kernel.moments)),
        "roughness": str(fit.kernel.roughness),
        "local_bandwidth": str(local),
    }


def _end(fit: SplineFit, end: End) -> Data:
    derivatives = enumerate(end.derivatives, fit.penalty)
    return {
        "point": str(end.point),
        "derivatives": {str(order): None if v is None else str(v) for order, v in derivatives},
        "natural": end.natural,
        "slows_rate": None if end.vanishing is None else not end.harmless,
        "squared_bias_power": str(end.layer.share) if end.layer else None,
    }


def _whole_support_rate(derivation: SplineDerivation) -> str | None:
    """The power of n that the ends hold the integrated error to, if they slow it."""
    share = worst_share(derivation.ends)
    if share is None or share == INTERIOR_SHARE:
        return None
    return str(-balanced(derivation.fit, max(share, 0)).rate)


def document(derivation: SplineDerivation, verdict: Verdict) -> Data:
    fit = derivation.fit
    entry: Data = {
        "degree": None,
        "penalty": fit.penalty,
        "deriv": fit.deriv,
        "bias": data.expansion(fit.bias) | {"terminates": fit.terminates},
    }
    if fit.window.with_noise:
        entry |= {"variance": data.expansion(fit.variance), "bandwidth": _bandwidth(derivation)}
    entry |= {
        "equivalent_kernel": _kernel(fit),
        "ends": [_end(fit, end) for end in derivation.ends],
        "ends_rate": _whole_support_rate(derivation),
        "conditions": list(map(str, fit.conditions)),
        "check": data.verdict(verdict),
    }
    read = data.problem(fit.window) | {
        "estimator": "spline",
        "penalty": fit.penalty,
        "f_divided_by": str(fit.window.setting.given_mass),
    }
    unused = ("kernel", "boundary", "offset", "discontinuity")
    return data.document({k: v for k, v in read.items() if k not in unused}, [entry], (), fit.deriv)
