"""Turns the libraries' nested exceptions into one message that names the cause and its cure."""

import http.client
import re
import ssl

import requests
import urllib3

from w3mirpy.base import platform
from w3mirpy.base.text import without_userinfo
from w3mirpy.config.settings import Settings
from w3mirpy.net.reply import FetchError, RefusedError

FAILURES = (requests.RequestException, urllib3.exceptions.HTTPError, http.client.HTTPException, OSError, ValueError)
PROXY_ADVICE = "the proxy wants a login (407); check HTTP-Proxy-user and HTTP-Proxy-passwd"


def _causes(error: BaseException) -> list[BaseException]:
    """Returns `error` and every exception inside it, the outermost first."""
    found = [error]
    for each in found:
        inner = (*each.args, getattr(each, "reason", None), each.__cause__, each.__context__)
        found += [cause for cause in inner if isinstance(cause, BaseException) and cause not in found]
    return found


def is_hangup(error: BaseException) -> bool:
    """Tells whether the request failed because the server closed the connection."""
    return any(
        isinstance(cause, ConnectionResetError | ConnectionAbortedError | BrokenPipeError) for cause in _causes(error)
    )


def explained(error: BaseException, settings: Settings, *, answered: bool) -> FetchError | RefusedError:
    """Returns the error to raise in place of `error`. `answered` says that the reply's headers had arrived."""
    causes = _causes(error)
    for cause in causes:
        if isinstance(cause, FetchError | RefusedError):
            return cause
        if isinstance(cause, ssl.SSLCertVerificationError):
            return _refused_certificate(cause)
        if isinstance(cause, ssl.SSLError) and not isinstance(cause, ssl.SSLEOFError) and not answered:
            return _failed_handshake(cause)
        if tunnel := re.match(r"Tunnel connection failed: (\d+)", str(cause)):
            status = int(tunnel[1])
            message = PROXY_ADVICE if status == 407 else f"the proxy refused to connect ({status})"
            return FetchError(message, transient=status >= 500)
    if any(isinstance(cause, TimeoutError) for cause in causes):
        return FetchError(f"timed out: silent for {settings.timeout:g} s", unreachable=not answered)
    last = causes[-1]
    text = platform.socket_cause(last) if isinstance(last, OSError) and last.strerror else without_userinfo(str(last))
    in_handshake = any(isinstance(cause, ssl.SSLError) for cause in causes) and not answered
    advice = "; the server may want a Client-Cert" if in_handshake and not settings.client_cert else ""
    return FetchError(f"connection failed: {text[:200]}{advice}", unreachable=not answered)


def _refused_certificate(error: ssl.SSLCertVerificationError) -> FetchError:
    unknown_issuer = re.search("issuer|self.signed", error.verify_message)
    advice = "CA-File names an authority to trust" if unknown_issuer else "TLS-Verify: off accepts it anyway"
    message = f"TLS: the server's certificate is refused: {error.verify_message.rstrip('.')}; {advice}"
    return FetchError(message, transient=False)


def _failed_handshake(error: ssl.SSLError) -> FetchError:
    reason = (error.reason or "handshake failed").lower().replace("_", " ")
    if re.search("certificate|unknown ca", reason):
        advice = "the server may want a Client-Cert"
    elif "handshake failure" in reason:
        advice = "the server may want a Client-Cert, or have only ciphers that browsers refuse too"
    elif re.search("unsupported protocol|protocol version|too small", reason):
        advice = "the server's encryption is so old that browsers refuse it too"
    else:
        advice = "is this an https server?"
    return FetchError(f"TLS: {reason}; {advice}", transient=False)
