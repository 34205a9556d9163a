"""The report on the last run, and the forecast."""
