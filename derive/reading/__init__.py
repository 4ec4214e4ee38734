"""Text to Problem: formulas, names of kernels and designs, problem files."""
