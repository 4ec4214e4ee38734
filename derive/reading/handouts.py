"""Reads what a handout adds to a problem: the lecturer's text, lists of names, and examples."""

import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from datetime import date
from typing import Any

from derive import limits
from derive.errors import InputError
from derive.options import EXPANSION, FIT, FUNCTIONS, KERNEL, NOISE, merged, pairs
from derive.problem import Problem
from derive.reading.files import canonical_options
from derive.reading.parameters import UnknownNameError
from derive.reading.problems import read_problem
from derive.reading.source import shown
from derive.reading.values import read_choice, read_list

EXAMPLE_OPTIONS = ("title", *(o.name for o in FUNCTIONS + KERNEL + FIT + EXPANSION + NOISE))

Options = Mapping[str, object]


def read_text(options: Options, key: str) -> str:
    """Kept as typed. TOML reads an unquoted date or number as one, which is just as good."""
    value = options.get(key)
    if value is None:
        return ""
    if isinstance(value, bool) or not isinstance(value, str | int | date):
        raise InputError(f"--{key} must be text, but got {shown(str(value))}. Put it in quotes.")
    if len(text := str(value).strip()) > limits.TEXT_LENGTH:
        raise InputError(
            f"--{key} may have at most {limits.TEXT_LENGTH} characters, but has {len(text)}. "
            "Shorten it."
        )
    return text


def read_names(options: Options, key: str, choices: Sequence[str]) -> tuple[str, ...]:
    """Some of the choices, in the order given; by default all of them."""
    given = options.get(key)
    names = [
        read_choice(name, f"--{key}", (*choices, "all"))
        for name in read_list("all" if given is None else given, f"--{key}")
    ]
    return tuple(choices if "all" in names else dict.fromkeys(names))


@contextmanager
def in_example(number: int) -> Iterator[None]:
    """Says which example a refusal is about."""
    try:
        yield
    except InputError as error:
        raise InputError(f"Example {number}: {error}") from None


def read_examples(options: Options) -> list[tuple[str, Problem]]:
    """The title and the problem of each [[example]], which inherits the top-level options."""
    tables: Any = options.get("example") or []
    tables = [tables] if isinstance(tables, Mapping) else tables
    if not isinstance(tables, list | tuple) or not all(isinstance(t, Mapping) for t in tables):
        raise InputError(
            f"Each example must be a table of options, but got {shown(str(tables))}. "
            "Start each one with a line [[example]]."
        )
    if len(tables) > limits.LIST_LENGTH:
        raise InputError(
            f"A handout may have at most {limits.LIST_LENGTH} examples, but has {len(tables)}. "
            "Split it."
        )
    examples, unused = [], []
    for number, table in enumerate(tables, 1):
        with in_example(number):
            own = _own_options(table)
            problem, dropped = _inheriting(options, own)
        examples.append((read_text(own, "title"), problem))
        unused.append(dropped)
    for name in sorted(set.intersection(*unused)) if unused else ():
        raise InputError(
            f"A top-level let or assume must apply to some example, but none has {name}. "
            "Remove it, or check its spelling."
        )
    return examples


def _own_options(table: Options) -> dict[str, object]:
    own = canonical_options(table, "handout")
    if misplaced := [key for key in own if key not in EXAMPLE_OPTIONS]:
        raise InputError(
            f"{misplaced[0]} applies to the whole handout, not to one example. Move it above the "
            "first [[example]]."
        )
    return own


def _inheriting(shared: Options, own: Options) -> tuple[Problem, set[str]]:
    """The problem, and the shared parameters that it has no use for: another example may."""
    inherited, dropped = dict(shared), set[str]()
    while True:
        try:
            return read_problem(merged(inherited, own)), dropped
        except UnknownNameError as error:
            key, name = error.key, error.name
            if name in dropped or inherited.get(key) is None:
                raise
            dropped.add(name)
            inherited |= {
                k: _without(k, inherited[k], name) for k in ("let", key) if inherited.get(k)
            }


def _without(key: str, value: object, name: str) -> object:
    if key == "let":
        return {other: bound for other, bound in pairs(value).items() if other != name}
    conditions = value if isinstance(value, list | tuple) else [value]
    return [entry for entry in conditions if not re.search(rf"\b{name}\b", str(entry))]
