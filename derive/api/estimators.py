"""Choosing the estimator, and refusing by name the options that it has no use for."""

from collections.abc import Callable, Mapping
from importlib import import_module

from derive.api.result import Result
from derive.errors import InputError
from derive.reading.values import read_choice

Options = Mapping[str, object]
SEVERAL = ("spherical", "separate-bandwidths")
# For each estimator, its name in a sentence and the options that do not go with it.
UNSUPPORTED = {
    "local": ("a local polynomial in one regressor", ("penalty", *SEVERAL)),
    "regressors": (
        "several regressors (--vars)",
        ("penalty", "compare", "boundary", "offset", "target", "discontinuity", "figures",
         "weight", "interval", "kernel-order", "h"),
    ),
    "kde": (
        "a density estimate (--estimator kde)",
        ("m", "variance", "degree", "penalty", "compare", "discontinuity", "figures", "vars",
         *SEVERAL),
    ),
    "spline": (
        "a smoothing spline (--estimator spline)",
        ("kernel", "kernel-order", "unit-variance", "degree", "boundary", "offset", "target",
         "discontinuity", "figures", "vars", "h", *SEVERAL),
    ),
}  # fmt: skip


def other_estimator(options: Options) -> Callable[[Options], Result] | None:
    """The job to run instead, unless this is a plain local polynomial in one regressor."""
    given = {key for key, value in options.items() if value is not None and value is not False}
    name = read_choice(options.get("estimator", "local"), "--estimator", ("local", "kde", "spline"))
    if name == "local" and "vars" in given:
        name = "regressors"
    if "compare" in given and name in ("local", "spline"):
        module = "comparison"
    else:
        module = name
        phrase, unsupported = UNSUPPORTED[name]
        if clash := [f"--{key}" for key in unsupported if key in given]:
            raise InputError(
                f"{' and '.join(clash)} cannot be used with {phrase}. Leave "
                f"{'them' if len(clash) > 1 else 'it'} out, or choose another estimator."
            )
    return None if module == "local" else import_module(f"derive.api.{module}").run
