"""Text and flags to one frozen `Settings`."""
