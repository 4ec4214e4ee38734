"""Blocks of terminal text that sit side by side."""

import unicodedata
from functools import cache
from typing import NamedTuple


def columns(text: str) -> int:
    """How many terminal columns the text takes."""
    if text.isascii():
        return len(text)
    return sum(map(_character_columns, text))


@cache
def _character_columns(character: str) -> int:
    if unicodedata.combining(character):
        return 0
    return 2 if unicodedata.east_asian_width(character) in "WF" else 1


def pad(text: str, width: int, align: str = "l") -> str:
    spare = max(0, width - columns(text))
    before = {"l": 0, "c": spare // 2, "r": spare}[align]
    return " " * before + text + " " * (spare - before)


class Box(NamedTuple):
    """Lines of equal width, of which number `base` continues the formula."""

    lines: tuple[str, ...]
    base: int = 0

    @property
    def width(self) -> int:
        return columns(self.lines[0])


def beside(*parts: Box | str) -> Box:
    lines = [(part,) if isinstance(part, str) else part.lines for part in parts]
    if sum(map(len, lines)) == len(lines):
        return Box(("".join([line for (line,) in lines]),))
    boxes = [Box((part,)) if isinstance(part, str) else part for part in parts]
    above = max(box.base for box in boxes)
    below = max(len(box.lines) - box.base for box in boxes)
    rows = (
        "".join(
            box.lines[box.base + row] if 0 <= box.base + row < len(box.lines) else " " * box.width
            for box in boxes
        )
        for row in range(-above, below)
    )
    return Box(tuple(rows), above)
