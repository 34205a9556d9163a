"""Bytes to links, a module for each format."""
