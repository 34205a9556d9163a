"""Bounds on what a site can make us do. w3mirrc(5) lists them under LIMITS."""

FILE_SIZE = 16 << 30
PARSED_SIZE = 64 << 20
PDF_SIZE = 1 << 30
PDF_SECONDS = 20
HELPER_MEMORY = 2 << 30
SITEMAP_SIZE = 64 << 20
ROBOTS_SIZE = 512 << 10
HEADER_SIZE = 256 << 10
CONFIG_SIZE = 10 << 20
API_BODY_SIZE = 1 << 20
EMBEDDED_SIZE = 1400 << 10
"""In base 64, this still fits the 2 MB that Chromium lets a custom property hold."""
SPRITE_SIZE = 8 << 20
INLINED_SIZE = 32 << 20
"""For one document: bytes of sprites read, and of text added."""
GUESSES = 20_000
MENU_OPTIONS = 1000
URL_LENGTH = 8000
REDIRECTS = 20
NESTING = 100
"""Files in a row that each load the next, as stylesheets that import each other do."""
RESUMABLE_SIZE = 1 << 20
STREAM_SECONDS = 10
STREAM_SIZE = 256 << 20
SLOWEST_BYTES_A_SECOND = 128
LONGEST_HOLD = 3600
EXPRESSION_SECONDS = 2
REQUESTS_A_PAGE = 3000
"""This and the next three are for one page in the browser."""
STEPS_A_PAGE = 300
WITHHELD_A_PAGE = 100
ROUTES_A_PAGE = 5000
