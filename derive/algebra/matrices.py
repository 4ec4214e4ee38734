"""Small exact matrices, of numbers and of series."""

from collections.abc import Sequence
from functools import cache

from derive.algebra.element import Element
from derive.algebra.field import Field
from derive.algebra.recurrences import reciprocal
from derive.algebra.series import Series


class SingularError(ArithmeticError):
    """The matrix has no inverse."""


def inverse(field: Field, matrix: Sequence[Sequence[Element]]) -> list[list[Element]]:
    """Gauss–Jordan elimination. Denominators end as factors of the determinant.

    Relations such as (√2)² = 2 wait until the end: used earlier, they would stop the pivots from
    cancelling.
    """
    size = len(matrix)
    rows = [
        [*row, *(field.one if i == j else field.zero for j in range(size))]
        for i, row in enumerate(matrix)
    ]
    for k in range(size):
        pivot = _pivot(field, [row[k] for row in rows], k)
        rows[k], rows[pivot] = rows[pivot], rows[k]
        scale = rows[k][k].inverse(rewrite=False)
        rows[k] = [entry and (entry * scale).reduced(rewrite=False) for entry in rows[k]]
        for i, row in enumerate(rows):
            if i != k and row[k]:
                rows[i] = [
                    (entry - row[k] * above).reduced(rewrite=False) if above else entry
                    for entry, above in zip(row, rows[k], strict=True)
                ]
    ring = field.ring
    over = cache(lambda below: Element(ring, ring.rewrite(ring.product(below))).inverse())

    def rewritten(entry: Element) -> Element:
        if not (ring.roots or ring.identities):
            return entry
        return (Element(ring, entry.numerator) * over(entry.below)).reduced()

    return [list(map(rewritten, row[size:])) for row in rows]


def determinant(matrix: Sequence[Sequence[Series]]) -> Series:
    """For series whose constant terms make a regular matrix."""
    if len(matrix) == 1:
        return matrix[0][0]
    pivot = _pivot(matrix[0][0].field, [row[0].at(0) for row in matrix], 0)
    top, scale = matrix[pivot], reciprocal(matrix[pivot][0])
    minor = []
    for row in (*matrix[:pivot], *matrix[pivot + 1 :]):
        ratio = row[0] * scale
        entries = (entry - ratio * above for entry, above in zip(row[1:], top[1:], strict=True))
        minor.append([entry.mapped(lambda _, c: c.reduced()) for entry in entries])
    product = top[0] * determinant(minor)
    return -product if pivot % 2 else product


def _pivot(field: Field, column: Sequence[Element], first: int) -> int:
    for i in range(first, len(column)):
        if not field.is_zero(column[i]):
            return i
    raise SingularError
