"""Runs the real `w3mir web`, and talks to it over HTTP."""

import contextlib
import http.client
import json
import subprocess
import tempfile
import threading
import time
from dataclasses import dataclass
from email.message import Message
from urllib.parse import unquote, urlsplit

from support.commands import environment

from w3mirpy.jobs import control
from w3mirpy.jobs.shelf import on_shelf
from w3mirpy.jobs.status import inspect


def until(condition, seconds=40):
    """Waits for `condition` to return something true, and returns that."""
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.05)
    return result


class Stall:
    """A route that sends the start of a body, or not even a head, and the rest only once it is released."""

    def __init__(self, body=b"x" * 4000, first=1000, type="application/octet-stream"):
        self._body, self._first, self._type = body, first, type
        self._released = threading.Event()
        self.release = self._released.set

    def __call__(self, asked):
        head = f"HTTP/1.1 200 OK\r\nContent-Type: {self._type}\r\nContent-Length: {len(self._body)}\r\n"
        head = f"{head}Connection: close\r\n\r\n".encode()
        if asked.method == "HEAD":
            asked.connection.sendall(head)
            return
        cut = 0 if self._first is None else len(head) + self._first
        asked.connection.sendall((head + self._body)[:cut])
        self._released.wait(120)
        asked.connection.sendall((head + self._body)[cut:])


@dataclass
class Answered:
    status: int
    headers: Message
    body: bytes

    @property
    def json(self):
        return json.loads(self.body)

    @property
    def cause(self):
        return "\n".join(error["message"] for error in self.json["errors"])


def ask(url, method="GET", body=None, headers=None):
    """One request, with its path sent just as it is written."""
    origin = urlsplit(url)
    with contextlib.closing(http.client.HTTPConnection(origin.netloc, timeout=60)) as connection:
        connection.request(method, url.partition(origin.netloc)[2], body, headers or {})
        response = connection.getresponse()
        return Answered(response.status, response.headers, response.read())


class Service:
    def __init__(self, shelf, flags=("--no-open",), **variables):
        self._shelf = shelf
        self._messages = tempfile.TemporaryFile()  # noqa: SIM115 - `close` closes it
        self.process = subprocess.Popen(
            [*shelf.command("w3mir"), "web", shelf.root, "--port", "0", *flags],
            stdout=subprocess.PIPE,
            stderr=self._messages,
            env=environment(**variables),
        )
        self.page_url = self.process.stdout.readline().decode().strip()
        self.url, _, token = self.page_url.partition("/#token=")
        self.token = unquote(token)

    def call(self, method, path, data=None, *, body=None, headers=None, expect=200):
        """`path` is below /api. `data` is sent as JSON. `expect` is the status, or None for any."""
        body = body if data is None else json.dumps(data)
        headers = {"Authorization": f"Bearer {self.token}"} | (headers or {})
        answered = ask(f"{self.url}/api{path}", method, body, headers)
        assert expect in (None, answered.status), f"{method} {path}: {answered.status} {answered.body[:500]}"
        return answered

    def get(self, path):
        return self.call("GET", path).json

    def when(self, name, condition):
        """The mirror's status, once it meets `condition` or has that state."""

        def status_if_met():
            status = self.get(f"/mirrors/{name}")
            is_met = condition(status) if callable(condition) else status["state"] == condition
            return status if is_met else None

        return until(status_if_met)

    def task(self, path, data=None):
        """Starts a task, and returns it once it has ended."""
        address = f"/tasks/{self.call('POST', path, data, expect=202).json['id']}"
        until(lambda: self.get(address)["state"] != "running")
        return self.get(address)

    def close(self):
        self.process.terminate()
        self.process.communicate()
        for mirror in map(inspect, on_shelf(self._shelf.root)):
            if control.is_running(mirror):
                with contextlib.suppress(Exception):
                    control.pause(mirror)
        with self._messages as messages:
            messages.seek(0)
            said = messages.read().decode(errors="replace")
        assert "Traceback" not in said, said
