"""Reads JavaScript: the files that it names, and the edits that let it run from disk."""
