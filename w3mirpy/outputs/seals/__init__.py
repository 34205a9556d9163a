"""SSH signatures and RFC 3161 timestamps, for snapshots and discs."""
