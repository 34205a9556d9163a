"""proxy.py on loopback."""

import subprocess
import time
from contextlib import contextmanager

from support.commands import command
from support.secrets import PASSWORD, USER


@contextmanager
def real_proxy(folder):
    """Gives the host and port of a proxy that wants a login."""
    ports = folder / "port"
    options = f"--port 0 --port-file {ports} --basic-auth {USER}:{PASSWORD} --num-workers 1 --num-acceptors 1"
    options += f" --data-dir {folder} --cache-dir {folder} --ca-cert-dir {folder} --log-level e"
    with subprocess.Popen([command("proxy"), *options.split()]) as process:
        try:
            while not (ports.exists() and ports.read_text().strip()):
                assert process.poll() is None
                time.sleep(0.02)
            yield f"127.0.0.1:{ports.read_text().split()[0]}"
        finally:
            process.terminate()
