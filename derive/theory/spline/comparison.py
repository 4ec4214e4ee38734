"""The local constant fit, the local linear fit and the spline, for one and the same problem."""

from dataclasses import dataclass, replace
from functools import cached_property

from derive.problem import LINE, Problem
from derive.theory.derivation import Derivation, fit_window
from derive.theory.expansion import Expansion
from derive.theory.mse import MseDerivation, fit_windows
from derive.theory.setting import Setting, settle
from derive.theory.spline.derivation import SplineDerivation
from derive.theory.spline.ends import ends
from derive.theory.spline.fit import SplineFit, SplineWindow, require_supported, scaled_design
from derive.theory.window import Window


@dataclass(frozen=True)
class Contest:
    local: Derivation | MseDerivation
    spline: SplineDerivation

    @property
    def window(self) -> Window:
        return self.local.window if isinstance(self.local, Derivation) else self.local.windows[0]

    @cached_property
    def general(self) -> list[Expansion]:
        """The bias of each estimator for generic m and f, which shows how the design enters."""
        setting = self.window.setting
        problem = replace(
            setting.problem,
            regression=None,
            density=None,
            support=LINE,
            degrees=tuple(fit.degree for fit in self.local.fits),
        )
        local = fit_window(Window(replace(setting, problem=problem)))
        return [*(fit.bias for fit in local.fits), self.spline.fit.general.bias]


def derive_contest(problem: Problem, penalty: int, with_noise: bool) -> Contest:
    require_supported(problem, penalty)

    def windows(setting: Setting) -> tuple[SplineWindow, Window]:
        setting = scaled_design(setting, with_noise)
        return SplineWindow(setting, penalty, with_noise), Window(setting, with_noise)

    spline, local = settle(replace(problem, degrees=(0, 1)), windows)
    fit = SplineFit(spline)
    return Contest(
        fit_windows((local,)) if with_noise else fit_window(local),
        SplineDerivation(fit, ends(fit), None),
    )
