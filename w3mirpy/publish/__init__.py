"""Reads a mirror and makes something of it: reports, checks, discs, a local server."""
