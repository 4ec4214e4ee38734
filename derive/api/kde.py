"""`derive bias` and `derive mse` for a kernel density estimate."""

from collections.abc import Mapping
from typing import Any

from derive.api.bias import BiasResult
from derive.api.mse import MseResult
from derive.api.result import Result
from derive.api.series import public
from derive.document import Document
from derive.reading.problems import read_problem
from derive.theory.density_estimate import (
    DensityIntegration,
    derive_density_bias,
    derive_density_mse,
    normal_reference,
)
from derive.theory.mse import MseDerivation
from derive.writing import density_report


class DensityBiasResult(BiasResult):
    def _report(self) -> Document:
        return density_report.bias_document(self._derivation, self._evidence, full=True)

    def _summary(self) -> Document:
        return density_report.bias_document(self._derivation, self._evidence, full=False)


class DensityMseResult(MseResult):
    """`normal_reference` is the C of h = C·sd·n^(−1/(2k+2ν+1)), for a kernel of order k."""

    integration_type = DensityIntegration

    def __init__(self, derivation: MseDerivation, options: Mapping[str, object]) -> None:
        reference = normal_reference(derivation.windows[0])
        self.normal_reference = reference and public(reference.bandwidth)
        super().__init__(derivation, options)

    def _report(self) -> Document:
        return density_report.mse_document(
            self._derivation, self._integration, self._checked, full=True
        )

    def _summary(self) -> Document:
        return density_report.mse_document(
            self._derivation, self._integration, self._checked, full=False
        )

    def _data(self) -> dict[str, Any]:
        found = super()._data()
        constant = self.normal_reference
        found["fits"][0]["bandwidth"]["normal_reference"] = (
            None if constant is None else str(constant)
        )
        return found


def run(options: Mapping[str, object]) -> Result:
    problem = read_problem(options)
    if options["command"] == "bias":
        return DensityBiasResult(derive_density_bias(problem), options)
    return DensityMseResult(derive_density_mse(problem), options)
