"""The worker threads: they make requests at each host's pace, and never touch the record."""
