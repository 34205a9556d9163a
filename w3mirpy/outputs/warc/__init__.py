"""Records a run's traffic in WARC files."""
