"""Reads the formula that `derive check` judges, with the books' notation for generic terms."""

import re
import unicodedata
from collections.abc import Callable
from contextlib import suppress
from functools import partial

from sympy import Basic, Expr

from derive import limits
from derive.errors import InputError
from derive.problem import LINE, H, N, Problem, T, U, X, symbol
from derive.reading import generic_notation as notation
from derive.reading.arithmetic import Refusal
from derive.reading.expressions import Evaluator
from derive.reading.formulas import source_of
from derive.reading.functions import FUNCTIONS
from derive.reading.grammar import parse
from derive.reading.products import is_condition
from derive.reading.scope import plain_name
from derive.reading.source import suggestion
from derive.reading.spelling import BREAK
from derive.reading.tokens import GAP, NAME, Rule, name_of, tokenize
from derive.reading.values import read_number

Token = tuple[str, object] | None

_EQUALS = re.compile(r"[(\[{]|[)\]}]|(?P<sign>(?<![<>!=])=|[≈≃~∼]|\\(?:approx|simeq|sim)\b)")
_POINT = r"[-0-9A-Za-z./_{}]+?"
_SIDE = r"_(?:[-+]|left|right|\{[-+]\})"
# After a space only (x) is an argument: m'' (1/2) is a product.
_AT = (
    rf"(?:{BREAK}*|{GAP}(?=\({GAP}x{GAP}\)))"
    rf"[(\[]{GAP}(?P<at>{_POINT})(?P<limit>\^?[-+]|\^\{{[-+]\}})?{GAP}[)\]]"
)
_OF_KERNEL = rf"{GAP}\({GAP}[Kk]{GAP}\)"
# R(K) and μ₂(K) belong to the kernel, whatever part of it a boundary leaves in the window.
_OF_WHOLE_KERNEL = re.compile(r"[Kw]|[(_{]\s*k(?!a)|k\s*[(^²]")
_POWER_REMAINDER = re.compile(r"\+([Oo])(?:_?[pP])?\(h(?:\^|\*\*)?(\d{1,3})?\)")
_DECIMAL = re.compile(r"(?<![\w.])(\d*)\.(\d+)")
# A decimal with fewer significant digits, such as 0.75, is taken to be exact.
ROUNDED_DIGITS = 3
_USUAL = ("m''", "f'", "f", "sigma", "mu2", "nu0", "h", "n")


def _bracketed(depth: int) -> str:
    inner = "|" + _bracketed(depth - 1) if depth else ""
    return rf"[(\[{{](?:[^()\[\]{{}}]{inner})*[)\]}}]"


_REMAINDER = rf"[-+]{GAP}(?:[Oo]{GAP}(?:_?\{{?{GAP}[Pp]{GAP}\}}?)?{GAP}{_bracketed(5)}|\.\.\.)"


def read_claim(text: object, problem: Problem) -> Expr:
    """The claim in h, n, the problem's parameters and the symbols m0, f0, s0, mu0, nu0, …"""
    source = source_of(text, "--claim")
    reader = _Reader(problem)
    tree = parse(source, tokenize(source, reader.rules(), _after_heading(source.text)))
    if is_condition(tree.children[0]):
        message = "one formula is needed, but this compares two. Give the last one alone."
        raise source.error(message, tree.start)
    return Evaluator(source, {}, reader.resolve, lenient=True).number(tree)


def _after_heading(text: str) -> int:
    """Where the formula starts in "E[m̂(x) | X=x] - m(x) ≈ …"."""
    depth = 0
    for match in _EQUALS.finditer(re.sub(r"\\[(\[]", "  ", text)):
        if not match["sign"]:
            depth += 1 if match[0] in "([{" else -1
        elif depth == 0:
            return match.end()
    return 0


def _parameters(problem: Problem) -> set[Expr]:
    kernel = problem.kernel
    parts = (
        *(problem.regression, problem.density, problem.variance, problem.weight),
        *(problem.point, problem.offset, *problem.support, *problem.assumptions),
        *((kernel.formula, *kernel.support) if kernel else ()),
    )
    return {s for part in parts if isinstance(part, Basic) for s in part.free_symbols} - {T, U, X}


class _Reader:
    def __init__(self, problem: Problem) -> None:
        self.problem = problem
        self.parameters = {plain_name(s.name): s for s in _parameters(problem)}
        self.names = {"x": problem.point, "h": H, "n": N, **self.parameters}
        letters = "".join(name for name in self.names if len(name) == 1)
        self.run = re.compile(rf"(?:mu|nu|kappa|sigma|[{letters}mfsR])+")

    def resolve(self, name: str) -> Expr:
        key = plain_name(name)
        if key in self.names:
            return self.names[key]
        if key in ("x0", "h_n"):
            return self.names[key[0]]
        known = [*_USUAL, *self.parameters]
        raise Refusal(
            f"it is neither a generic quantity nor a free parameter.{suggestion(name, known)} "
            f"A claim may use {', '.join(known)} and the like"
        )

    def rules(self) -> list[Rule]:
        power = f"(?P<power>{notation.POWER})?"
        patterns: list[tuple[str, Callable[[re.Match[str]], Token]]] = [
            (_REMAINDER, lambda _: ("skip", None)),
            (rf"(?>{NAME})(?!'|\^\{{?['(]|(?:{notation.POWER})?\(x\))", self.parameter),
        ]
        for pattern, build in notation.KERNEL_CONSTANTS:
            patterns.append(
                (f"(?:{pattern})(?:{power}{_OF_KERNEL})?", partial(self.generic, build))
            )
        for pattern, build in notation.FUNCTION_VALUES:
            ending = f"(?P<side>{_SIDE})?(?:{power}(?P<late>{_SIDE})?(?:{_AT}|(?(late)|(?!))))?"
            patterns.append((f"(?:{pattern}){ending}", partial(self.generic, build)))
        patterns.append(("[A-Za-z](?=[A-Za-z])", self.letter))
        return [(re.compile(pattern), token) for pattern, token in patterns]

    def parameter(self, match: re.Match[str]) -> Token:
        name = plain_name(name_of(match[0]))
        return ("name", name) if name in self.parameters else None

    def in_product(self, match: re.Match[str]) -> bool:
        """Whether the word here is made of known names, like nhf and unlike max."""
        word = re.match("[A-Za-z]*", match.string[match.start() :])
        assert word
        return not word[0] or (word[0] not in FUNCTIONS and bool(self.run.fullmatch(word[0])))

    def letter(self, match: re.Match[str]) -> Token:
        return ("name", match[0]) if match[0] in self.names and self.in_product(match) else None

    def generic(self, build: Callable[[re.Match[str]], Expr], match: re.Match[str]) -> Token:
        if not (self.in_product(match) or match[0].startswith("alpha")):
            return None
        if match[0] == "m" and match.string.startswith("u", match.end()):
            return None
        if (at := match.groupdict().get("at")) and not self.is_point(at):
            raise Refusal(
                f"a claim takes its functions at the point x, but this has {at}. "
                "Write (x), or * for a product"
            )
        value = build(match)
        if _OF_WHOLE_KERNEL.search(match[0]) and str(*value.free_symbols)[:2] in ("mu", "nu"):
            value = value.xreplace({s: symbol(f"{s.name}_full") for s in value.free_symbols})
        if side := self.side(match.groupdict()):
            value = value.xreplace({s: symbol(f"{s.name}_{side}") for s in value.free_symbols})
        return "value", value ** (notation.number_in(match["power"]) or 1)

    def side(self, parts: dict[str, str | None]) -> str | None:
        """At an end of the support, m''(0+) is just m''."""
        problem = self.problem
        at_end = problem.boundary or problem.point in problem.support
        mark = parts.get("side") or parts.get("late") or parts.get("limit")
        if not mark or (at_end and not problem.discontinuity):
            return None
        return "right" if "+" in mark or "right" in mark else "left"

    def is_point(self, text: str) -> bool:
        problem = self.problem
        if plain_name(name_of(text)) in ("x", "x0", "t", "X"):
            return True
        with suppress(InputError):
            value = read_number(text, "--claim")
            if problem.point != X or not (problem.boundary or problem.discontinuity):
                return value == problem.point
            return problem.support == LINE or value in problem.support
        return False


def complete_through(claim: str) -> int | None:
    """The power of h through which a closing O(h^k) or o(h^k) says that nothing is missing."""
    found = _POWER_REMAINDER.search(
        unicodedata.normalize("NFKC", re.sub(r"\\left|\\right|[\s{}$]", "", claim))
    )
    return min(int(found[2] or 1) - (found[1] == "O"), limits.ORDER) if found else None


def rounding_tolerance(claim: str) -> float:
    """The relative error that rounding the claim's decimals may have caused."""
    significant = (int(whole + fraction) for whole, fraction in _DECIMAL.findall(claim))
    return sum(0.5 / digits for digits in significant if digits >= 10 ** (ROUNDED_DIGITS - 1))
