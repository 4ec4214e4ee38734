"""The bias as most SymPy users would script it: solve the normal equations, then call series."""

import json
import sys

import sympy as sp

job = json.loads(sys.argv[1])
p, n = job["degree"], job["order"]
h = sp.Symbol("h")
offset, *mu = sp.sympify([job["offset"], *job["moments"]])


def coefficients(g):
    truncated = sp.expand(g if g.is_polynomial(h) else sp.series(g, h, 0, n + 1).removeO())
    return [truncated.coeff(h, k) for k in range(n + 1)]


def integral(terms, j):
    return sum(term * mu[j + k] * h**k for k, term in enumerate(terms))


F = coefficients(sp.sympify(job["density"]))
M = coefficients(sp.sympify(job["above"]) / sp.sympify(job["below"]))
# The fit reproduces the terms of m up to its degree.
G = [sum(M[r] * F[k - r] for r in range(p + 1, k + 1)) for k in range(n + 1)]
S = sp.Matrix(p + 1, p + 1, lambda i, j: integral(F, i + j))
beta = S.LUsolve(sp.Matrix([integral(G, i) for i in range(p + 1)]))
estimate = sum(beta[j] * offset**j for j in range(p + 1))
bias = sp.series(estimate, h, 0, n + 1).removeO()
for k in range(p + 1, n + 1):
    print(k, sp.cancel(bias.coeff(h, k) - M[k] * offset**k))
