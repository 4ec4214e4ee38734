"""Finds which names in a formula are its variables, and splits words such as ax and bt."""

import re
from collections.abc import Collection
from dataclasses import replace

from derive.reading.expressions import CONSTANTS
from derive.reading.functions import FUNCTIONS
from derive.reading.source import Node, Source
from derive.reading.spelling import GREEK_WORDS

# The names that may stand in for a lone variable, in order of preference.
_STAND_INS = {"t": "txX", "u": "utxX"}
_IF_ALONE = {"t": "uyz", "u": "vyzsw"}
_WHOLE_WORDS = {*GREEK_WORDS, *CONSTANTS}


def _words(tokens: list[Node], bound: Collection[str]) -> list[Node]:
    return [
        token
        for token in tokens
        if token.kind == "name" and token.value not in _WHOLE_WORDS and token.value not in bound
    ]


def _is_pair(word: str) -> bool:
    return bool(re.fullmatch("[A-Za-z]{2}", word))


def choose(source: Source, tokens: list[Node], variable: str, bound: Collection[str]) -> str | None:
    """The name under which the one variable was typed, if it appears at all."""
    words = [token.value for token in _words(tokens, bound)]
    letters = {letter for word in words for letter in (word if _is_pair(word) else [word])}
    found = [name for name in _STAND_INS.get(variable, [variable]) if name in letters]
    if found and not (len(found) == 1 or (variable == "t" and found == ["t", "x"])):
        second = next(t for t in _words(tokens, bound) if found[-1] in t.value)
        message = (
            f"the formula needs one variable, but has both {found[0]} and {found[-1]}. "
            f"Write {variable} for the variable, and another letter for a parameter."
        )
        raise source.error(message, second.start)
    if found:
        return found[0]
    if len(set(words)) == 1 and words[0] in tuple(_IF_ALONE.get(variable, "")):
        return words[0]
    return None


def separate(
    source: Source, tokens: list[Node], variables: Collection[str], bound: Collection[str]
) -> list[Node]:
    """The tokens with "ax" and "be^t" as two names each."""
    words = set(_words(tokens, bound))
    names = {token.value for token in words}
    result = []
    for index, token in enumerate(tokens):
        if token in words and token.value not in variables:
            word = token.value
            following = [later.kind for later in tokens[index + 1 : index + 3]]
            exponential = word[-1] == "e" and following[:1] == ["pow"] and "number" not in following
            if _is_pair(word) and (exponential or {*word} & {*variables, "x"}):
                result.append(replace(token, value=word[0], end=token.start + 1))
                result.append(replace(token, value=word[1], start=token.start + 1, spaced=False))
                continue
            _check_word(source, token, variables, names)
        result.append(token)
    return result


def _check_word(source: Source, token: Node, variables: Collection[str], names: set[str]) -> None:
    """Refuses "sint", "lambdat" and "t2", which are seldom meant as parameters."""
    for variable in variables:
        stem, word = token.value.removesuffix(variable), token.value
        if stem != word and (stem in FUNCTIONS or stem in GREEK_WORDS):
            meant = f"{stem}*{variable}" if stem in GREEK_WORDS else f"{stem}({variable})"
        elif re.fullmatch(rf"{re.escape(variable)}[2-9]", word) and variable + "1" not in names:
            meant = f"{variable}^{word[-1]}"
        else:
            continue
        message = f"{word} could be {meant} or a parameter. Write {meant}, or use another name."
        raise source.error(message, token.start)


def check_hidden(source: Source, tokens: list[Node], variable: str, bound: Collection[str]) -> None:
    """Refuses a formula whose only variable may be inside a longer word."""
    for token in _words(tokens, bound):
        stem = re.split("[0-9_]", token.value)[0]
        hidden = [name for name in _STAND_INS.get(variable, [variable]) if name in token.value]
        if hidden and not (stem in GREEK_WORDS and "_" not in token.value):
            message = (
                f"the formula has no variable, unless {token.value} hides {hidden[0]}. Write "
                "products with * or a space; for a constant, use another name."
            )
            raise source.error(message, token.start)
