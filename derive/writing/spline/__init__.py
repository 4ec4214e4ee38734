"""The pages and the data of a smoothing spline."""
