"""Keeps a site from steering us to loopback, private or link-local addresses."""

import ipaddress
import socket
from collections.abc import Callable, Iterable
from functools import cached_property

from w3mirpy.net.reply import FetchError, RefusedError

PRIVATE_ADDRESS = "private address"

Resolver = Callable[[str], list[str]]


def system_resolver(host: str) -> list[str]:
    return list(dict.fromkeys(str(info[4][0]) for info in socket.getaddrinfo(host, None, type=socket.SOCK_STREAM)))


def kind_of(address: str) -> str:
    ip = ipaddress.ip_address(address.partition("%")[0])
    if isinstance(ip, ipaddress.IPv6Address):
        translated = ip in ipaddress.IPv6Network("64:ff9b::/96") and ipaddress.IPv4Address(int(ip) & 0xFFFFFFFF)
        ip = ip.ipv4_mapped or translated or ip
    if ip.is_loopback or ip.is_unspecified:
        return "loopback"
    if ip.is_link_local:
        return "link-local"
    return "public" if ip.is_global and not ip.is_multicast else "private"


class Guard:
    """Resolves hosts, and connects only to addresses that it has checked, so a name cannot change in between."""

    def __init__(
        self, named: Iterable[str], starts: Iterable[str], ip_version: str = "", resolve: Resolver = system_resolver
    ) -> None:
        self._named, self._starts, self._ip_version, self._resolve = set(named), set(starts), ip_version, resolve

    @cached_property
    def _allowed_kinds(self) -> set[str]:
        kinds = {"public"}
        for host in self._starts:
            try:
                kinds.update(map(kind_of, self._resolve(host)))
            except (OSError, UnicodeError):
                continue
        return kinds

    def _allowed(self, host: str, addresses: list[str]) -> list[str]:
        if host in self._named:
            return addresses
        allowed = [each for each in addresses if (kind := kind_of(each)) == "public" or kind in self._allowed_kinds]
        if not allowed:
            advice = f"{host} is a {kind_of(addresses[0])} address; name it in an Also line to allow it"
            raise RefusedError(PRIVATE_ADDRESS, advice)
        return allowed

    def check_unresolved(self, host: str) -> None:
        """For a host that a proxy will resolve: only what the name itself shows can be checked."""
        try:
            self._allowed(host, ["127.0.0.1" if f".{host}".rstrip(".").endswith(".localhost") else host])
        except ValueError:
            return

    def connect(self, host: str, port: int, timeout: float, *, is_proxy: bool = False) -> socket.socket:
        try:
            addresses = self._resolve(host)
        except (OSError, UnicodeError) as error:
            transient = getattr(error, "errno", None) == socket.EAI_AGAIN
            raise FetchError(f"cannot find the host {host}", transient=transient, unreachable=True) from None
        if self._ip_version:
            addresses = [each for each in addresses if (":" in each) == (self._ip_version == "6")]
            if not addresses:
                raise FetchError(f"{host} has no IPv{self._ip_version} address (IP-Version)", transient=False)
        cause = ""
        for address in addresses if is_proxy else self._allowed(host, addresses):
            try:
                connection = socket.create_connection((address, port), timeout)
            except OSError as error:
                cause = (error.strerror or "timed out").lower()
                continue
            connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            return connection
        raise FetchError(f"cannot connect to {'the proxy ' * is_proxy}{host}:{port}: {cause}", unreachable=True)
