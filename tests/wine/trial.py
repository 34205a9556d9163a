"""The Windows build of the program, under Wine, against servers on loopback. `run`, beside this file, starts it."""

import contextlib
import json
import os
import pty
import shutil
import subprocess
import termios
import textwrap
import threading
from pathlib import Path

import pytest
from support.commands import Mirror, environment
from support.pdfs import make_pdf, uri
from support.service import Service, until
from support.site import Answer, page, picture, redirect

SCRIPTS = Path(os.environ["W3MIR_TEST_WINDOWS"])
DEEP = "/".join(f"a-rather-long-name-for-folder-{number}" for number in range(5)) + "/page.html"
AWKWARD = ["case.html", "日本語.html", "aux.html", "a:b.html", "..%5C..%5Cout.html", "q.php?a=1", DEEP]
LARGE = bytes(range(256)) * 40_000


class WindowsMirror(Mirror):
    def command(self, program):
        return ["wine", SCRIPTS / f"{program}.exe"]

    def python(self, script):
        """Runs a script that can use `W3MIR`, for what only another Windows process can do to a run."""
        start = f"import os, signal, subprocess, sys, time\nW3MIR = 'Z:{SCRIPTS}/w3mir.exe'\n"
        (self.root.parent / "script.py").write_text(start + textwrap.dedent(script), encoding="utf-8")
        return self.run("python", "../script.py")


class WindowsShelf(Mirror):
    def command(self, program):
        """Wine cannot give a Linux file to Python as a standard stream, so the messages go through a pipe."""
        return ["bash", "-c", 'exec wine "$@" </dev/null 2> >(cat >&2)', "wine", SCRIPTS / f"{program}.exe"]


@pytest.fixture
def windows(tmp_path):
    return WindowsMirror(tmp_path / "on Windows é")


@pytest.fixture
def site(serve):
    links = [*(f"./{name}" for name in AWKWARD), "paper.pdf", "moved", "http://127.0.0.1:1/", '<img src="dot.png">']
    return serve(
        {f"/{name}": page("/", text=f"Teapots\r\nof {name}") for name in AWKWARD}
        | {"/": page(*links, head='<meta charset="utf-8">'), "/moved": redirect("/case.html")}
        | {"/paper.pdf": make_pdf(uri("/case.html")), "/dot.png": picture()}
    )


def stalling(released, body=LARGE):
    """A route that sends half of `body`, and then nothing until `released` is set."""

    def answer(asked):
        if released.is_set():
            return Answer(body, headers={"ETag": '"1"'})
        head = f'HTTP/1.1 200 OK\r\nContent-Length: {len(body)}\r\nETag: "1"\r\nAccept-Ranges: bytes\r\n\r\n'
        asked.connection.sendall(head.encode() + body[: len(body) // 2])
        released.wait(100)
        return None

    return answer


@pytest.fixture
def released():
    event = threading.Event()
    yield event
    event.set()


UNTIL_HALF_IS_THERE = """
import glob
def wait_for_half(folder="."):
    while not any(os.path.getsize(path) > 1 << 20 for path in glob.glob(f"{folder}/.w3mir/partial/*")):
        time.sleep(0.1)
"""


def test_init_mirror_and_update_give_the_files_that_linux_gives(windows, mirror, site):
    for each in (windows, mirror):
        each.w3mir("init", site.url + "/")
        with open(each / ".w3mirrc", "a") as config:
            config.write("Options: remove, list-nonmirrored\nFixup: pdf\n")
        each.w3mir()
    assert windows.files() == mirror.files()
    assert not windows.dangling()
    for name in (".w3mirrc", ".gitignore", ".notmirrored"):
        assert (windows / name).read_bytes() == (mirror / name).read_bytes()
    assert windows.w3mir("referers").stdout == mirror.w3mir("referers").stdout

    site.routes |= {
        "/case.html": page("Case.html"),
        "/Case.html": page(text="New words"),
        "/aux.html": Answer(status=410),
    }
    for each in (windows, mirror):
        each.w3mir()
    assert windows.files() == mirror.files()
    assert any(b"New words" in data for data in windows.files().values())
    windows.w3mir("verify")


@pytest.mark.parametrize(("maker", "updater"), [(Mirror, WindowsMirror), (WindowsMirror, Mirror)])
def test_a_mirror_made_on_one_system_updates_on_the_other(tmp_path, site, maker, updater):
    made = maker(tmp_path / "made")
    (made / "config").mkdir()
    (made / "config/own.rc").write_text(f"URL: {site.url}/\nOptions: recurse\nHistory: on\nWARC: warc\n")
    made.w3mir("-cfgfile", "config/own.rc")
    copy = updater(shutil.copytree(made.root, tmp_path / "copy", copy_function=shutil.copyfile))
    site.routes["/日本語.html"] = page(text="New words")
    site.log.clear()
    said = copy.w3mir("-cfgfile", "config/own.rc").err
    assert "warning" not in said and "only adds" not in said
    assert site.bodies() == ["/%E6%97%A5%E6%9C%AC%E8%AA%9E.html"]
    assert "New words" in copy.text("日本語.html")
    assert "New words" in copy.w3mir("diff", "1", "2", "--url", site.url + "/日本語.html").out
    copy.w3mir("verify")
    copy.w3mir("restore", "1", "../restored")
    assert Mirror(tmp_path / "restored").text("日本語.html") == made.text("日本語.html")


def test_many_pages_over_http2(windows, serve_http2):
    pages = {f"/{number}.html": page("/", text="Teapots " * 2000) for number in range(60)}
    site = serve_http2(pages | {"/": page(*pages)})
    said = windows.of(site).w3mir().err
    assert len(windows.files()) == 61 and "Traceback" not in said
    assert site.http2.most_at_once
    windows.w3mir("verify")


def test_a_killed_run_resumes_its_download(windows, serve, released):
    site = serve({"/": page("large.bin"), "/large.bin": stalling(released)})
    windows.of(site).python(
        UNTIL_HALF_IS_THERE
        + """
run = subprocess.Popen([W3MIR, "-q"])
wait_for_half()
second = subprocess.run([W3MIR], capture_output=True)
assert second.returncode == 1 and b"is locked" in second.stderr, second
run.kill()
"""
    )
    released.set()
    windows.w3mir()
    assert (windows / "large.bin").read_bytes() == LARGE
    assert [each.status for each in site.log if each.path == "/large.bin"][-1] == 206
    windows.w3mir("verify")


@pytest.mark.parametrize("form", ["disc.iso", "disc.zip", "disc"])
def test_a_disc_verifies_on_both_systems(windows, mirror, site, form):
    windows.of(site).w3mir()
    for _ in ("make", "replace"):
        windows.w3mir("disc", f"../{form}")
    windows.w3mir("verify", f"../{form}")
    mirror.w3mir("verify", f"../{form}")


def test_exports(windows, site):
    windows.of(site).w3mir()
    for ending in ("jsonl", "wacz", "zim"):
        windows.w3mir("export", f"../out.{ending}")
    lines = (windows / "../out.jsonl").read_bytes().splitlines()
    assert any("Teapots" in json.loads(line)["text"] for line in lines)


def test_paths_of_over_260_characters(tmp_path, site):
    windows = WindowsMirror(tmp_path / ("long-" * 20)).of(site)
    windows.w3mir()
    assert len(str(windows / DEEP)) > 260 and "Teapots" in windows.text(DEEP)


def test_a_name_may_change_in_case_alone(windows, serve):
    site = serve({"/": page("Docs/Page.html"), "/Docs/Page.html": page(text="Teapots")})
    windows.of(site).w3mir()
    windows.of(site, "Options: lowercase").w3mfix()
    assert list(windows.files()) == ["docs/page.html", "index.html"]
    assert not windows.dangling() and not (windows / ".w3mir/displaced").exists()


def test_a_file_outlasts_the_deletion_of_its_former_spelling(windows):
    windows.python("""
        from pathlib import Path
        from w3mirpy.store.store import writing
        from w3mirpy.store.tree import ORPHAN
        with writing(Path.cwd(), sys.exit) as store:
            for name, source in (("Page.html", ORPHAN), ("page.html", 1)):
                store.tree.put_bytes(name, b"the same", source, "")
                store.commit()
            for file in store.tree.sourceless(ORPHAN):
                store.tree.remove(file)
    """)
    assert windows.files() == {"page.html": b"the same"}


def test_a_repeated_one_off_replaces_its_own_file(windows, serve):
    site = serve()
    for text, day in (("old", "Fri, 31 Dec 1999"), ("new", "Sat, 01 Jan 2000")):
        site.routes["/notes.txt"] = Answer(text, headers={"Last-Modified": f"{day} 00:00:00 GMT"})
        windows.w3mir(site.url + "/notes.txt")
    assert (windows / "notes.txt").read_text() == "new" and not (windows / "notes~1.txt").exists()
    assert (windows / "notes.txt").stat().st_mtime == 946684800


@pytest.mark.parametrize("arguments", [[], ["all", ".."]], ids=["run", "all"])
def test_a_console_shows_progress_and_ctrl_c_interrupts(windows, serve, released, arguments):
    windows.of(serve({"/": page("large.bin"), "/large.bin": stalling(released)}))
    screen, device = pty.openpty()
    termios.tcsetwinsize(device, (24, 100))
    streams = dict.fromkeys(("stdin", "stdout", "stderr"), device)
    command = ["setsid", "--ctty", "--wait", *windows.command("w3mir"), *arguments]
    with subprocess.Popen(command, cwd=windows.root, env=environment(), **streams) as run:
        until(lambda: any(path.stat().st_size > 1 << 20 for path in windows.root.glob(".w3mir/partial/*")))
        os.write(screen, b"\x03")
        assert run.wait(40) == 130
    assert arguments or b"queued" in os.read(screen, 1 << 16)
    # Wine cannot send Ctrl-Break to a child, so `all` kills its runs there.
    assert arguments or json.loads((windows / ".w3mir/live/note.json").read_bytes())["ending"] == "interrupted"
    released.set()
    windows.w3mir()
    assert (windows / "large.bin").read_bytes() == LARGE
    os.close(screen)
    os.close(device)


def test_native_names_are_those_that_windows_allows(windows, site):
    windows.of(site, "Names: native").w3mir()
    assert len(windows.files()) == len(AWKWARD) + 3
    assert {"a_b.html", "_aux.html", "_._.._out.html"} < set(windows.files())
    windows.w3mir("verify")


@pytest.mark.parametrize(
    ("names", "refusal"), [(["a:b.html"], "does not allow"), (["A.html", "a.html"], "takes the mirror's names")]
)
def test_native_names_from_linux_that_do_not_fit_are_refused(mirror, serve, names, refusal):
    site = serve({"/": page(*(f"./{name}" for name in names))} | {f"/{name}": page(text=name) for name in names})
    mirror.of(site, "Names: native").w3mir()
    before = mirror.files()
    assert refusal in WindowsMirror(mirror.root).w3mir(expect=1).err
    assert mirror.files() == before


def test_native_names_from_linux_that_fit_get_no_namesakes(mirror, serve):
    site = serve({"/": page("A.html"), "/A.html": page(text="upper"), "/a.html": page(text="lower")})
    mirror.of(site, "Names: native").w3mir()
    site.routes["/"] = page("A.html", "a.html")
    WindowsMirror(mirror.root).w3mir()
    assert ["upper" in mirror.text(name) for name in mirror.links("index.html")] == [True, False]
    mirror.w3mir("verify")


@pytest.mark.parametrize("directory", ["..\\out", "C:\\out", "C:out", "\\out", "\\\\server\\share", "a\\.git"])
def test_also_stays_inside(windows, site, directory):
    assert "Also: " in windows.of(site, f"Also: {site.url}/more/ {directory}").w3mir(expect=2).err
    assert not site.log


def test_the_config_may_be_on_another_drive(windows, site):
    windows.configure(f"URL: {site.url}/", "Options: recurse", "Cd: C:\\on another drive")
    assert "open C:\\on another drive\\index.html" in windows.w3mir().err
    windows.w3mir("verify")
    shutil.rmtree(Path(os.environ["WINEPREFIX"], "drive_c/on another drive"))


def test_an_open_file_is_waited_for_and_then_named(windows, site):
    windows.of(site).w3mir()
    site.routes["/dot.png"] = picture(red=255)
    said = windows.python("with open('dot.png'): sys.stdout.write(str(subprocess.call([W3MIR])))")
    assert said.out == "1" and "dot.png: another program has it open" in said.err
    windows.w3mir()
    assert (windows / "dot.png").read_bytes() == picture(red=255)
    windows.w3mir("verify")


def test_a_download_that_outgrows_its_limit_is_deleted(windows, serve):
    site = serve({"/": page("large.bin"), "/large.bin": Answer(LARGE, headers={"Content-Length": None})})
    assert "Max-File-Size" in windows.of(site, "Max-File-Size: 9M").w3mir(expect=None).err
    assert not list((windows / ".w3mir/partial").iterdir())


def test_a_refused_connection_is_told_in_our_words(windows, serve):
    site = serve()
    site.close()
    assert "connection refused" in windows.of(site).w3mir(expect=1).err


def test_closed_and_null_streams(windows, serve):
    site = serve({"/large.bin": LARGE})
    said = windows.python(f"""
        run = subprocess.Popen([W3MIR, "-q", "-s", "{site.url}/large.bin"], stdout=subprocess.PIPE)
        run.stdout.read(1)
        run.stdout.close()
        print(run.wait(), subprocess.call([W3MIR, "{site.url}/large.bin"], stderr=subprocess.DEVNULL))
    """)
    assert (said.out.split(), said.err) == (["1", "0"], "")


@pytest.mark.parametrize("limit", ["limit_memory(50 << 20); ballast = b'x' * (100 << 20)", "end_after(1)"])
def test_a_helpers_limits_end_it(windows, limit):
    script = f"from w3mirpy.base.platform import *; import time; {limit}; time.sleep(60)"
    assert windows.python(f"print(subprocess.call([sys.executable, '-c', {script!r}]))").out.strip() == "1"


def test_a_program_that_a_site_supplied_is_not_found(windows):
    (windows / "chrome.exe").write_bytes(b"MZ")
    said = windows.python("from w3mirpy.base.platform import *; print(find_program('chrome'), find_program('cmd'))")
    assert said.out.lower().split() == ["none", "c:\\windows\\system32\\cmd.exe"]


def test_all_updates_a_shelf(windows, site):
    Mirror(windows / "tea").of(site)
    assert "日本語.html" in windows.w3mir("all").err
    assert "complete" in windows.w3mir("status").out


def test_the_service_pauses_a_run_that_outlives_it(windows, serve, released):
    Mirror(windows / "tea").of(serve({"/": page("large.bin", text="Teapots"), "/large.bin": stalling(released)}))
    with contextlib.closing(Service(WindowsShelf(windows.root))) as service:
        service.call("POST", "/mirrors/tea/start", expect=202)
        service.when("tea", lambda status: any(each["bytes"] > 1 << 20 for each in status["active"]))
        service.call("POST", "/mirrors/tea/pause", expect=202)
        service.when("tea", "paused")
        service.call("POST", "/mirrors/tea/start", expect=202)
        service.process.terminate()
        service.process.wait()
        with contextlib.closing(Service(WindowsShelf(windows.root))) as restarted:
            restarted.when("tea", "running")
            released.set()
            restarted.when("tea", "complete")
            assert restarted.task("/mirrors/tea/verify")["state"] == "done"
