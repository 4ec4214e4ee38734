"""The algebra of kernel smoothing."""
