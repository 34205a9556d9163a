"""Brings the record up to date with the site. Emits events and prints nothing."""
