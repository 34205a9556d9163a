"""Evidence of what a site said: snapshots, WARC files, signatures and timestamps."""
