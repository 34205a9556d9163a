"""One request to one streamed reply."""
