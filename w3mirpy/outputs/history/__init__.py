"""Snapshots: taking, reading, comparing and checking them."""
