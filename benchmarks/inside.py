"""Prints the seconds that the Python API takes after its import, then the answer.

usage: inside.py json|sympy DEGREE ORDER
"""

import sys
from time import perf_counter

from derive import bias

stage, degree, order = sys.argv[1], int(sys.argv[2]), int(sys.argv[3])
started = perf_counter()
result = bias(degree=degree, order=order, no_check=True)
if stage == "sympy":
    started = perf_counter()
    answer = f"{len(result[degree].bias.expr.args)} powers of h"
else:
    answer = result.render("json")
print(perf_counter() - started, answer, end="")
