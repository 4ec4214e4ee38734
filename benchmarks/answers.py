"""Printed answers, evaluated in ball arithmetic at a seeded point so that they can be compared."""

import json
import operator
import random
import re
from collections import defaultdict
from collections.abc import Iterable, Mapping

from flint import arb, ctx

BITS = 1500
DIGITS = 100
# A function call is one token, so that its value is found once.
TOKEN = re.compile(r"\w+\((?:[^()]|\([^()]*\))*\)|\w+(?:\^\d+)?|\S")
BINARY = {
    "+": (1, operator.add),
    "-": (1, operator.sub),
    "*": (2, operator.mul),
    "/": (2, operator.truediv),
    "^": (4, operator.pow),
}
NEGATION = (3, operator.mul)


class Point(dict[str, arb]):
    """The value of each integer, name, power of a name, and function call."""

    def __init__(self, constants: Mapping[str, str]) -> None:
        # The peers divide a generic f by f0.
        self.update(pi=arb.pi(), E=arb(1).exp(), f0=arb(1))
        self.update({name: evaluate(text, self) for name, text in constants.items()})

    def __missing__(self, token: str) -> arb:
        base, _, power = token.partition("^")
        function, _, argument = token.partition("(")
        if argument:
            self[token] = getattr(evaluate(argument[:-1], self), function)()
        elif power:
            self[token] = self[base] ** int(power)
        elif base.isdigit():
            return arb(base)
        else:
            self[token] = arb(random.Random(base).uniform(0.5, 1.5))
        return self[token]


def evaluate(text: str, point: Point) -> arb:
    """By shunting yard: megabytes of sums are too deep for Python's parser and SymPy's."""
    values: list[arb] = []
    pending: list = []

    def reduce(level: int) -> None:
        while pending and pending[-1][0] >= level:
            right = values.pop()
            values[-1] = pending.pop()[1](values[-1], right)

    operand_next = True
    for token in TOKEN.findall(text.replace("**", "^")):
        if token == "-" and operand_next:
            values.append(arb(-1))
            pending.append(NEGATION)
        elif token in BINARY:
            reduce(BINARY[token][0])
            pending.append(BINARY[token])
            operand_next = True
        elif token == "(":
            pending.append((0, None))
        elif token == ")":
            reduce(1)
            pending.pop()
        else:
            values.append(point[token])
            operand_next = False
    reduce(1)
    (value,) = values
    return value


def derive_terms(output: str) -> list[tuple[str, str]]:
    (fit,) = json.loads(output)["fits"]
    return [(term["power"], term["coefficient"]) for term in fit["bias"]["terms"]]


def peer_terms(output: str) -> list[tuple[str, str]]:
    return re.findall(r"^(\d+) (.+)$", output, re.MULTILINE)


def values(terms: Iterable[tuple[str, str]], constants: Mapping[str, str]) -> dict[str, arb]:
    """The coefficient of each power of h."""
    with ctx.workprec(BITS):
        point, sums = Point(constants), defaultdict[str, arb](arb)
        for power, text in terms:
            sums[power] += evaluate(text, point)
    return sums


def agree(ours: Mapping[str, arb], theirs: Mapping[str, arb]) -> bool:
    """Whether every coefficient certainly matches to DIGITS digits."""
    pairs = ((ours.get(power, arb()), theirs.get(power, arb())) for power in {*ours, *theirs})
    return bool(ours) and all(abs(a - b) * 10**DIGITS <= abs(a) for a, b in pairs)
