"""Enters the workers' results in the record, and applies a finished pass."""
