"""`--compare`: the local constant fit, the local linear fit and the spline in one table."""

from collections.abc import Mapping, Sequence
from typing import Any

from derive.api.bias import BiasFit, BiasResult
from derive.api.mse import MseResult
from derive.api.result import Result
from derive.api.spline import SplineResult
from derive.document import Document, Row
from derive.numeric.check import combined
from derive.reading.splines import read_spline
from derive.theory.derivation import Derivation
from derive.theory.spline.comparison import Contest, derive_contest
from derive.writing import estimator_table

UNSUPPORTED = (
    "degree", "deriv", "order", "h", "boundary", "offset", "target", "discontinuity", "figures",
    "variance-order", "weight", "interval", "vars", "spherical", "separate-bandwidths",
)  # fmt: skip


class ComparisonResult(Result):
    """`fits` holds the local fits and then the spline. `local` and `spline` are whole results."""

    def __init__(self, contest: Contest, options: Mapping[str, object]) -> None:
        self._contest = contest
        self.local = (
            BiasResult(contest.local, options)
            if isinstance(contest.local, Derivation)
            else MseResult(contest.local, options, integrate=False)
        )
        self.spline = SplineResult(contest.spline, options)
        self.fits: tuple[BiasFit, ...] = (*self.local.fits, *self.spline.fits)
        verdict = combined([self.local.check, self.spline.check])
        super().__init__(options, contest.local.problem.notation, verdict)

    def _data(self) -> dict[str, Any]:
        return estimator_table.document(self._contest, self.local.to_dict(), self.spline.to_dict())

    def _report(self) -> Document:
        return estimator_table.report(self._contest, self.check, full=True)

    def _summary(self) -> Document:
        return estimator_table.report(self._contest, self.check, full=False)

    def _formulas(self) -> Sequence[Row]:
        return [*self.local._formulas(), *self.spline._formulas()]


def run(options: Mapping[str, object]) -> Result:
    phrase = "the table of leading terms at an interior point (--compare)"
    problem, penalty = read_spline(options, UNSUPPORTED, phrase)
    return ComparisonResult(derive_contest(problem, penalty, options["command"] == "mse"), options)
