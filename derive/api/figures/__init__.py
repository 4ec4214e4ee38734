"""From a derivation or a simulation to its figures: what to draw, and the numbers for it."""
