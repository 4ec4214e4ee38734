"""The bias in SymPy's sparse polynomial ring, as an expert would script it.

The row w(h) = e′S(h)⁻¹ is solved order by order with no fractions of polynomials: its l-th
derivative is kept over d[0]···d[l]. A symmetric kernel splits S(0) into an even and an odd block.
Each line printed is a power of h and a part of its coefficient, left unreduced.
"""

import json
import sys
from math import comb, factorial

from sympy import QQ, cos, exp, ring, sin, sympify
from sympy.polys import ring_series as rs
from sympy.polys.matrices import DomainMatrix

job = json.loads(sys.argv[1])
p, n, symmetric = job["degree"], job["order"], job["symmetric"]
with_h, h, *_ = ring(["h", *job["names"]], QQ)
R = with_h.drop(h)


def series(g):
    if g.is_polynomial():
        return with_h(g)
    if g.is_Pow:
        base = series(g.base) if g.exp.q == 1 else rs.rs_nth_root(series(g.base), g.exp.q, h, n + 1)
        return rs.rs_pow(base, g.exp.p, h, n + 1)
    first, *others = map(series, g.args)
    if g.is_Add:
        return sum(others, first)
    if g.is_Mul:
        for other in others:
            first = rs.rs_mul(first, other, h, n + 1)
        return first
    return {exp: rs.rs_exp, sin: rs.rs_sin, cos: rs.rs_cos}[g.func](first, h, n + 1)


def derivatives(text):
    s = series(sympify(text))
    return [s.coeff_wrt(h, k).drop(h) * factorial(k) for k in range(n + 1)]


def carried(r, order):
    """What the lower orders of w give to this derivative of Σ w_j S_(j+r)."""
    s = R.zero
    for i in range(order):
        s = s * d[i] + (F[order - i] * comb(order, i)) * dot[i][r + order - i]
    return s


F, M, B = (derivatives(job[key]) for key in ("density", "above", "below"))
offset, *mu = (R(sympify(text)) for text in (job["offset"], *job["moments"]))
for r in range(n + 1):
    # The r-th derivative of above/below, over B[0]^(r+1).
    for i in range(r):
        M[r] = M[r] * B[0] - B[r - i] * comb(r, i) * M[i]

d, dot, part = [], [], {}
for order in range(n - p):
    J = [j for j in range(p + 1) if not symmetric or (j + order) % 2 == 0]
    block = DomainMatrix([[mu[i + j] for j in J] for i in J], (len(J), len(J)), R.to_domain())
    adjugate, det = block.adj_det()
    A = adjugate.to_list()
    if det.is_ground:
        A, det = [[a / det for a in row] for row in A], R.one
    right = [-carried(j, order) if order else offset**j if j else R.one for j in J]
    w = [sum((a * b for a, b in zip(row, right, strict=True)), R.zero) for row in A]
    d.append(det * F[0])
    dot.append(
        [
            sum((a * mu[j + q] for a, j in zip(w, J, strict=True)), R.zero)
            for q in range(n - order + 1)
        ]
    )
    for r in range(p + 1, n - order + 1):
        if not symmetric or (r + order) % 2 == 0:
            rest = carried(r, order) if order else -(offset**r)
            part[r, order] = F[0] * dot[order][r] + d[order] * rest

for k in range(p + 1, n + 1):
    if symmetric and k % 2:
        continue
    s, under = R.zero, f"{factorial(k)}*({B[0]})**{k + 1}"
    for order in range(k - p):
        weight = M[k - order] * comb(k, order) * B[0] ** order
        under += f"*({d[order]})"
        if job["grouped"]:
            print(k, f"({weight})*({part[k - order, order]})/({under})")
        else:
            s = s * d[order] + weight * part[k - order, order]
    if not job["grouped"]:
        print(k, f"({s})/({under})")
