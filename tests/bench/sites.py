"""nginx on loopback, serving Debian's manuals and sites that it makes up."""

import contextlib
import socket
import subprocess
import time
from pathlib import Path

import trustme

MANUALS = {"python": "/usr/share/doc/python3.11/html", "postgresql": "/usr/share/doc/postgresql-doc-15/html"}
SIZES = {2_000: r"1?\d{0,2}", 20_000: r"1?\d{0,3}", 200_000: r"1?\d{0,4}", 1_000_000: r"\d{0,5}"}
"""For each size of generated site, the numbers of the pages that link on to ten more."""
_FILLER = "<p>Page $n has a paragraph of text, to make it about as long as a short page of a manual.</p>" * 20
_CONFIG = """
load_module /usr/lib/nginx/modules/ngx_http_echo_module.so;
daemon off; master_process off; pid {folder}/nginx.pid; error_log {folder}/errors;
events {{}}
http {{
  include /etc/nginx/mime.types; sendfile on; keepalive_requests 10000000;
  log_format short '$status $body_bytes_sent'; access_log {folder}/log short buffer=64k flush=100ms;
  {temporary}
  server {{ listen 127.0.0.1:{fast}; root {folder}/www; {generated} }}
  ssl_certificate {folder}/server.pem; ssl_certificate_key {folder}/server.pem; ssl_protocols TLSv1.2 TLSv1.3;
  {delayed}
}}
"""
_DELAYED = """server {{
    listen 127.0.0.1:{listen}; root {folder}/www; auth_request /delay;
    location = /delay {{ auth_request off; echo_sleep {seconds}; echo; }}
  }}"""


def _location(pattern, size, digits):
    links = "".join(f'<a href="/{size}/{digit}/${{n}}{digit}.html">next</a>' for digit in digits)
    page = f'<!doctype html><title>Page $n</title><a href="/{size}/">top</a>{_FILLER}{links}'
    return f"""location ~ "^/{size}/{pattern}$" {{
        default_type text/html; add_header ETag '"1"';
        if ($http_if_none_match) {{ return 304; }}
        return 200 '{page}'; }}"""


def _generated():
    """Page n links to the top and to pages 10n to 10n+9, in ten folders."""
    for size, inner in SIZES.items():
        yield _location("(?<n>)", size, range(1, 10))
        yield _location(rf"\d/(?<n>{inner})\.html", size, range(10))
        yield _location(r"\d/(?<n>\d+)\.html", size, ())


def _free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


class Nginx:
    """`fast` answers at once, and `slow` after 30 ms. Files go in `www`.

    `secure` has, for a delay in milliseconds, a server that offers HTTP/2. `authority` has signed its certificate.
    """

    def __init__(self, folder):
        self.www, self._log = Path(folder, "www"), Path(folder, "log")
        self.www.mkdir(parents=True)
        for name, path in MANUALS.items():
            (self.www / name).symlink_to(path)
        fast, slow = _free_port(), _free_port()
        self.fast, self.slow = f"http://127.0.0.1:{fast}", f"http://127.0.0.1:{slow}"
        ports = {delay: _free_port() for delay in (30, 150)}
        self.secure = {delay: f"https://localhost:{port}" for delay, port in ports.items()}
        self.authority, authority = Path(folder, "ca.pem"), trustme.CA()
        authority.cert_pem.write_to_path(self.authority)
        authority.issue_cert("localhost").private_key_and_cert_chain_pem.write_to_path(Path(folder, "server.pem"))
        listens = {slow: 30} | {f"{port} ssl http2": delay for delay, port in ports.items()}
        delayed = "".join(_DELAYED.format(listen=at, folder=folder, seconds=ms / 1000) for at, ms in listens.items())
        kinds = ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
        temporary = "".join(f"{kind}_temp_path {folder};" for kind in kinds)
        text = _CONFIG.format(
            folder=folder, fast=fast, delayed=delayed, temporary=temporary, generated="".join(_generated())
        )
        (config := Path(folder, "nginx.conf")).write_text(text)
        self._process = subprocess.Popen(["nginx", "-c", config])
        for _ in range(100):
            with contextlib.suppress(OSError), socket.create_connection(("127.0.0.1", slow)):
                return
            time.sleep(0.05)
        raise SystemExit("nginx did not start")

    def served(self):
        """How many requests, and how many bodies of documents, since the last call."""
        time.sleep(0.3)
        with self._log.open() as log:
            bodies = [line.startswith("200") for line in log]
        self._log.write_text("")
        return len(bodies), sum(bodies)

    def close(self):
        self._process.terminate()
        self._process.wait()
