"""What presets say about one site, compiled. `config.presets` reads them, and `man/presets.md` describes each line.

Their expressions on addresses see only the path and query, and only on the site's own hosts.
"""

from dataclasses import dataclass

from w3mirpy.scope import urls
from w3mirpy.scope.expressions import ExpressionLine

Lines = tuple[ExpressionLine, ...]


def _substituted(lines: Lines, text: str) -> str:
    """Each line works on what the one before has left."""
    for line in lines:
        text = line.substitute(text)
    return text


@dataclass(frozen=True)
class PresetRules:
    """Without a preset there are no hosts, and so nothing matches."""

    hosts: tuple[str, ...] = ()
    """Where the site is, and where it was before it moved."""
    own: Lines = ()
    skipped_guesses: Lines = ()
    same: Lines = ()
    names: Lines = ()
    redirects: Lines = ()
    gone: Lines = ()
    replacements: Lines = ()
    lists: tuple[str, ...] = ()
    further_lists: Lines = ()
    feeds: tuple[str, ...] = ()
    changed: Lines = ()
    ignores_robots_tags: bool = False

    def path_of(self, url: str) -> str:
        """Returns the path and query of an address on the site, and "" for any other."""
        if not self.hosts or not url.startswith(urls.SCHEMES) or urls.split(url)[1] not in self.hosts:
            return ""
        return url.removeprefix(urls.origin(url))

    def first_matching(self, lines: Lines, url: str) -> ExpressionLine | None:
        path = self.path_of(url) if lines else ""
        return next((line for line in lines if line.matches(path)), None) if path else None

    def owns(self, url: str) -> bool:
        """Tells whether the address belongs to the mirror wherever the start URL is."""
        return self.first_matching(self.own, url) is not None

    def usual_address(self, url: str) -> str:
        """Returns the address that stands for all those with the same document."""
        return self._rewritten(self.same, url)

    def changed_page(self, link: str) -> str:
        """Returns the address of the page that a feed's entry with this link is about."""
        return self._rewritten(self.changed, link)

    def _rewritten(self, lines: Lines, url: str) -> str:
        path = self.path_of(url) if lines else ""
        new = _substituted(lines, path) if path else path
        return url if new == path else urls.absolute(f"{urls.origin(url)}/{new.removeprefix('/')}")

    def local_path(self, url: str) -> str | None:
        """Returns the folders and name that the presets choose, written as the path of a URL, or None.

        With a slash before it, it is still a path on the site, which loses the area's part as any other does.
        """
        path = self.path_of(url) if self.names else ""
        chosen = _substituted(self.names, path) if path else path
        return None if chosen == path else chosen

    def obeys_robots_tags_at(self, url: str) -> bool:
        """Tells whether a page's `noindex` and `nofollow` are to be believed."""
        return not (self.ignores_robots_tags and self.path_of(url))
