"""The smoothing spline: its equivalent kernel, its interior error and its ends."""
