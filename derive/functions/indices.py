"""Multi-indices."""

from collections.abc import Iterator
from itertools import combinations_with_replacement

Index = tuple[int, ...]


def indices_of_degree(dimension: int, degree: int) -> Iterator[Index]:
    for axes in combinations_with_replacement(range(dimension), degree):
        yield tuple(map(axes.count, range(dimension)))


def indices_up_to(dimension: int, degree: int) -> Iterator[Index]:
    """By rising total degree, so the zero index is first."""
    for total in range(degree + 1):
        yield from indices_of_degree(dimension, total)
