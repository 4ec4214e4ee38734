"""Seeded random problems, each derived, checked by quadrature and written out.

`python -m tests.random_problems 2000` runs that many and prints the share of each outcome.
"""

import signal
import sys
import time
import traceback
from collections import Counter
from multiprocessing import Pool
from random import Random

import derive

NUMBERS = ("1", "2", "3", "1/2", "1/3", "3/2", "0.3", "2.5", "pi", "sqrt(2)")
SMOOTH = (
    "exp({})", "sin({})", "cos({})", "atan({})", "tanh({})", "erf({})", "({})^2", "({})^3",
    "log(2 + ({})^2)", "sqrt(1 + ({})^2)", "1/(1 + ({})^2)", "exp(-({})^2)", "cosh({})",
)  # fmt: skip
ROUGH = (
    "abs({})", "max(0, {})", "sign({})", "sqrt(abs({}))", "abs({})^(3/2)", "log({})", "sqrt({})",
    "1/({})", "ifelse(t < 1/2, {}, t)", "floor({})", "gamma({})", "tan({})", "min(t, {})",
)  # fmt: skip
# Designs with the points worth trying in each: its ends, and its kinks.
DESIGNS = (
    ("U(0,1)", "0 1 1/2"), ("N(0,1)", "0 -1"), ("Beta(2,5)", "0 1"), ("Beta(1/2,1/2)", "0 1"),
    ("Exp(2)", "0"), ("Gamma(shape=5/2, rate=1)", "0"), ("Laplace(0,1)", "0"), ("2t, 0<t<1", "0 1"),
    ("0.5 N(-1,1) + 0.5 N(1, sd=1/2)", "0"), ("dlnorm(t)", "0 1"), ("Cauchy(0,1)", "0"),
    ("(1-|t|)_+", "0 -1"), ("1{0<t<1} + 1{0<t<1/2}", "0 1/2"), ("b e^(-b t), t>0", "0"),
    ("t^2, -1<t<1", "0 1"), ("Beta(a,b)", "0"),
)  # fmt: skip
KERNELS = (
    "uniform", "triangular", "epanechnikov", "biweight", "triweight", "tricube", "cosine",
    "gaussian", "logistic", "laplace", "parzen", "silverman", "stata:epanechnikov", "gaussian4",
    "(1+u)(1-u^2) on [-1,1]", "e^-u on [0,oo]", "sqrt(1-u^2) on [-1,1]", "(3-5u^2) 1{|u|<=1}",
    "1 on [-1/2,1]", "1/(1+u^2)",
)  # fmt: skip
SECONDS = 60


def formula(random, depth):
    if depth == 0:
        shift, number = random.choice(("", " - 1/2", " - 1", " + 1")), random.choice(NUMBERS)
        return random.choice(("t", f"t{shift}", f"t{shift}", f"{number}*t{shift}", f"a*t{shift}"))
    kind = random.random()
    if kind < 0.3:
        first, second = formula(random, depth - 1), formula(random, depth - 1)
        return f"({first}) {random.choice('+-*')} ({second})"
    return random.choice(SMOOTH if kind < 0.8 else ROUGH).format(formula(random, depth - 1))


def problem(seed):
    """A command and its options."""
    random = Random(seed)
    options, points = {}, ["0", "1/2", "1"]
    if random.random() < 0.85:
        options["m"] = formula(random, random.choice((1, 1, 2, 2, 3)))
    if (kind := random.random()) < 0.6:
        options["f"], special = random.choice(DESIGNS)
        points = special.split()
    elif kind < 0.8:
        options["f"], options["support"] = f"1 + ({formula(random, 1)})^2", "0,1"
    if random.random() < 0.85:
        options["x"] = random.choice([*points, "3/10", "0.7"])
    if random.random() < 0.85:
        options["kernel"] = random.choice(KERNELS)
    deriv = random.choice((0, 0, 0, 1, 1, 2))
    options |= {"deriv": deriv, "degree": sorted({deriv + random.randrange(3) for _ in range(2)})}
    if random.random() < 0.3:
        options["order"] = random.randrange(1, 6)
    if options.get("x") in ("0", "1") and len(options) > 5 and random.random() < 0.15:
        options["offset"] = random.choice(("c", "1/2", "1/3", "2"))
    if random.random() < 0.1:
        options = {key: options[key] for key in options.keys() - {"m", "degree"}}
        options["estimator"] = "kde"
    if random.random() < 0.75:
        return "bias", options
    if "estimator" not in options and random.random() < 0.5:
        options["variance"] = random.choice(("1", "1 + t^2", "exp(t)", "t^2", "1 + 1{t>1/2}"))
    return "mse", options


def outcome(seed):
    """ "answered", "refused" or "unchecked". A crash or a failed check raises."""
    command, options = problem(seed)
    try:
        result = getattr(derive, command)(**options)
    except derive.InputError:
        return "refused"
    for format in ("json", "text", "latex"):
        assert result.render(format)
    return "answered" if result.check.status == "passed" else "unchecked"


def _timed_out(*_):
    raise TimeoutError


def _report(seed):
    signal.signal(signal.SIGALRM, _timed_out)
    signal.alarm(SECONDS)
    started = time.monotonic()
    try:
        found, detail = outcome(seed), ""
    except Exception as error:
        found, detail = type(error).__name__, traceback.format_exc(limit=-2)
    signal.alarm(0)
    seconds = time.monotonic() - started
    if found not in ("answered", "refused") or seconds > SECONDS / 6:
        print(seed, found, f"{seconds:.0f} s", *problem(seed), detail, flush=True)
    return found


if __name__ == "__main__":
    with Pool() as pool:
        counts = Counter(pool.imap_unordered(_report, range(*map(int, sys.argv[1:]))))
    for name, count in counts.most_common():
        print(f"{name}: {count} ({count / counts.total():.1%})")
    sys.exit(bool(counts.keys() - {"answered", "refused", "unchecked"}))
