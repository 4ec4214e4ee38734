"""Numbers to pictures, with matplotlib."""
