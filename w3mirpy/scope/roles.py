"""Why a document names a URL. Bits, because one URL may be named in several ways. They are recorded."""

PAGE = 1
REQUISITE = 2
"""Needed to display the page."""
GUESS = 4
"""Looks like a file name in a script."""
ACTION = 8
"""Following it may change something on the site."""
NOFOLLOW = 16
"""A page link on a page that asks robots not to follow its links."""
HINT = 32
"""Made absolute like any link, but there is nothing to fetch."""
SITEMAP = 64
START = 128
LISTED = 256
"""Named by the config or a sitemap, so wanted even where links are not followed."""
