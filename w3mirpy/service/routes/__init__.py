"""The routes under /api. Their docstrings and types become openapi.json."""
