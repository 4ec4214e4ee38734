"""Reads one formula. The text is parsed, never run."""

import re
from collections.abc import Sequence
from decimal import Decimal
from numbers import Real

import sympy as sp
from sympy import Basic, Expr

from derive import limits
from derive.errors import InputError
from derive.problem import LINE, Interval, symbol
from derive.reading import variables as naming
from derive.reading.expressions import Evaluator
from derive.reading.grammar import parse
from derive.reading.products import items
from derive.reading.scope import Scope
from derive.reading.source import Node, Source, shown
from derive.reading.tokens import Rule, tokenize

_HEADING = re.compile(
    r"""[\s$]*+(?:\\\[|\\\(\s*+(?!\w\s*+\))|\\begin\{(?:equation|align)\*?\})?\s*+(?:
      (?:[\w.]+\s*+(?:<-|=)\s*+)?(?:function\s*+|\\)\(\s*+(?P<r>[A-Za-z]\w*)\s*+\)
    | lambda\s+(?P<python>[A-Za-z])\s*+:
    | (?!\d|[tx]\b(?!\s*+(?:[~∼]|\\sim)))(?:[\w\\^]|\{[\w\\]*\})+?\s*+
      (?:(?:\\left)?\(\s*+(?P<maths>[A-Za-z])\s*+(?:\\right)?\)\s*+)?
      &?(?::?=(?!=)|∝|\\propto|~|∼|\\sim\b)
    )""",
    re.VERBOSE,
)


def source_of(value: object, label: str) -> Source:
    """The text of a string, a number or a SymPy expression."""
    if isinstance(value, bool) or not isinstance(value, str | Real | Decimal | Basic):
        raise InputError(f"{label} needs a formula or a number, but got {shown(repr(value))}.")
    if isinstance(value, Basic) and value.has(sp.I):
        raise InputError(f"{label} must be real, but holds the imaginary unit. Remove it.")
    try:
        text = str(value)
    except ValueError:
        raise InputError(f"{label}: a number may have at most {limits.DIGITS} digits.") from None
    if len(text) > limits.FORMULA_LENGTH:
        raise InputError(
            f"{label} may have at most {limits.FORMULA_LENGTH} characters, but has {len(text)}. "
            "Shorten it."
        )
    return Source(text, label)


def read_formula(
    value: object, label: str, scope: Scope | None = None, variables: tuple[str, ...] = ("t",)
) -> Expr:
    """A function of the named variables. A lone t or u may be typed under another name."""
    scope = scope or Scope()
    source = source_of(value, label)
    evaluator, tree = prepare(source, scope, variables)
    formula = evaluator.number(tree)
    head = items(tree)[0]
    if head.kind == "relation" and head.children[1].value == "=":
        message = "a formula is needed, but this is an equation. Give its right-hand side alone."
        raise source.error(message, head.children[1].start)
    if not tree.mentions(evaluator.variables) and formula.free_symbols - set(
        map(symbol, variables)
    ):
        scope.note(
            f"The formula for {label.lstrip('-')} has no {variables[0]}, so it is a constant."
        )
    return formula


def body_start(source: Source) -> int:
    """Where the formula starts, after a heading such as "m(x) =" or "function(x)"."""
    heading = _HEADING.match(source.text)
    return heading.end() if heading else 0


def prepare(
    source: Source, scope: Scope, variables: tuple[str, ...], rules: Sequence[Rule] = ()
) -> tuple[Evaluator, Node]:
    """The formula's tree, and an evaluator that knows its variables."""
    heading = _HEADING.match(source.text)
    declared = heading and (heading["r"] or heading["python"] or heading["maths"])
    tokens = tokenize(source, rules, body_start(source))
    typed = {name: symbol(name) for name in variables}
    bound = scope.bindings.keys() - {"x"}
    if len(variables) == 1:
        name = declared or naming.choose(source, tokens, variables[0], bound)
        if declared and not any(t.kind == "name" and declared in t.value for t in tokens):
            name = naming.choose(source, tokens, variables[0], bound)
        if name is None:
            naming.check_hidden(source, tokens, variables[0], bound)
        typed = {name or variables[0]: symbol(variables[0])}
    tokens = naming.separate(source, tokens, typed, bound)
    _note_products(source, tokens, typed, scope)
    evaluator = Evaluator(source, typed, scope.resolve, constraints=scope.constraints)
    return evaluator, parse(source, tokens)


def _note_products(
    source: Source, tokens: list[Node], typed: dict[str, Expr], scope: Scope
) -> None:
    """g(t) is a product, which someone who meant a function must be told."""
    for name, opening, inner, closing in zip(
        tokens, tokens[1:], tokens[2:], tokens[3:], strict=False
    ):
        called = (name.kind, opening.value, inner.kind, closing.kind) == (
            "name",
            "(",
            "name",
            "close",
        )
        if called and inner.value in typed and name.value.isascii():
            scope.note(
                f"{name.value}({inner.value}) is read as the product {name.value}*{inner.value}."
            )


def zero_elsewhere(formula: Expr) -> Expr:
    """Completes each definition by cases with zero, as suits a density, a kernel or a weight."""
    return formula.replace(
        lambda node: isinstance(node, sp.Piecewise) and node.args[-1].cond != sp.true,
        lambda node: sp.Piecewise(*node.args, (0, True)),
    )


def split_support(formula: Expr, variable: Expr) -> tuple[Expr, Interval]:
    """Takes the support off "2t, 0 < t < 1". Any other condition stays in the formula."""
    formula = zero_elsewhere(formula)
    if not (isinstance(formula, sp.Piecewise) and formula.args[1:] == ((0, sp.true),)):
        return formula, LINE
    inside, condition = formula.args[0]
    lower, upper = [], []
    for part in sp.And.make_args(condition):
        if getattr(part, "rel_op", "") not in ("<", "<=", ">", ">="):
            return formula, LINE
        if part.gts == variable and not part.lts.has(variable):
            lower.append(part.lts)
        elif part.lts in (variable, abs(variable)) and not part.gts.has(variable):
            upper.append(part.gts)
            lower += [] if part.lts == variable else [-part.gts]
        else:
            return formula, LINE
    if len(lower) > 1 or len(upper) > 1:
        return formula, LINE
    return inside, (lower[0] if lower else -sp.oo, upper[0] if upper else sp.oo)
