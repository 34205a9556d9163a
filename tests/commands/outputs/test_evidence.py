"""What keeps a history trustworthy: seals, the chain, pruning, and the order of its writes."""

import itertools
import random
import shutil
import signal
import subprocess
import sys

import pytest
from support.commands import Mirror, environment
from support.evidence import Authority, fingerprint, make_key, ssh_keygen_accepts
from support.site import Site, page

import w3mirpy
from w3mirpy.outputs.history.audit import audit
from w3mirpy.outputs.history.snapshots import Snapshots
from w3mirpy.store.repairs import Suspects
from w3mirpy.store.store import reading

PAGES = [f"/{number}.html" for number in range(15)]
KILLED_AT_WRITE = """
import os, signal, sys, w3mirpy
left = int(sys.argv[1])
def count(event, arguments):
    global left
    if event in ("os.rename", "shutil.rmtree", "os.rmdir") and "snapshots" in str(arguments) and not (left := left - 1):
        os.kill(os.getpid(), signal.SIGKILL)
sys.addaudithook(count)
w3mirpy.mirror(w3mirpy.load_config())
"""


def routes_on(day):
    """Enough pages that a manifest lists only the one that changes."""
    return {"/": page(*PAGES, "/news.txt"), "/news.txt": f"day {day}", **{path: page(text=path) for path in PAGES}}


def update(mirror, site, day):
    site.routes |= routes_on(day)
    assert w3mirpy.mirror(w3mirpy.load_config(mirror.root)).exit_code == 0


def damage(mirror):
    with reading(mirror.root) as store:
        return [remark.text for remark in audit(store, Suspects()) if remark.kind == "damaged"]


def news(mirror):
    """What each kept snapshot has as the news."""
    with reading(mirror.root) as store:
        snapshots = Snapshots(store)
        items = [item for number in snapshots.numbers for item in snapshots.listing(number) if item.name == "news.txt"]
        return [store.objects.read(item.sha256).decode() for item in items]


def manifest(mirror, number):
    return mirror / f".w3mir/snapshots/{number}/manifest"


@pytest.fixture(scope="module")
def sealed(tmp_path_factory):
    """Three days, signed and timestamped."""
    folder, site = tmp_path_factory.mktemp("sealed"), Site()
    mirror = Mirror(folder / "mirror")
    with Authority(folder / "tsa").running() as authority:
        mirror.key, mirror.authority = make_key(folder / "key"), authority
        mirror.of(site, "History: on", "Sign-Key: ../key", f"Timestamp-URL: {authority.url}")
        for day in (1, 2, 3):
            update(mirror, site, day)
    site.close()
    return mirror


@pytest.fixture
def copy(sealed, tmp_path):
    return Mirror(shutil.copytree(sealed.root, tmp_path / "copy"))


def test_plain_tools_accept_every_manifest_and_verify_names_the_signer(sealed):
    for number in (1, 2, 3):
        assert ssh_keygen_accepts(manifest(sealed, number), sealed.key)
        assert sealed.authority.openssl_accepts(manifest(sealed, number))
    assert f"snapshots 1 to 3: signed by {fingerprint(sealed.key)}, timestamped" in sealed.w3mir("verify").out


def test_a_quiet_day_costs_only_what_changed(sealed):
    (line,) = manifest(sealed, 3).read_text().partition("\n\n")[2].splitlines()
    assert "/news.txt" in line
    assert len(list(sealed.root.glob(".w3mir/objects/*/*"))) == len(routes_on(1)) + 2 + len(["the config"])


def test_a_restored_snapshot_carries_its_own_proof(sealed, tmp_path):
    sealed.w3mir("restore", "2", tmp_path / "then")
    then = Mirror(tmp_path / "then")
    assert then.text("news.txt") == "day 2" and len(then.files()) == len(routes_on(2))
    assert f"snapshot 2: signed by {fingerprint(sealed.key)}" in then.w3mir("verify").out
    listing = then / ".w3mir/snapshots/2/listing"
    listing.write_text(listing.read_text().replace("0.html", "O.html"))
    assert "listing was altered" in then.w3mir("verify", expect=1).out


def test_one_altered_byte_or_missing_file_is_found(copy):
    chance = random.Random(1)
    for path in sorted([*copy.root.glob(".w3mir/snapshots/*/*"), *sorted(copy.root.glob(".w3mir/objects/*/*"))[:3]]):
        good = path.read_bytes()
        for position in (0, len(good) - 1, chance.randrange(8, len(good))):
            path.write_bytes(good[:position] + bytes([good[position] ^ 1]) + good[position + 1 :])
            assert damage(copy), (path, position)
        path.unlink()
        assert damage(copy), path
        path.write_bytes(good)
    assert not damage(copy)


@pytest.mark.parametrize("number", [1, 2, 3])
def test_a_snapshot_that_is_taken_out_is_found(copy, number):
    shutil.rmtree(manifest(copy, number).parent)
    assert f"snapshot {number} is missing" in damage(copy)


def test_the_chain_holds_without_signatures_or_the_record(serve, mirror):
    mirror.of(site := serve(), "History: on")
    for day in (1, 2):
        update(mirror, site, day)
    (mirror / ".referers").unlink()
    update(mirror, site, 3)
    assert news(mirror) == ["day 1", "day 2", "day 3"] and not damage(mirror)
    manifest(mirror, 2).write_text(manifest(mirror, 2).read_text().replace("Time: 2", "Time: 1"))
    (mirror / ".referers").unlink()
    update(mirror, site, 3)
    assert "the chain is broken" in mirror.w3mir("verify", expect=1).out


def test_snapshots_outlast_a_lost_record_when_history_is_off(serve, mirror):
    update(mirror.of(site := serve(), "History: on"), site, 1)
    (mirror / ".referers").unlink()
    update(mirror.of(site), site, 2)
    assert news(mirror) == ["day 1"] and not damage(mirror)


def test_damage_does_not_stop_new_snapshots(serve, mirror):
    update(mirror.of(site := serve(), "History: on"), site, 1)
    manifest(mirror, 1).write_text("rubbish")
    assert "snapshot 1 is damaged" in mirror.w3mir(expect=3).err
    update(mirror.of(site, "History: 2"), site, 2)
    assert news(mirror) == ["day 1", "day 2"] and not damage(mirror)


def test_a_missing_key_is_a_config_error(serve, mirror):
    mirror.of(site := serve(), "History: on", "Sign-Key: key")
    assert ".w3mirrc:5: Sign-Key: there is no file" in mirror.w3mir(expect=2).err
    (mirror / "key").write_text("not a key")
    assert ".w3mirrc:5: Sign-Key: cannot sign" in mirror.w3mir(expect=2).err
    assert not site.log and not (mirror / ".w3mir").exists()


def test_an_authority_that_is_down_gives_exit_3_and_is_asked_again(serve, mirror, tmp_path):
    with Authority(tmp_path / "tsa").running() as authority:
        mirror.of(serve(routes_on(1)), "History: on", f"Timestamp-URL: {authority.url}")
        authority.answer = 503, b""
        assert "no timestamp from" in mirror.w3mir(expect=3).err
        assert news(mirror) == ["day 1"] and not damage(mirror)
        authority.answer = None
        mirror.w3mir()
    assert news(mirror) == ["day 1"] and authority.openssl_accepts(manifest(mirror, 1))


def test_pruning_keeps_the_last_and_frees_the_rest(serve, mirror):
    mirror.of(site := serve(), "History: 2")
    counts = []
    for day in (1, 2, 3, 4):
        update(mirror, site, day)
        counts.append(len(list(mirror.root.glob(".w3mir/objects/*/*"))))
    assert news(mirror) == ["day 3", "day 4"] and not damage(mirror) and counts[1] == counts[3]
    assert "no snapshot 2 any more" in mirror.w3mir("diff", "2", expect=1).err
    update(mirror.of(site, "History: 1"), site, 4)
    assert news(mirror) == ["day 4"] and len(list(mirror.root.glob(".w3mir/objects/*/*"))) == counts[0]


def test_a_kill_while_saving_or_pruning_loses_no_kept_snapshot(serve, mirror, tmp_path):
    mirror.of(site := serve(), "History: 2", f"Sign-Key: {make_key(tmp_path / 'key')}")
    for day in (1, 2):
        update(mirror, site, day)
    site.routes |= routes_on(3)
    for write in itertools.count(1):
        copy = Mirror(shutil.copytree(mirror.root, tmp_path / str(write)))
        ended = subprocess.run([sys.executable, "-c", KILLED_AT_WRITE, str(write)], cwd=copy.root, env=environment())
        if not ended.returncode:
            break
        assert ended.returncode == -signal.SIGKILL
        assert "day 2" in news(copy) and len(news(copy)) >= 2 and not damage(copy)
        update(copy, site, 3)
        assert news(copy) == ["day 2", "day 3"] and not damage(copy)
        assert sorted(path.name for path in (copy / ".w3mir/snapshots").iterdir()) == ["2", "3"]
    assert write > 4
