"""The grammar: tokens to a tree of phrases."""

from collections.abc import Iterator
from functools import cache
from typing import Any

from derive import limits
from derive.reading.source import Node, Source, phrase

# A product keeps its factors side by side, so that `products` can judge 1/2t and sin 2t.
_GRAMMAR = """
items: item | items COMMA item
?item: either | KEY either -> named
?either: both | either OR both
?both: denial | both AND denial
?denial: relation | NOT denial
?relation: sum | relation REL sum
?sum: term | sum SIGN term
?term: signed | term TIMES signed
?signed: product | SIGN signed
?product: power | product power
?power: suffixed | suffixed POW exponent
?exponent: power | SIGN exponent -> signed
?suffixed: atom | suffixed POSTFIX
?atom: LEAF | group | CALL group -> applied | FRAC atom atom -> fraction
group: OPEN items CLOSE
%declare COMMA KEY OR AND NOT REL SIGN TIMES POW POSTFIX LEAF CALL FRAC OPEN CLOSE
"""
_LEAVES = ("number", "name", "value", "function")
_LISTS = ("items", "either", "both", "relation", "sum", "term", "product")


def _build(kind: str, parts: list[Any]) -> Node:
    children = [part if isinstance(part, Node) else part.value for part in parts]
    if kind in _LISTS and children[0].kind == kind:
        children[:1] = children[0].children
    return phrase(kind, children)


@cache
def _parser() -> Any:
    import lark

    class Given(lark.lexer.Lexer):
        def __init__(self, _: object) -> None:
            pass

        def lex(self, tokens: list[Node]) -> Iterator[lark.Token]:  # type: ignore[override]
            for token in tokens:
                yield lark.Token("LEAF" if token.kind in _LEAVES else token.kind.upper(), token)

    return lark.Lark(_GRAMMAR, start="items", parser="lalr", lexer=Given, tree_class=_build)


def parse(source: Source, tokens: list[Node]) -> Node:
    """The phrase "items": what the tokens say between their commas, and those commas."""
    if not tokens:
        raise source.error("a formula is needed, but none is given.", len(source.text))
    if len(tokens) == 1 and tokens[0].kind in _LEAVES:
        return phrase("items", tokens)
    from lark import UnexpectedToken

    try:
        tree = _parser().parse(tokens)
    except UnexpectedToken as error:
        found = error.token.value
        if not isinstance(found, Node):
            message = "the formula ends too soon. Complete it."
            raise source.error(message, tokens[-1].end) from None
        message = f"{source.quote(found)} cannot stand here. Add what is missing, or remove it."
        raise source.error(message, found.start) from None
    _check_depth(source, tree)
    return tree


def _check_depth(source: Source, tree: Node) -> None:
    """Towers of powers and runs of signs nest without any bracket."""
    pending = [(tree, 0)]
    while pending:
        node, run = pending.pop()
        run += node.kind in ("power", "signed", "suffixed", "denial", "fraction")
        if run > 2 * limits.NESTING:
            message = f"a formula may nest at most {limits.NESTING} deep. Simplify this."
            raise source.error(message, node.start)
        pending += [(child, run) for child in node.children]
