"""The one λ that minimises a spline's integrated error, where the interior formulas decide it."""

from dataclasses import replace
from itertools import pairwise

from derive.algebra.export import arranged
from derive.problem import X
from derive.theory.edges import edges
from derive.theory.integrated import GENERIC_INTERVAL, Integration, NoOptimumError
from derive.theory.optimum import NoOptimum, Optimum
from derive.theory.spline.ends import End
from derive.theory.spline.fit import SplineFit


class SplineIntegration(Integration):
    def __init__(self, fit: SplineFit, ends: tuple[End, ...]) -> None:
        super().__init__(fit.window)
        self._fit, self._ends = fit, ends
        self.optimum: Optimum | NoOptimum
        try:
            self.optimum = self._optimum()
        except NoOptimumError as error:
            self.optimum = NoOptimum(str(error))

    def _optimum(self) -> Optimum:
        if any(formula is not None and formula.has(X) for formula in self.formulas.values()):
            raise NoOptimumError("the formulas hold the point x, so each x has its own curve")
        if self.interval != GENERIC_INTERVAL:
            self._require_harmless_ends()
            self._require_smooth_range()
        point, leading = self._fit.general.pointwise, self._fit.general.bias.leading
        assert isinstance(point, Optimum) and leading
        squared_bias = self._square_integral(arranged(leading.coefficient))
        variance = self._integral(point.variance, "the variance")
        for value, what in ((squared_bias, "leading bias"), (variance, "variance")):
            if value == 0:
                raise NoOptimumError(
                    f"the {what} is zero all over the range, so there is nothing to balance"
                )
        return replace(point, squared_bias=squared_bias, variance=variance)

    def _require_harmless_ends(self) -> None:
        for end in self._ends:
            if end.point in self.interval and not end.harmless:
                effect = "outweighs" if end.layer else "may outweigh"
                raise NoOptimumError(
                    f"the bias next to the end {end.point} {effect} that of the whole interior; "
                    "give an --interval inside the support"
                )

    def _require_smooth_range(self) -> None:
        order = 2 * self._fit.penalty
        rough = [
            e.point for e in edges(self.setting, self.stretches, order, order) if e.kind == "kink"
        ]
        for before, after in pairwise(self.stretches):
            # The fit itself feels a gap in the design, and its derivatives any change of branch.
            changes = self._fit.deriv and before.formulas["f"] != after.formulas["f"]
            if changes or before.upper != after.lower:
                rough.append(after.lower)
        if rough:
            raise NoOptimumError(
                f"m or f is not smooth enough at {rough[0]} for the interior bias to hold next to "
                "it; give an --interval that leaves it out"
            )
