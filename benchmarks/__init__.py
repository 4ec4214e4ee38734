"""derive timed beside computer algebra scripts and against its targets: `python -m benchmarks`."""
