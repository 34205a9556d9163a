"""Keys, a timestamp authority, and the plain tools with which a recipient checks a seal."""

import subprocess
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer

AUTHORITY_CONFIG = """
[tsa]
default_tsa = own
[own]
serial = serial
signer_cert = cert.pem
signer_key = key.pem
signer_digest = sha256
default_policy = 1.2.3.4
digests = sha256
ess_cert_id_alg = {naming}
"""


def tool(*command, **options):
    return subprocess.run(list(map(str, command)), capture_output=True, **options)


def make_key(path, kind="ed25519", passphrase=""):
    size = ["-b", "2048"] if kind == "rsa" else []
    tool("ssh-keygen", "-q", "-t", kind, *size, "-a", "1", "-N", passphrase, "-f", path, check=True)
    return path


def fingerprint(key):
    return tool("ssh-keygen", "-l", "-f", f"{key}.pub", text=True).stdout.split()[1]


def ssh_keygen_accepts(file, key):
    signers = key.with_name("allowed_signers")
    signers.write_text("me " + key.with_name(key.name + ".pub").read_text())
    command = ["ssh-keygen", "-Y", "verify", "-f", signers, "-I", "me", "-n", "file", "-s", f"{file}.sig"]
    return tool(*command, input=file.read_bytes()).returncode == 0


class Authority:
    """`openssl ts` behind a web server. Set `answer` to a status and a body to make it misbehave."""

    def __init__(self, folder, key="ec -pkeyopt ec_paramgen_curve:P-256", naming="sha256"):
        self.folder, self.url, self.answer = folder, "", None
        folder.mkdir()
        (folder / "config").write_text(AUTHORITY_CONFIG.format(naming=naming))
        command = f"openssl req -x509 -nodes -newkey {key} -keyout key.pem -out cert.pem -subj /CN=Clock"
        tool(*command.split(), "-addext", "extendedKeyUsage=critical,timeStamping", cwd=folder, check=True)

    def reply(self, query):
        (self.folder / "query").write_bytes(query)
        return tool("openssl", "ts", "-reply", "-config", "config", "-queryfile", "query", cwd=self.folder).stdout

    def openssl_accepts(self, file):
        command = ["openssl", "ts", "-verify", "-data", file, "-in", f"{file}.tsr", "-CAfile", self.folder / "cert.pem"]
        return tool(*command).returncode == 0

    @contextmanager
    def running(authority):
        class Handler(BaseHTTPRequestHandler):
            def do_POST(self):
                query = self.rfile.read(int(self.headers["Content-Length"]))
                status, body = authority.answer or (200, authority.reply(query))
                self.send_response(status)
                self.end_headers()
                self.wfile.write(body)

            def log_message(self, *arguments):
                pass

        with HTTPServer(("127.0.0.1", 0), Handler) as server:
            authority.url = f"http://127.0.0.1:{server.server_port}/"
            threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
            try:
                yield authority
            finally:
                server.shutdown()
