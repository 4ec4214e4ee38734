"""What the numerical check found, in the form that a report needs."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from derive.functions.balls import Values
from derive.numeric.check import Comparison, Verdict, combined


@dataclass(frozen=True)
class Evidence:
    """One verdict for each fit. `table` gives, for each bandwidth, one comparison for each fit."""

    verdicts: Sequence[Verdict]
    # The test values of the parameters.
    parameters: Values
    table: Callable[[], Sequence[Sequence[Comparison]]]

    @property
    def verdict(self) -> Verdict:
        return combined(self.verdicts)


@dataclass(frozen=True)
class MseEvidence:
    """`verdicts` has, for each fit, the worst over everything that was checked."""

    bias: Evidence
    variance: Evidence
    verdicts: Sequence[Verdict]
