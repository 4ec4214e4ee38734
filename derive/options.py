"""The one table of options, shared by the command line, problem files and the Python API."""

from typing import Literal, NamedTuple

from derive import limits


class Option(NamedTuple):
    """`kind` is "value" (given once), "many" (repeatable) or "flag"."""

    name: str
    help: str
    metavar: str = ""
    aliases: tuple[str, ...] = ()
    kind: Literal["value", "many", "flag"] = "value"
    choices: tuple[str, ...] = ()
    # The value meant when the option is given alone.
    alone: str | None = None


def _flag(name: str, help: str) -> Option:
    return Option(name, help, kind="flag")


FORMATS = ("text", "json", "latex", "markdown", "html", "pdf")

FUNCTIONS = (
    Option("m", "Regression function of t. Default: generic.", "FORMULA", ("regression",)),
    Option("f", "Design density, or a name such as Beta(2,5). Default: generic.", "FORMULA",
           ("density",)),
    Option("support", "Support of f; oo is allowed. Default: what f says, else the line.", "A,B"),
    Option("x", "The point: a number or a symbol. Default: x, interior.", "POINT", ("at",)),
    Option("target", "The value estimated where m or its derivative jumps at x.",
           choices=("left", "right", "mean")),
)  # fmt: skip
KERNEL = (
    Option("kernel", "A name, or a formula in u with its support. Default: generic.", "KERNEL",
           ("K",)),
    Option("kernel-order", "Use the version of the kernel that has this even order.", "N"),
    _flag("unit-variance", "Rescale the kernel to variance 1."),
)  # fmt: skip
FIT = (
    Option("degree", "Degree of the fit, or a list. Default: deriv and deriv + 1.", "P[,P]"),
    Option("deriv", "The derivative estimated. Default: 0.", "N"),
    Option("boundary", "Work at this end of the support (left, if not said).",
           choices=("left", "right"), alone="left"),
    Option("offset", "Move the target C·h inward from the end; C may be a symbol.", "C"),
    Option("let", "Bind a parameter, as in a=2. Repeatable.", "NAME=VALUE", kind="many"),
    Option("assume", "Constrain a parameter or x, as in a>0. Repeatable.", "CONDITION",
           kind="many"),
)  # fmt: skip
EXPANSION = (
    Option("order", "Give bias terms through h^N. Default: the leading non-zero term.", "N"),
    Option("h", "Also give the exact population bias at these bandwidths.", "H[,H]"),
)
NOISE = (
    Option("variance", "Conditional variance σ²(t). Default: generic.", "FORMULA"),
    Option("n", "Sample size. Default: the symbol n.", "N"),
)
MSE = (
    Option("variance-order", "Give terms of n·Var through h^N. Default: the leading term.", "N"),
    Option("weight", "Weight of the integrated MSE. Default: f.", "FORMULA"),
    Option("interval", "Range of the integrated MSE. Default: the support, or its centre.", "A,B"),
    _flag("discontinuity", "Sharp regression discontinuity: one-sided fits at the cutoff x."),
)
OUTPUT = (
    Option("output", "Output file. Default: standard output.", "FILE", ("o",)),
    Option("format", "Default: by the suffix of -o, else text.", choices=FORMATS),
    Option("dialect", "Markdown dialect. Default: github, or pandoc for a .qmd file.",
           choices=("github", "pandoc")),
    _flag("full", "Show the full working in the terminal too."),
    _flag("no-check", "Skip the numerical check; the output says so."),
    Option("timeout", f"Stop after this long. Default: {limits.SECONDS}.", "SECONDS"),
    Option("memory", f"Stop at this much memory. Default: {limits.MEGABYTES}.", "MEGABYTES"),
)  # fmt: skip

COMMANDS: dict[str, tuple[Option, ...]] = {
    "bias": FUNCTIONS + KERNEL + FIT + EXPANSION + OUTPUT,
    "mse": FUNCTIONS + KERNEL + FIT + EXPANSION + NOISE + MSE + OUTPUT,
}
