"""Kills, failing writes and Ctrl-C. W3MIR_TEST_ROUNDS multiplies the number of seeded kills."""

import itertools
import os
import random
import shutil
import signal
import threading
import time

import pytest
from support.commands import Mirror
from support.faults import KILLED, SIGKILL
from support.site import Answer, page, redirect

ROUNDS = int(os.environ.get("W3MIR_TEST_ROUNDS", 1))
END = "(end)"


def edition(number, more=0):
    """Between editions pages change, come, go and turn into redirects, and a script gets a new version."""
    extra = [f"/more/{index}.html" for index in range(more)]
    start = page(
        "/a/", "b.html", "index.html", f"only{number}/x.txt", f'<script src="s.js?v={number}"></script>', *extra
    )
    routes = {
        "/": start,
        "/index.html": start,
        "/a/": page("/b.html", "data.bin", text=number),
        "/a/data.bin": f"data {number}",
        "/b.html": page("/") if number == 1 else redirect("/a/"),
        f"/only{number}/x.txt": "text",
        f"/s.js?v={number}": f"// {number}",
    }
    routes |= {path: page("/", text=f"{path} {number}") for path in extra}
    return {path: body + END if isinstance(body, str) else body for path, body in routes.items()}


class Scene:
    """A mirror about to be made or updated, and what it must come to."""

    def __init__(self, serve, runner, folder, is_update, more=0):
        self.runner, self.folder, self.site = runner, folder, serve(edition(1, more))
        self.before = Mirror(folder / "before").of(self.site, "Options: remove", "Connections: 1" * (not more))
        if is_update:
            assert runner.w3mir(self.before) == (0, "")
            self.site.routes = edition(2, more)
        (self.before / "mine.txt").write_text(END)
        goal = self.copy()
        began = time.monotonic()
        assert runner.w3mir(goal) == (0, "")
        self.seconds, self.goal = time.monotonic() - began, goal.files()

    def copy(self):
        shutil.rmtree(self.folder / "trial", ignore_errors=True)
        return Mirror(shutil.copytree(self.before.root, self.folder / "trial"))

    def survive(self, fault, at):
        trial = self.copy()
        code, said = self.runner.w3mir(trial, fault=fault, at=at)
        files = trial.files()
        assert all(data.endswith(END.encode()) for data in files.values()), (fault, at)
        assert set(self.before.files()) & set(self.goal) <= set(files), (fault, at)
        self.site.log.clear()
        assert self.runner.w3mir(trial) == (0, ""), (fault, at)
        assert trial.files() == self.goal, (fault, at)
        assert not (trial / ".w3mir/displaced").exists(), (fault, at)
        had = {f"/{name}".removesuffix("index.html") for name in files.keys() - self.before.files()}
        assert not had & set(self.site.bodies()), (fault, at)
        return code, said


@pytest.mark.parametrize("is_update", [False, True])
@pytest.mark.parametrize("fault", ["kill", "fail"])
def test_a_fault_at_each_write_in_turn(serve, runner, tmp_path, fault, is_update):
    scene = Scene(serve, runner, tmp_path, is_update)
    for at in itertools.count():
        code, said = scene.survive(fault, at)
        if "(fault)" not in said:
            break
        assert code == KILLED if fault == "kill" else code == 0 or (code == 1 and "No space left" in said), at
    assert at > 20
    print(f"{at} faults")


@pytest.mark.parametrize("is_update", [False, True])
def test_kills_at_seeded_moments(serve, runner, tmp_path, is_update):
    scene, moments = Scene(serve, runner, tmp_path, is_update, more=60 * min(ROUNDS, 5)), random.Random(4)
    codes = [scene.survive("kill after", moments.random() * scene.seconds)[0] for _ in range(5 * ROUNDS)]
    assert KILLED in codes
    print(f"{codes.count(KILLED)} kills")


def test_a_disk_that_fills_while_the_record_is_written(serve, runner, tmp_path):
    scene = Scene(serve, runner, tmp_path, is_update=True)
    codes = [scene.survive("largest file", size)[0] for size in (100, 20_000, 40_000, 70_000, 100_000, 140_000)]
    assert set(codes) <= {0, 1}
    assert codes[0] == 1


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, SIGKILL])
def test_an_interrupted_run_keeps_out_a_second_and_the_next_carries_on(serve, mirror, number):
    big, halfway, over = random.Random(2).randbytes(3 << 20), threading.Event(), threading.Event()

    def stall(asked):
        head = f'HTTP/1.1 200 OK\r\nETag: "1"\r\nContent-Length: {len(big)}\r\n\r\n'
        asked.connection.sendall(head.encode() + big[: 2 << 20])
        halfway.set()
        over.wait(60)

    site = serve({"/": page("a.html", "big.bin"), "/a.html": page(), "/big.bin": stall})
    running = mirror.of(site).start()
    assert halfway.wait(60)
    assert "locked" in mirror.w3mir(expect=1).err
    assert "locked" in mirror.w3mfix(expect=1).err
    while len(mirror.files()) < 2:
        time.sleep(0.05)
    running.send_signal(number)
    running.communicate(timeout=20)
    over.set()
    assert running.returncode == (KILLED if number == SIGKILL else 130)
    site.routes["/big.bin"] = Answer(big, headers={"ETag": '"1"'})
    site.log.clear()
    mirror.w3mir()
    assert [(asked.path, asked.sent) for asked in site.log[1:]] == [("/big.bin", 1 << 20)]
    assert mirror.files()["big.bin"] == big
