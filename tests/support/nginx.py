"""Real nginx on loopback, with TLS and HTTP/2."""

import os
import socket
import subprocess
import time
from contextlib import contextmanager

from support.tls import certificate_file

_CONFIG = """
daemon off; master_process off; pid {root}/pid; error_log {root}/errors;
events {{}}
http {{
  types {{ text/html html; }}
  log_format short '$server_protocol $connection $status $uri'; access_log {root}/log short;
  {temporary}
  server {{
    listen 127.0.0.1:{port} ssl http2; root {root}/www;
    ssl_certificate {certificate}; ssl_certificate_key {certificate};
    {config}
  }}
}}
"""


class Nginx:
    def __init__(self, root):
        with socket.create_server(("127.0.0.1", 0)) as listener:
            self.port = listener.getsockname()[1]
        self.root, self.url = root, f"https://127.0.0.1:{self.port}"

    def asked(self):
        """The protocol, connection, status and path of each request since the last call."""
        lines = (self.root / "log").read_text().splitlines()
        (self.root / "log").write_text("")
        return [line.split() for line in lines]

    def is_up(self):
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", self.port)) == 0


@contextmanager
def nginx(root, files, config=""):
    """Serves `files`, the bytes for each name, from the new folder `root`. `config` goes into the server's block."""
    (root / "www").mkdir(parents=True)
    for name, body in files.items():
        (root / "www" / name).write_bytes(body)
    server = Nginx(root)
    temporary = "".join(f"{kind}_temp_path {root};" for kind in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi"))
    values = {"port": server.port, "certificate": certificate_file(root), "temporary": temporary, "config": config}
    (root / "conf").write_text(_CONFIG.format(root=root, **values))
    command = ["nginx", "-e", root / "errors", "-c", root / "conf"]
    with subprocess.Popen(command, env={"PATH": os.environ["PATH"] + ":/usr/sbin"}) as process:
        try:
            while not server.is_up():
                assert process.poll() is None, "nginx did not start"
                time.sleep(0.02)
            yield server
        finally:
            process.terminate()
