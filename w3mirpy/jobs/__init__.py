"""One function for each command. A job opens the mirror, does the work and returns data; it prints nothing."""
