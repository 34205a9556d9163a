"""Builds the TLS context: whom we trust, and who we say we are."""

import os
import ssl
import threading
from typing import Any

from requests.utils import DEFAULT_CA_BUNDLE_PATH

from w3mirpy.base.errors import ConfigError
from w3mirpy.config.settings import Settings

# Python's own choice comes first. The rest is what Chromium still accepts from an old server: CBC with SHA-1, key
# exchange by RSA and, which is what the security level permits, keys of 1024 bits.
_CIPHERS = (
    "@SECLEVEL=1:ECDH+AESGCM:ECDH+CHACHA20:ECDH+AES:DHE+AESGCM:DHE+AES+SHA256"
    ":AES128-GCM-SHA256:AES256-GCM-SHA384:AES128-SHA:AES256-SHA:!aNULL:!eNULL:!aDSS:!AESCCM"
)
_LEGACY_SERVER_CONNECT = 0x4
"""Accepts a server from before RFC 5746, as browsers do. `ssl` has a name for it from Python 3.12."""


class Offer(threading.local):
    """The protocols that this thread's next handshake offers. urllib3 has one list for all connections."""

    protocols: tuple[str, ...] = ("http/1.1",)


offer = Offer()


class _Context(ssl.SSLContext):
    """Gives each connection its thread's `offer`. A context for each offer would load all certificates twice."""

    _lock = threading.Lock()

    def set_alpn_protocols(self, alpn_protocols: Any) -> None:
        """Ignores urllib3's list."""

    def wrap_socket(self, sock: Any, *arguments: Any, **options: Any) -> ssl.SSLSocket:
        options["do_handshake_on_connect"] = False
        with self._lock:
            super().set_alpn_protocols(offer.protocols)
            secured = super().wrap_socket(sock, *arguments, **options)
        try:
            secured.do_handshake()
        except BaseException:
            secured.close()
            raise
        return secured

    def wrap_bio(self, *arguments: Any, **options: Any) -> ssl.SSLObject:
        with self._lock:
            super().set_alpn_protocols(offer.protocols)
            return super().wrap_bio(*arguments, **options)


def tls_context(settings: Settings, *, with_client_cert: bool) -> ssl.SSLContext:
    """Returns a context as the config asks. Raises ConfigError if a certificate file cannot be used."""
    context = _Context(ssl.PROTOCOL_TLS_CLIENT)
    context.minimum_version = ssl.TLSVersion.TLSv1_2
    context.set_ciphers(_CIPHERS)
    context.options |= _LEGACY_SERVER_CONNECT
    if settings.tls_verify:
        context.load_default_certs()
        bundle = os.environ.get("REQUESTS_CA_BUNDLE") or os.environ.get("CURL_CA_BUNDLE") or DEFAULT_CA_BUNDLE_PATH
        _trust(context, bundle)
        if settings.ca_file:
            _trust(context, str(settings.ca_file))
    else:
        context.check_hostname = False
        context.verify_mode = ssl.CERT_NONE
    if settings.client_cert and with_client_cert:
        # A server that wants the certificate only for some folders asks once it has seen the request.
        context.post_handshake_auth = True
        try:
            context.load_cert_chain(settings.client_cert[0], settings.client_cert[-1], password=b"")
        except OSError:
            raise ConfigError("Client-Cert: expected a certificate and its unencrypted key, in PEM form") from None
    return context


def _trust(context: ssl.SSLContext, path: str) -> None:
    try:
        if os.path.isdir(path):
            context.load_verify_locations(capath=path)
        else:
            context.load_verify_locations(cafile=path)
    except OSError:
        raise ConfigError(f"CA-File: {path} holds no certificate in PEM form") from None
