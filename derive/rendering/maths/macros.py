"""Every macro that a formula may hold. To add a symbol, add a line to SYMBOLS."""

from enum import IntEnum, auto
from string import ascii_letters
from typing import NamedTuple


class Kind(IntEnum):
    LETTER = auto()
    NUMBER = auto()
    ORDINARY = auto()
    DOTS = auto()
    SIGN = auto()
    BINARY = auto()
    RELATION = auto()
    PUNCTUATION = auto()
    OPEN = auto()
    CLOSE = auto()
    LARGE = auto()
    FUNCTION = auto()
    SPACE = auto()


class Symbol(NamedTuple):
    """`width` is in ems of Latin Modern, in display style, with the italic correction."""

    unicode: str
    kind: Kind
    width: float


# Thousandths of an em, for a to z and then A to Z.
# fmt: off
_ITALIC = (
    529, 429, 433, 520, 466, 597, 513, 576, 345, 469, 552, 318, 878,
    600, 485, 503, 482, 479, 469, 361, 572, 521, 743, 572, 526, 509,
    750, 809, 786, 856, 796, 782, 786, 912, 518, 651, 921, 681, 1079,
    912, 791, 781, 791, 767, 671, 723, 792, 806, 1083, 907, 803, 754,
)
_UPRIGHT = (
    500, 556, 444, 556, 444, 306, 500, 556, 278, 306, 528, 278, 833,
    556, 500, 556, 528, 392, 394, 389, 556, 528, 722, 528, 528, 444,
    750, 708, 722, 764, 681, 653, 785, 750, 361, 514, 778, 625, 917,
    750, 778, 681, 778, 736, 556, 722, 750, 750, 1028, 750, 750, 611,
)
# fmt: on
UPRIGHT_WIDTHS = {c: width / 1000 for c, width in zip(ascii_letters, _UPRIGHT, strict=True)}

SYMBOLS = {
    **{c: Symbol(c, Kind.LETTER, w / 1000) for c, w in zip(ascii_letters, _ITALIC, strict=True)},
    r"\alpha": Symbol("α", Kind.LETTER, 0.643),
    r"\beta": Symbol("β", Kind.LETTER, 0.618),
    r"\gamma": Symbol("γ", Kind.LETTER, 0.573),
    r"\delta": Symbol("δ", Kind.LETTER, 0.482),
    r"\epsilon": Symbol("ϵ", Kind.LETTER, 0.406),
    r"\varepsilon": Symbol("ε", Kind.LETTER, 0.466),
    r"\zeta": Symbol("ζ", Kind.LETTER, 0.511),
    r"\eta": Symbol("η", Kind.LETTER, 0.532),
    r"\theta": Symbol("θ", Kind.LETTER, 0.497),
    r"\vartheta": Symbol("ϑ", Kind.LETTER, 0.591),
    r"\iota": Symbol("ι", Kind.LETTER, 0.354),
    r"\kappa": Symbol("κ", Kind.LETTER, 0.576),
    r"\varkappa": Symbol("ϰ", Kind.LETTER, 0.707),
    r"\lambda": Symbol("λ", Kind.LETTER, 0.583),
    r"\mu": Symbol("μ", Kind.LETTER, 0.603),
    r"\nu": Symbol("ν", Kind.LETTER, 0.558),
    r"\xi": Symbol("ξ", Kind.LETTER, 0.484),
    r"\pi": Symbol("π", Kind.LETTER, 0.606),
    r"\varpi": Symbol("ϖ", Kind.LETTER, 0.856),
    r"\rho": Symbol("ρ", Kind.LETTER, 0.517),
    r"\varrho": Symbol("ϱ", Kind.LETTER, 0.517),
    r"\sigma": Symbol("σ", Kind.LETTER, 0.607),
    r"\varsigma": Symbol("ς", Kind.LETTER, 0.443),
    r"\tau": Symbol("τ", Kind.LETTER, 0.55),
    r"\upsilon": Symbol("υ", Kind.LETTER, 0.576),
    r"\phi": Symbol("ϕ", Kind.LETTER, 0.596),
    r"\varphi": Symbol("φ", Kind.LETTER, 0.654),
    r"\chi": Symbol("χ", Kind.LETTER, 0.626),
    r"\psi": Symbol("ψ", Kind.LETTER, 0.687),
    r"\omega": Symbol("ω", Kind.LETTER, 0.658),
    r"\Gamma": Symbol("Γ", Kind.LETTER, 0.625),
    r"\Delta": Symbol("Δ", Kind.LETTER, 0.833),
    r"\Theta": Symbol("Θ", Kind.LETTER, 0.778),
    r"\Lambda": Symbol("Λ", Kind.LETTER, 0.694),
    r"\Xi": Symbol("Ξ", Kind.LETTER, 0.667),
    r"\Pi": Symbol("Π", Kind.LETTER, 0.75),
    r"\Sigma": Symbol("Σ", Kind.LETTER, 0.722),
    r"\Upsilon": Symbol("Υ", Kind.LETTER, 0.778),
    r"\Phi": Symbol("Φ", Kind.LETTER, 0.722),
    r"\Psi": Symbol("Ψ", Kind.LETTER, 0.778),
    r"\Omega": Symbol("Ω", Kind.LETTER, 0.722),
    r"\ell": Symbol("ℓ", Kind.LETTER, 0.417),
    "/": Symbol("/", Kind.ORDINARY, 0.5),
    ".": Symbol(".", Kind.ORDINARY, 0.278),
    "!": Symbol("!", Kind.ORDINARY, 0.278),
    "|": Symbol("|", Kind.ORDINARY, 0.278),
    r"\|": Symbol("‖", Kind.ORDINARY, 0.5),
    r"\partial": Symbol("∂", Kind.ORDINARY, 0.586),
    r"\nabla": Symbol("∇", Kind.ORDINARY, 0.833),
    r"\infty": Symbol("∞", Kind.ORDINARY, 1.0),
    r"\top": Symbol("⊤", Kind.ORDINARY, 0.778),
    r"\prime": Symbol("′", Kind.ORDINARY, 0.275),
    r"\%": Symbol("%", Kind.ORDINARY, 0.833),
    r"\_": Symbol("_", Kind.ORDINARY, 0.75),
    r"\backslash": Symbol("\\", Kind.ORDINARY, 0.5),
    r"\ldots": Symbol("…", Kind.DOTS, 1.167),
    r"\cdots": Symbol("⋯", Kind.DOTS, 1.333),
    r"\vdots": Symbol("⋮", Kind.DOTS, 0.278),
    r"\ddots": Symbol("⋱", Kind.DOTS, 1.167),
    "+": Symbol("+", Kind.SIGN, 0.778),
    "-": Symbol("-", Kind.SIGN, 0.778),
    r"\pm": Symbol("±", Kind.SIGN, 0.778),
    r"\mp": Symbol("∓", Kind.SIGN, 0.778),
    "*": Symbol("*", Kind.BINARY, 0.5),
    r"\cdot": Symbol("·", Kind.BINARY, 0.278),
    r"\times": Symbol("×", Kind.BINARY, 0.778),
    r"\land": Symbol("∧", Kind.BINARY, 0.667),
    r"\lor": Symbol("∨", Kind.BINARY, 0.667),
    "=": Symbol("=", Kind.RELATION, 0.778),
    "<": Symbol("<", Kind.RELATION, 0.778),
    ">": Symbol(">", Kind.RELATION, 0.778),
    ":": Symbol(":", Kind.RELATION, 0.278),
    r"\le": Symbol("≤", Kind.RELATION, 0.778),
    r"\ge": Symbol("≥", Kind.RELATION, 0.778),
    r"\ne": Symbol("≠", Kind.RELATION, 0.778),
    r"\approx": Symbol("≈", Kind.RELATION, 0.778),
    r"\equiv": Symbol("≡", Kind.RELATION, 0.778),
    r"\sim": Symbol("∼", Kind.RELATION, 0.778),
    r"\propto": Symbol("∝", Kind.RELATION, 0.778),
    r"\to": Symbol("→", Kind.RELATION, 1.0),
    r"\in": Symbol("∈", Kind.RELATION, 0.667),
    r"\mid": Symbol("|", Kind.RELATION, 0.278),
    r"\uparrow": Symbol("↑", Kind.RELATION, 0.5),
    ",": Symbol(",", Kind.PUNCTUATION, 0.278),
    ";": Symbol(";", Kind.PUNCTUATION, 0.278),
    "(": Symbol("(", Kind.OPEN, 0.389),
    "[": Symbol("[", Kind.OPEN, 0.283),
    r"\{": Symbol("{", Kind.OPEN, 0.5),
    r"\lvert": Symbol("|", Kind.OPEN, 0.278),
    r"\lfloor": Symbol("⌊", Kind.OPEN, 0.444),
    r"\lceil": Symbol("⌈", Kind.OPEN, 0.444),
    ")": Symbol(")", Kind.CLOSE, 0.389),
    "]": Symbol("]", Kind.CLOSE, 0.278),
    r"\}": Symbol("}", Kind.CLOSE, 0.5),
    r"\rvert": Symbol("|", Kind.CLOSE, 0.278),
    r"\rfloor": Symbol("⌋", Kind.CLOSE, 0.444),
    r"\rceil": Symbol("⌉", Kind.CLOSE, 0.444),
    r"\int": Symbol("∫", Kind.LARGE, 0.913),
    r"\sum": Symbol("∑", Kind.LARGE, 1.319),
    r"\prod": Symbol("∏", Kind.LARGE, 1.167),
    r"\sin": Symbol("sin", Kind.FUNCTION, 1.235),
    r"\cos": Symbol("cos", Kind.FUNCTION, 1.339),
    r"\tan": Symbol("tan", Kind.FUNCTION, 1.452),
    r"\cot": Symbol("cot", Kind.FUNCTION, 1.333),
    r"\sec": Symbol("sec", Kind.FUNCTION, 1.283),
    r"\csc": Symbol("csc", Kind.FUNCTION, 1.283),
    r"\sinh": Symbol("sinh", Kind.FUNCTION, 1.791),
    r"\cosh": Symbol("cosh", Kind.FUNCTION, 1.902),
    r"\tanh": Symbol("tanh", Kind.FUNCTION, 2.007),
    r"\coth": Symbol("coth", Kind.FUNCTION, 1.896),
    r"\arcsin": Symbol("arcsin", Kind.FUNCTION, 2.571),
    r"\arccos": Symbol("arccos", Kind.FUNCTION, 2.675),
    r"\arctan": Symbol("arctan", Kind.FUNCTION, 2.788),
    r"\exp": Symbol("exp", Kind.FUNCTION, 1.528),
    r"\log": Symbol("log", Kind.FUNCTION, 1.291),
    r"\ln": Symbol("ln", Kind.FUNCTION, 0.841),
    r"\max": Symbol("max", Kind.FUNCTION, 1.877),
    r"\min": Symbol("min", Kind.FUNCTION, 1.674),
    r"\det": Symbol("det", Kind.FUNCTION, 1.389),
    r"\lim": Symbol("lim", Kind.FUNCTION, 1.396),
    r"\,": Symbol(" ", Kind.SPACE, 0.167),
    r"\;": Symbol(" ", Kind.SPACE, 0.278),
    r"\!": Symbol("", Kind.SPACE, -0.167),
    r"\quad": Symbol("  ", Kind.SPACE, 1.0),
    r"\qquad": Symbol("    ", Kind.SPACE, 2.0),
}

SYNONYMS = {r"\leq": r"\le", r"\geq": r"\ge", r"\neq": r"\ne", r"\dots": r"\ldots", "\\ ": r"\;"}
# These set their scripts above and below in a display.
LIMITS = {r"\sum", r"\prod", r"\lim", r"\max", r"\min", r"\det"}
FRACTIONS = {r"\frac", r"\tfrac", r"\binom"}
# Each font's name in Unicode's mathematical alphabets, where a terminal needs one.
FONTS = {
    r"\mathrm": "",
    r"\mathit": "",
    r"\mathbf": "BOLD",
    r"\mathbb": "DOUBLE-STRUCK",
    r"\mathcal": "SCRIPT",
}
ACCENTS = {r"\hat": "\u0302", r"\tilde": "\u0303", r"\bar": "\u0304"}
ENVIRONMENTS = {"pmatrix", "cases"}
