"""HTTP/1.1, through `requests`."""
