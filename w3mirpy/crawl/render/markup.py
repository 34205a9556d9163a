"""What a page's markup names, as the record has it. A rendering holds only what goes beyond that."""

from typing import NamedTuple

from w3mirpy.links import media
from w3mirpy.scope import roles
from w3mirpy.store.model import Resource
from w3mirpy.store.store import Store


class Written(NamedTuple):
    roles: dict[str, int]
    """By URL, the links of the page and of its stylesheets. Guesses are left out."""
    scripts: list[str]


def written_in(store: Store, page: Resource) -> Written:
    written, unread = Written({}, []), [page]
    while unread:
        source = unread.pop()
        for target_id, role in store.links.targets(source.id, held=store.held.get(source.id) is not None):
            target = store.resources.get(target_id)
            if role == roles.GUESS or target.url in written.roles:
                continue
            written.roles[target.url] = role
            media_type = store.held.newest_response(target).type if role & roles.REQUISITE else ""
            if media_type == media.CSS:
                unread.append(target)
            elif media_type == media.SCRIPT:
                written.scripts.append(target.url)
    written.scripts.sort()
    return written
