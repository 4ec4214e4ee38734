"""The jobs that derive does, for Python programs and for the command line alike."""
