"""Renaming the symbols of a finished page."""

import re
from collections.abc import Callable, Mapping

BRACED = r"\{((?:[^{}]|\{(?:[^{}]|\{[^{}]*\})*\})*)\}"
PARAMETER = re.compile(r"\\param" + BRACED)


def renamer(notation: Mapping[str, str]) -> Callable[[str], str]:
    return lambda tex: PARAMETER.sub(lambda match: match[1], tex)
