"""Formulas as real functions: their values, their smooth pieces and their integrals."""
