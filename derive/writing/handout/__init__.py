"""The student sheet and the solutions sheet: two outlines over the steps of a report."""
