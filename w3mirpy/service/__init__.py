"""`w3mir web`: a REST API for a shelf, and the page that uses it. It needs the extra `web`."""
