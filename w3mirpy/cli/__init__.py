"""Arguments, terminal output and exit codes. Commands are imported on demand, to start quickly."""
