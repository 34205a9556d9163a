"""Reads what other tools have saved of a site, and answers requests from it."""
