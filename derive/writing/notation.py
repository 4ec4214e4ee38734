"""Renaming the symbols of a finished page."""

import re
from collections.abc import Callable, Mapping

BRACED = r"\{(?:[^{}]|\{(?:[^{}]|\{[^{}]*\})*\})*\}"
TOKEN = re.compile(
    rf"""\\param(?P<parameter>{BRACED})
    | \\(?:text|mathrm|begin|end){BRACED}
    | (?P<symbol> \\(?P<moment>mu|nu)_\{{(?P<order>\d+)\}} | \\[A-Za-z]+ | [A-Za-z] )
      (?=(?P<next>.?))
    | \\.""",
    re.VERBOSE,
)
ALIASES = {"varepsilon": "epsilon"}


def renamer(notation: Mapping[str, str]) -> Callable[[str], str]:
    """Words and the user's own parameters, which the printer marks, are left as they are."""

    def renamed(match: re.Match[str]) -> str:
        if match["parameter"]:
            return match["parameter"][1:-1]
        name, following = (match["symbol"] or "").lstrip("\\"), match["next"]
        subscript = ""
        if match["moment"]:
            name = match["moment"] + match["order"]
            if name not in notation:
                name, subscript, following = match["moment"], f"_{{{match['order']}}}", "_"
        new = notation.get(ALIASES.get(name, name))
        if new is None:
            return match[0]
        if "^" in new and following in ("^", "'"):
            new = f"({new})"
        elif following in ("^", "_") and "_" in new and not (following == "^" and match["moment"]):
            new = f"{{{new}}}"
        return new + subscript + " " * (not subscript and following.isalpha())

    return lambda tex: TOKEN.sub(renamed, tex)
