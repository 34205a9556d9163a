"""What is made from a mirror, or checks it: snapshots, WARC files, seals, reports, discs and the local server."""
