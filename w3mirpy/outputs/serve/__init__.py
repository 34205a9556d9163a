"""A mirror as a web site on this machine."""
