"""Reads the options that come with a smoothing spline."""

from collections.abc import Iterable, Mapping

from derive import limits
from derive.errors import InputError
from derive.problem import Problem
from derive.reading.problems import read_problem
from derive.reading.values import read_integer

DEFAULT_PENALTY = 2


def read_spline(
    options: Mapping[str, object], unsupported: Iterable[str], phrase: str
) -> tuple[Problem, int]:
    """The problem and the derivative that is penalised. `phrase` names the job in a refusal."""
    given = {
        key: value for key, value in options.items() if value is not None and value is not False
    }
    if clash := [f"--{key}" for key in unsupported if key in given]:
        them = "them" if len(clash) > 1 else "it"
        raise InputError(f"{' and '.join(clash)} cannot be used with {phrase}. Leave {them} out.")
    penalty = read_integer(given.get("penalty", DEFAULT_PENALTY), "--penalty", 1, limits.PENALTY)
    problem = read_problem(options)
    for name, written in problem.notation.items():
        if written == r"\lambda":
            raise InputError(
                f"Each symbol must look different, but {name} would look like the spline's lambda. "
                "Choose another letter in --notation."
            )
    return problem, penalty
