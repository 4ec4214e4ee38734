"""Exact coefficients and power series. Knows no statistics."""
