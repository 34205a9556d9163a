"""Real Apache on loopback, as Debian's apache2-bin has it."""

import os
import socket
import subprocess
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

_CONFIG = """
ServerRoot {root}
Define ROOT {root}
ServerName localhost
Listen 127.0.0.1:{port}
PidFile pid
DefaultRuntimeDir .
ErrorLog errors
CustomLog requests "%m %U%q"
User #65534
Group #65534
StartServers 1
DocumentRoot www
TypesConfig /dev/null
AddType text/html .html
AddType text/css .css
"""


def _free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


class Apache:
    def __init__(self, root, port):
        self.root, self.port, self.host = root, port, f"127.0.0.1:{port}"

    def put(self, name, text):
        path = self.root / "www" / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
        # Apache gives a file from this very second a weak ETag.
        os.utime(path, (1.6e9, 1.6e9))

    def asked(self):
        """The method and decoded target of each request since the last call."""
        lines = (self.root / "requests").read_text().splitlines()
        (self.root / "requests").write_text("")
        # Apache wakes its idle processes with requests of its own.
        return [line for line in lines if line != "OPTIONS *"]

    def is_up(self):
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", self.port)) == 0


@contextmanager
def apache(files, config="", modules="", mpm="event"):
    """Serves `files`, a text for each name, under the lines `config` and with the named `modules`.

    In `config`, ${ROOT} is the folder that holds `www`.
    """
    # Started as root, it serves as nobody, who may not enter pytest's folders.
    with tempfile.TemporaryDirectory() as folder:
        os.chmod(folder, 0o755)
        server = Apache(Path(folder), _free_port())
        for name, text in files.items():
            server.put(name, text)
        names = f"mpm_{mpm} authz_core mime dir {modules}".split()
        loads = "".join(f"LoadModule {name}_module /usr/lib/apache2/modules/mod_{name}.so\n" for name in names)
        (server.root / "conf").write_text(loads + _CONFIG.format(root=folder, port=server.port) + config + "\n")
        command = ["apache2", "-f", server.root / "conf", "-DFOREGROUND"]
        # As it stops, it signals its whole process group.
        with subprocess.Popen(
            command, env={"PATH": os.environ["PATH"] + ":/usr/sbin"}, start_new_session=True
        ) as process:
            try:
                while not server.is_up():
                    assert process.poll() is None, "Apache did not start"
                    time.sleep(0.02)
                yield server
            finally:
                process.terminate()
