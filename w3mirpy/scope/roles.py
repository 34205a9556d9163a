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
COMMAND = 512
"""Comes with ACTION where merely asking for the URL acts, so that another link to it does not make it a page."""
RENDERING = 1024
"""What a browser makes of the page that names it."""
ROUTE = 2048
"""The rendering of one route of an app, which is a step away as another page is."""
SCRIPTED = 4096
"""Comes with PAGE or REQUISITE for what a page showed or asked for in the browser."""
READ = 8192
"""Comes with REQUISITE where a script read the bytes."""
OUTSIDE = 16384
"""Comes with the role of a link that an `Outside` line let in, for where that link redirects to."""
IMPORTED = 32768
"""Comes with PAGE or REQUISITE for a document that an import brought, and that no link has led to."""

FOR_BROWSER = RENDERING | ROUTE
FOR_DISPLAY = REQUISITE | GUESS
"""A page loads it, or a script seems to."""


def is_only_guessed(roles: int) -> bool:
    return roles & ~(HINT | SITEMAP) == GUESS
