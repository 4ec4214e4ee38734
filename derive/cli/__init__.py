"""Options, files, exit codes and progress: the only part that prints."""
