"""Brings the files up to date with the record, with no network."""
