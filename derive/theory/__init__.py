"""Problem to Derivation: moments, normal equations, bias, variance and bandwidth."""
