"""The driver: from a problem to everything that is said about its smoothing spline."""

from dataclasses import dataclass

from derive.problem import Problem
from derive.theory.setting import Setting, settle
from derive.theory.spline.ends import End, ends
from derive.theory.spline.fit import SplineFit, SplineWindow, require_supported, scaled_design
from derive.theory.spline.integrated import SplineIntegration


@dataclass(frozen=True)
class SplineDerivation:
    """`integration` is None where no global λ is asked for."""

    fit: SplineFit
    ends: tuple[End, ...]
    integration: SplineIntegration | None


def derive_spline(problem: Problem, penalty: int, with_noise: bool) -> SplineDerivation:
    require_supported(problem, penalty)

    def window(setting: Setting) -> SplineWindow:
        return SplineWindow(scaled_design(setting, with_noise), penalty, with_noise)

    fit = SplineFit(settle(problem, window))
    found = ends(fit)
    return SplineDerivation(fit, found, SplineIntegration(fit, found) if with_noise else None)
