"""Serves the small site beside this file on loopback, mirrors it, and stops the server."""

import subprocess
import sys
import tempfile
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path


class Handler(SimpleHTTPRequestHandler):
    def log_message(self, *arguments):
        pass


def main():
    folder = Path(sys.argv[1] if len(sys.argv) > 1 else tempfile.mkdtemp(prefix="first-mirror-")).absolute()
    folder.mkdir(exist_ok=True)
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(Handler, directory=Path(__file__).with_name("site"))) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        config = f"URL: http://127.0.0.1:{server.server_port}/docs/\nOptions: recurse\nFixup: run, pdf\n"
        with open(folder / ".w3mirrc", "x") as file:
            file.write(config)
        print(f"$ cd {folder}\n$ cat .w3mirrc\n{config}$ w3mir", flush=True)
        code = subprocess.run([Path(sys.executable).with_name("w3mir")], cwd=folder).returncode
        server.shutdown()
    if not code:
        print(f"\nThe server is off now. Open {(folder / 'index.html').as_uri()}")
    return code


if __name__ == "__main__":
    sys.exit(main())
