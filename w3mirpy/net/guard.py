"""Keeps a site from steering us to loopback, private or link-local addresses."""

import ipaddress
import socket
from collections.abc import Callable, Iterable
from functools import cached_property

from w3mirpy.net.reply import FetchError, RefusedError
from w3mirpy.scope.reasons import Reason

Resolver = Callable[[str], list[str]]
"""Gives the addresses of a host name. Raises OSError if it has none."""

_NAT64 = ipaddress.IPv6Network("64:ff9b::/96")


def system_resolver(host: str) -> list[str]:
    """Asks the operating system for the addresses of `host`."""
    return list(dict.fromkeys(str(info[4][0]) for info in socket.getaddrinfo(host, None, type=socket.SOCK_STREAM)))


def kind_of(address: str) -> str:
    """Returns `public`, `private`, `link-local` or `loopback`. Raises ValueError if `address` is no IP address."""
    ip = ipaddress.ip_address(address.partition("%")[0])
    if isinstance(ip, ipaddress.IPv6Address):
        if ip.ipv4_mapped:
            ip = ip.ipv4_mapped
        elif ip in _NAT64:
            ip = ipaddress.IPv4Address(ip.packed[-4:])
    if ip.is_loopback or ip.is_unspecified:
        return "loopback"
    if ip.is_link_local:
        return "link-local"
    return "public" if ip.is_global and not ip.is_multicast else "private"


class Guard:
    """Decides which addresses we may connect to.

    A host that the config names may have any address. Another host's address must be public, or of the same kind as
    that of a start URL. Callers connect to the addresses, not to the name, so that it cannot change after the check.
    """

    def __init__(
        self, named: Iterable[str], starts: Iterable[str], ip_version: str = "", resolve: Resolver = system_resolver
    ) -> None:
        self._named = set(named)
        self._starts = set(starts)
        self._ip_version = ip_version
        self._resolve = resolve

    @cached_property
    def _allowed_kinds(self) -> set[str]:
        kinds = {"public"}
        for host in self._starts:
            try:
                kinds.update(map(kind_of, self._resolve(host)))
            except (OSError, UnicodeError):
                continue
        return kinds

    def _is_allowed(self, kind: str) -> bool:
        # A public address is settled first, which spares looking up the start URLs.
        return kind == "public" or kind in self._allowed_kinds

    def _allowed(self, host: str, addresses: list[str]) -> list[str]:
        if host in self._named:
            return addresses
        allowed = [each for each in addresses if self._is_allowed(kind_of(each))]
        if not allowed:
            advice = f"{host} is a {kind_of(addresses[0])} address; name it in an Also line to allow it"
            raise RefusedError(Reason.PRIVATE_ADDRESS, advice)
        return allowed

    def check_unresolved(self, host: str) -> None:
        """Checks a host that a proxy will resolve, as far as its name shows its address. Raises RefusedError."""
        is_localhost = f".{host}".rstrip(".").endswith(".localhost")
        try:
            self._allowed(host, ["127.0.0.1" if is_localhost else host])
        except ValueError:
            return

    def addresses(self, host: str, *, is_proxy: bool = False) -> list[str]:
        """Returns the addresses of `host` that we may connect to. A proxy is the user's choice, so it may have any.

        Raises FetchError if the host has no address, and RefusedError if none is allowed.
        """
        try:
            addresses = self._resolve(host)
        except (OSError, UnicodeError) as error:
            transient = getattr(error, "errno", None) == socket.EAI_AGAIN
            raise FetchError(f"cannot find the host {host}", transient=transient, unreachable=True) from None
        if self._ip_version:
            wants_ipv6 = self._ip_version == "6"
            addresses = [address for address in addresses if (":" in address) == wants_ipv6]
            if not addresses:
                raise FetchError(f"{host} has no IPv{self._ip_version} address (IP-Version)", transient=False)
        return addresses if is_proxy else self._allowed(host, addresses)
