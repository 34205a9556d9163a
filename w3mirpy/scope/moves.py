"""How the scope follows a start URL that redirects."""

from w3mirpy.base.patterns import lazy
from w3mirpy.scope import urls

_LOGIN_FOLDER = lazy(r"(?i)(log|sign)[-_]?(in|on)|auth\w*|sso|accounts?|maintenance|errors?")


def _is_same_site(old_url: str, new_url: str) -> bool:
    old_scheme, old_host, _, _ = urls.split(old_url)
    new_scheme, new_host, _, _ = urls.split(new_url)
    if (old_scheme == "ftp") != (new_scheme == "ftp"):
        return False
    if (old_scheme, new_scheme) == ("http", "https"):
        # TLS needs a port of its own.
        old_host, _ = urls.host_and_port(old_url)
        new_host, _ = urls.host_and_port(new_url)
    return old_host.removeprefix("www.") == new_host.removeprefix("www.")


def prefix_after_redirect(prefix: str, start: str, target: str) -> str | None:
    """Returns the scope's prefix once `start` has led to `target`, or None if that is somewhere else altogether."""
    if not _is_same_site(prefix, target):
        return None
    path = urls.split(prefix)[2]
    new_scheme, new_host, new_path, _ = urls.split(target)
    site = f"{new_scheme}://{new_host}"
    start_path = urls.split(start)[2]
    if not start_path.endswith("/") and new_path.startswith(start_path + "/"):
        return site + start_path + "/"
    if urls.identity(site + new_path + "/").startswith(urls.identity(site + path)):
        return site + path
    folders, new_folders = path.split("/")[:-1], new_path.split("/")[:-1]
    changed = [new for old, new in zip(folders, new_folders, strict=False) if old != new]
    if len(new_folders) >= len(folders) and len(changed) == 1 and not _LOGIN_FOLDER.fullmatch(changed[0]):
        return site + "/".join(new_folders[: len(folders)]) + "/"
    return None
