"""Decay in the record and the objects: `verify` sees it, a run repairs it, and no command crashes on it."""

import contextlib
import hashlib
import os
import random
import shutil
import sqlite3

import pytest
from support.commands import Mirror
from support.site import page, redirect

ROUNDS = int(os.environ.get("W3MIR_TEST_ROUNDS", 1))
DATA, FIRST = b"\0\1" * 500, page("/", "data.bin", text="first")
ROUTES = {"/": page("/a.html", "b.html", "old", "dead"), "/a.html": FIRST, "/b.html": page("/"), "/data.bin": DATA}


def decay_object(mirror, body):
    (path,) = (mirror / ".w3mir/objects").rglob(hashlib.sha256(body).hexdigest() + "*")
    path.write_bytes(path.read_bytes()[:10])


def edit_record(mirror, sql):
    with contextlib.closing(sqlite3.connect(mirror / ".referers")) as record:
        record.executescript(sql)


def test_a_decayed_original_and_scan_are_found_and_repaired(serve, mirror):
    site = serve(ROUTES)
    mirror.of(site).w3mir()
    sound = mirror.files()
    decay_object(mirror, FIRST.encode())
    edit_record(mirror, "UPDATE scans SET scan = x'5b31' WHERE id = (SELECT id FROM urls WHERE name = 'b.html')")
    assert mirror.w3mir("verify", expect=1).out.splitlines() == [
        "damaged: the original of a.html",
        f"damaged: .referers: the links of {site.url}/b.html",
    ]
    mirror.w3mir()
    mirror.w3mir("verify")
    assert mirror.files() == sound


def test_a_decayed_held_body_is_fetched_again_by_the_same_pass(serve, mirror):
    site = serve(ROUTES)
    mirror.of(site, "Connections: 1").w3mir()
    front = ROUTES["/"] + "news"
    site.routes = ROUTES | {"/": front, "/a.html": FIRST + "news"}
    mirror.w3mir("-e", "Max-Files: 1", expect=3)
    decay_object(mirror, front.encode())
    assert f"damaged: the held version of {site.url}/\n" in mirror.w3mir("verify", expect=1).out
    mirror.w3mir()
    assert mirror.text("index.html").endswith("news")
    mirror.w3mir("verify")


def test_decay_that_nobody_noticed_spoils_no_new_snapshot(serve, mirror, tmp_path):
    site = serve(ROUTES)
    mirror.of(site, "History: on").w3mir()
    for body in (DATA, FIRST.encode()):
        decay_object(mirror, body)
    site.routes = ROUTES | {"/b.html": page(text="news")}
    mirror.w3mir()
    mirror.w3mir("verify")
    mirror.w3mir("restore", "2", tmp_path / "restored")
    assert Mirror(tmp_path / "restored").files() == mirror.files()


EDITS = (
    "UPDATE urls SET outcome = 'fetchef' WHERE name = 'a.html'",
    "UPDATE urls SET size = 'large' WHERE name = 'a.html'",
    "UPDATE urls SET name = CAST(x'e12e68746d6c' AS TEXT) WHERE name = 'a.html'",
    "UPDATE urls SET target = 999 WHERE target",
    "DELETE FROM urls WHERE name = 'b.html'",
    "DELETE FROM files WHERE path = 'data.bin'",
    "UPDATE meta SET value = '{' WHERE key = 'config'",
    "UPDATE meta SET value = replace(value, 'recurse', 'recursd') WHERE key = 'config'",
    """UPDATE meta SET value = '"one"' WHERE key = 'run'""",
    "DROP TABLE held",
)
COMMANDS = (["report"], ["referers"], ["explain"], ["diff"], ["restore", "1", "../restored"], [])


@pytest.fixture
def trials(serve, runner, tmp_path):
    """Makes a fresh copy of one sound mirror at each call."""
    sound = Mirror(tmp_path / "sound").of(serve(ROUTES | {"/old": redirect("/a.html")}), "History: on", "Retries: 0")
    assert runner.w3mir(sound) == (0, "")

    def fresh():
        for name in ("trial", "restored"):
            shutil.rmtree(tmp_path / name, ignore_errors=True)
        return Mirror(shutil.copytree(sound.root, tmp_path / "trial"))

    return fresh


def test_wrong_values_in_the_record_are_named(trials, runner):
    for sql in EDITS:
        edit_record(trial := trials(), sql)
        code, said = runner.w3mir(trial, "verify")
        assert code == 1 and ".referers is damaged" in said, sql
        for command in (["report"], []):
            assert runner.w3mir(trial, *command)[0] in (0, 1, 3), sql


def test_random_damage_gives_a_message_and_does_not_pass_verify_if_it_stops_a_command(trials, runner):
    chance, found = random.Random(13), 0
    for number in range(8 * ROUNDS):
        trial = trials()
        state = sorted(path for path in (trial / ".w3mir").rglob("*") if path.is_file() and path.stat().st_size)
        path = chance.choice(state) if number % 4 == 3 else trial / ".referers"
        data = bytearray(path.read_bytes())
        at = chance.choice([at for at, byte in enumerate(data) if byte])
        match chance.randrange(6):
            case 0:
                del data[at:]
            case 1:
                data[at : at + 4096] = bytes(len(data[at : at + 4096]))
            case _:
                data[at] ^= 1 << chance.randrange(8)
        path.write_bytes(data)
        verdict, _ = runner.w3mir(trial, "verify")
        found += verdict
        for command in COMMANDS:
            code, said = runner.w3mir(trial, *command)
            assert code in (0, 1, 3) and (verdict or code != 1), (number, path.name, at, command, said)
    assert found


def test_a_bug_is_not_taken_for_damage(trials):
    from w3mirpy.store.store import reading

    with pytest.raises(KeyError), reading(trials().root):
        raise KeyError


def test_a_killed_restore_leaves_no_mirror(trials, runner, tmp_path):
    mirror = trials()
    for at in (5, 15, 25):
        assert "(fault)" in runner.w3mir(mirror, "restore", "1", "../restored", fault="kill", at=at)[1]
        assert not (tmp_path / "restored").exists()
    assert runner.w3mir(mirror, "restore", "1", "../restored")[0] == 0
    assert Mirror(tmp_path / "restored").files() == mirror.files()
