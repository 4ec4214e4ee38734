"""How books write the generic quantities, as patterns over the respelled text."""

import re
from collections.abc import Callable

from sympy import Expr, sqrt

from derive.problem import symbol
from derive.reading.tokens import GAP


def _script(mark: str, body: str) -> str:
    """A subscript or a superscript, with or without braces."""
    return rf"{GAP}{re.escape(mark)}{GAP}(?:{body}|\{{{GAP}{body}{GAP}\}})"


_DIGITS = "[0-9]{1,2}"
_INDEX = rf"(?P<index>{_DIGITS}|{_script('_', _DIGITS)})(?![0-9])"
_SQUARED = _script("^", "2")
_MARKS = rf"'(?:{GAP}')*"
_RAISED_MARKS = _script("^", _MARKS)
_RAISED_ORDER = _script("^", rf"\({GAP}(?:{_DIGITS}|iv){GAP}\)")
_DERIVATIVE = rf"(?P<index>{_MARKS}|{_RAISED_MARKS}|{_RAISED_ORDER})"
_SIGMA = "(?:σ|sigma)"
_OF_KERNEL = _script("_", "[Kkw]")
_BAR = r"(?:‖|\|\|)"
_END = f"{GAP}(?:1|oo)"
_LIMITS = f"(?:{_script('_', '-' + _END)}{_script('^', '[+]?' + _END)}|{_script('_', 'R')})?"
_DUMMY = "[a-z]"
_MOMENT = rf"∫{_LIMITS}{GAP}(?P<index>{_DUMMY}(?:{_script('^', _DIGITS)})?)??{GAP}\*?{GAP}"
_ARGUMENT = rf"{GAP}\({GAP}{_DUMMY}{GAP}\)"
_DIFFERENTIAL = rf"(?:{GAP}d{GAP}{_DUMMY})?"

POWER = _script("^", _DIGITS)


def number_in(text: str | None) -> int:
    """The order that "''", "^{(4)}", "_2", "u^2" or "u" gives."""
    if not text:
        return 0
    if digits := re.search("[0-9]+", text):
        return int(digits[0])
    return 4 if "iv" in text else text.count("'") or 1


def _member(family: str) -> Callable[[re.Match[str]], Expr]:
    return lambda match: symbol(f"{family}{number_in(match.groupdict().get('index'))}")


Notation = tuple[str, Callable[[re.Match[str]], Expr]]

# These may be followed by (K).
KERNEL_CONSTANTS: tuple[Notation, ...] = (
    (rf"(?:μ|mu|κ|kappa){_INDEX}", _member("mu")),
    (rf"(?:ν|nu){_INDEX}", _member("nu")),
    (rf"{_SIGMA}{_SQUARED}{_OF_KERNEL}", lambda _: symbol("mu2")),
    (rf"{_SIGMA}{_OF_KERNEL}", lambda _: sqrt(symbol("mu2"))),
    (rf"(?:R|α|alpha){_OF_KERNEL}|R(?=(?:{POWER})?{GAP}\({GAP}[Kk]{GAP}\))", _member("nu")),
    (rf"{_BAR}{GAP}K{GAP}{_BAR}{_SQUARED}(?:{_script('_', '2')})?", _member("nu")),
    (rf"{_BAR}{GAP}K{GAP}{_BAR}{_script('_', '2')}", lambda _: sqrt(symbol("nu0"))),
    (
        rf"{_MOMENT}[Kk](?:{_SQUARED}(?:{_ARGUMENT})?|{_ARGUMENT}{_SQUARED}){_DIFFERENTIAL}",
        _member("nu"),
    ),
    (rf"{_MOMENT}[Kk](?:{_ARGUMENT})?(?!{GAP}[(^']){_DIFFERENTIAL}", _member("mu")),
)
# These may be followed by the point.
FUNCTION_VALUES: tuple[Notation, ...] = (
    (rf"[({{]{GAP}{_SIGMA}{_SQUARED}{GAP}[)}}]{_DERIVATIVE}", _member("s")),
    (rf"{_SIGMA}2", _member("s")),
    (rf"{_SIGMA}(?:{_script('_', '(?:ε|e|eps|epsilon)')})?", lambda _: sqrt(symbol("s0"))),
    (rf"s{_INDEX}", _member("s")),
    *((rf"{family}{_INDEX}", _member(family)) for family in "mf"),
    (rf"m(?:{_DERIVATIVE})?", _member("m")),
    (rf"f{_DERIVATIVE}{_script('_', '[Xx]')}", _member("f")),
    (rf"f(?:{_script('_', '[Xx]')})?(?:{_DERIVATIVE})?", _member("f")),
)
