"""Quadrature of the unexpanded fit. Never imports the series code that it checks."""
