"""Each case is named for the source that printed its value."""

import pytest
import sympy as sp

from tests.published import table


@pytest.mark.parametrize(
    "row", table.rows(), ids=lambda row: "{source}: {quantity}, {kernel} {degree}".format(**row)
)
def test_our_value_is_the_published_one(row):
    printed, value = row["printed"], table.ours(row)
    if "." in printed:
        half_unit = max(0.5 * 10.0 ** -len(printed.partition(".")[2]), 1e-15)
        assert abs(float(value) - float(printed)) <= half_unit
        return
    for u in ("1/7", "3/5", "9/10"):
        gap = (value - sp.sympify(printed)).subs(table.U, sp.Rational(u))
        assert abs(gap.evalf(40)) < 1e-30


def test_the_comparison_page_is_current():
    assert table.PAGE.read_text(encoding="utf-8") == table.page()
