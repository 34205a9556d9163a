"""Chooses the proxy for an origin, from the config or the environment."""

import os
from urllib.parse import quote

from requests.utils import should_bypass_proxies

from w3mirpy.base.text import without_userinfo
from w3mirpy.config import values
from w3mirpy.config.settings import Settings
from w3mirpy.net.reply import FetchError


def proxy_for(settings: Settings, origin: str) -> str:
    """Returns the proxy's address with its credentials, or "" to connect directly.

    Raises FetchError if the environment names a proxy that is no address.
    """
    proxy = settings.proxy or _from_environment(origin)
    if proxy and settings.proxy_user:
        user = quote(settings.proxy_user, safe="", errors="surrogateescape")
        password = quote(settings.proxy_password, safe="", errors="surrogateescape")
        proxy = without_userinfo(proxy).replace("://", f"://{user}:{password}@", 1)
    return proxy


def _from_environment(origin: str) -> str:
    variable = origin.partition(":")[0] + "_proxy"
    proxy = os.environ.get(variable, os.environ.get(variable.upper(), ""))
    if not proxy or should_bypass_proxies(origin + "/", None):
        return ""
    try:
        return values.proxy(proxy)
    except ValueError as error:
        raise FetchError(f"{variable}: {error}", transient=False) from None
