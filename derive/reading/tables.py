"""Options that only `derive kernel` and `derive check` have."""

import re
import unicodedata

from derive import limits
from derive.errors import InputError

STANDARD_KERNELS = (
    "uniform", "triangular", "epanechnikov", "biweight", "triweight", "tricube", "cosine",
    "gaussian",
)  # fmt: skip
NAMES = re.compile(r"\s*[A-Za-z][\w:. -]{2,}(,\s*[A-Za-z][\w:. -]{2,})+")
REMAINDER = re.compile(r"\+([Oo])(?:_?[pP])?\(h(?:\^|\*\*)?(\d{1,3})?\)")
DECIMAL = re.compile(r"(?<![\w.])(\d*)\.(\d+)")
# A decimal with fewer significant digits, such as 0.75, is taken to be exact.
ROUNDED_DIGITS = 3


def kernel_list(given: object) -> list[object]:
    """Kernels from a list, from names between commas, or from the word "all"."""
    found: list[object] = []
    for item in given if isinstance(given, list | tuple) and given else [given]:
        parts = item.split(",") if isinstance(item, str) and NAMES.fullmatch(item) else [item]
        for part in parts:
            found += STANDARD_KERNELS if str(part).strip().lower() == "all" else [part]
    if len(found) > limits.LIST_LENGTH:
        raise InputError(
            f"A table may hold {limits.LIST_LENGTH} kernels, but got {len(found)}. Split it."
        )
    return found


def complete_through(claim: str) -> int | None:
    """The power of h through which a closing O(h^k) or o(h^k) says that nothing is missing."""
    found = REMAINDER.search(
        unicodedata.normalize("NFKC", re.sub(r"\\left|\\right|[\s{}$]", "", claim))
    )
    return min(int(found[2] or 1) - (found[1] == "O"), limits.ORDER) if found else None


def rounding_tolerance(claim: str) -> float:
    """The relative error that rounding the claim's decimals may have caused."""
    significant = (int(whole + fraction) for whole, fraction in DECIMAL.findall(claim))
    return sum(0.5 / digits for digits in significant if digits >= 10 ** (ROUNDED_DIGITS - 1))
