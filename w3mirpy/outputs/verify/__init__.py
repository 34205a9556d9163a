"""Checks a mirror or a disc: every file against its SHA-256, and every local link."""
