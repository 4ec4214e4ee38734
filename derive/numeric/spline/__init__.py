"""The population smoothing spline, from its boundary-value problem and with no expansion in λ."""
