"""Fetches a site into the record: follows links, paces requests, and decides whether to apply an update."""
