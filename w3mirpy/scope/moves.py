"""How the scope follows a start URL that redirects."""

import re

from w3mirpy.scope import urls

_LOGIN_FOLDER = re.compile(r"(?i)(log|sign)[-_]?(in|on)|auth\w*|sso|accounts?|maintenance|errors?")


def prefix_after_redirect(prefix: str, start: str, target: str) -> str | None:
    """The scope's prefix once `start` has led to `target`; None if that is somewhere else altogether."""
    scheme, host, path, _ = urls.split(prefix)
    new_scheme, new_host, new_path, _ = urls.split(target)
    upgraded = (scheme, new_scheme) == ("http", "https")
    if upgraded:
        same_site = urls.host_and_port(prefix)[0].removeprefix("www.") == urls.host_and_port(target)[0].removeprefix(
            "www."
        )
    else:
        same_site = host.removeprefix("www.") == new_host.removeprefix("www.") and "ftp" not in {scheme} ^ {new_scheme}
    if not same_site:
        return None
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
