"""`derive bias` and `derive mse` for several regressors."""

from collections.abc import Mapping
from typing import Any

from derive.api.bias import BiasResult
from derive.api.mse import Bandwidth, MseResult
from derive.api.result import Result
from derive.document import Document
from derive.reading.problems import read_problem
from derive.theory.derivation import fit_window
from derive.theory.mse import MseDerivation
from derive.theory.optimum import NoOptimum
from derive.theory.regressor_mse import best_bandwidths, derive_regressor_mse
from derive.theory.regressors import RegressorWindow
from derive.theory.setting import settle
from derive.writing import regressor_report


class RegressorBiasResult(BiasResult):
    def _report(self) -> Document:
        return regressor_report.bias_document(self._derivation, self._evidence, full=True)

    def _summary(self) -> Document:
        return regressor_report.bias_document(self._derivation, self._evidence, full=False)


class RegressorMseResult(MseResult):
    """With separate bandwidths, `separate[p]` holds the best one for each regressor, by name."""

    def __init__(self, derivation: MseDerivation, options: Mapping[str, object]) -> None:
        several = derivation.problem.regressors
        assert several
        self.separate: dict[int, dict[str, Bandwidth]] = {}
        for fit in derivation.fits if several.separate else ():
            best = best_bandwidths(fit)
            each = [best] * len(several.names) if isinstance(best, NoOptimum) else best
            self.separate[fit.degree] = dict(zip(several.names, map(Bandwidth, each), strict=True))
        super().__init__(derivation, options, integrate=False)

    def _report(self) -> Document:
        return regressor_report.mse_document(self._derivation, self._checked, full=True)

    def _summary(self) -> Document:
        return regressor_report.mse_document(self._derivation, self._checked, full=False)

    def _data(self) -> dict[str, Any]:
        found = super()._data()
        for entry in found["fits"]:
            if best := self.separate.get(entry["degree"]):
                reason = next(iter(best.values())).reason
                widths = {name: str(one.h) for name, one in best.items()}
                entry["bandwidth"] |= (
                    {"separate": None, "separate_reason": reason}
                    if reason
                    else {"separate": widths}
                )
        return found


def run(options: Mapping[str, object]) -> Result:
    problem = read_problem(options)
    if options["command"] == "bias":
        derivation = fit_window(settle(problem, RegressorWindow))
        return RegressorBiasResult(derivation, options)
    return RegressorMseResult(derive_regressor_mse(problem), options)
