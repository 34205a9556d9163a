"""`Options: render`: the browser only reads, has no network of its own, and no page can hold it up."""

import contextlib
import itertools
import json
import signal
import socket
import time

import psutil
import pytest
from support.covering import covers
from support.faults import SIGKILL
from support.rendering import by_path, data, rendering, shell
from support.site import Answer, page

pytestmark = pytest.mark.slow

ACTING = """
const ignore = () => {};
post("/rpc", {read: "first"});
post("/graphql", {query: "mutation { seen }"}).catch(ignore);
post("/graphql", [{query: "{ a }"}, {query: "# note\\nquery A { a } mutation B { b }"}]).catch(ignore);
get("/graphql?query=mutation{seen}").catch(ignore);
post("/graphql", {operationName: "Home", extensions: {persistedQuery: {sha256Hash: "aa"}}});
post("/count", {}, {keepalive: true}).catch(ignore);
post("/rpc", {}, {headers: {"X-HTTP-Method-Override": "DELETE"}}).catch(ignore);
navigator.sendBeacon("/collect", "seen");
for (const method of ["PUT", "DELETE", "PATCH"]) fetch("/thing", {method}).catch(ignore);
for (const url of ["/private/a", "/ignored/a", "/log" + "out"]) fetch(url).catch(ignore);
document.forms[0].submit();
addEventListener("pagehide", () => post("/left", {}));
on("#more", () => {
  post("/rpc", {read: "more"});
  post("/graphql", {query: 'query { b(word: "mutation") }'});
  post("/graphql", {operationName: "Like", extensions: {persistedQuery: {sha256Hash: "bb"}}}).catch(ignore);
  post("/basket", {query: "shoes"}).catch(ignore);
});
on("#delete", () => post("/rpc", {erase: "all"}));
on("#send", () => post("/rpc", {form: "sent"}));
"""
CONTROLS = """<button id=more>More</button> <button id=delete>Delete all</button>
<form method=post action=/order><button id=send>Next</button></form>"""


def test_only_what_reads_is_sent(serve, mirror):
    site = serve({"/": shell(ACTING, CONTROLS + "<a href=b.html>b</a>"), "/b.html": shell("show('b')")})
    site.routes |= {"/robots.txt": "User-agent: *\nDisallow: /private/", "/rpc": data(1), "/graphql": data(2)}
    rendering(mirror, site, "Ignore: */ignored/*").w3mir()
    assert set(site.asked()) == {"/", "/b.html", "/rpc", "/graphql"}
    sent = [json.loads(each.body) for each in site.log if each.method != "GET"]
    words = sorted(each.get("read") or each.get("operationName") or each["query"] for each in sent)
    assert words == ["Home", "first", "more", 'query { b(word: "mutation") }']
    withheld = {(each["request"].replace(site.url, ""), each["reason"]) for each in mirror.report()["withheld"]}
    assert withheld >= {
        ("POST /graphql", "a GraphQL mutation or subscription"),
        ("POST /basket", "a POST that only a click brought about"),
        ("POST /collect", "a beacon"),
        ("POST /count", "a beacon"),
        ("POST /order", "a form"),
        ("DELETE /thing", "it may change something"),
    }
    assert "POST " + site.url + "/collect: a beacon" in mirror.w3mir("report").out


def test_the_browser_opens_no_connection(serve, mirror):
    with socket.create_server(("127.0.0.1", 0)) as stream, socket.socket(type=socket.SOCK_DGRAM) as datagrams:
        datagrams.bind(("127.0.0.1", 0))
        place, stun = (f"127.0.0.1:{each.getsockname()[1]}" for each in (stream, datagrams))
        tries = [
            f'new WebSocket("ws://{place}/")',
            f'new EventSource("http://{place}/")',
            f'new Worker(URL.createObjectURL(new Blob([`new WebSocket("ws://{place}/")`])))',
            'navigator.serviceWorker.register("/" + "worker")',
            f'const peer = new RTCPeerConnection({{iceServers: [{{urls: "stun:{stun}"}}]}});'
            'peer.createDataChannel(""); peer.setLocalDescription()',
            f'show("<link rel=preconnect href=//{place}>")',
        ]
        script = "".join(f"try {{ {each} }} catch {{}}\n" for each in tries)
        site = serve({"/": shell(script + "setTimeout(() => show('tried'), 500)")})
        rendering(mirror, site).w3mir()
        stream.setblocking(False)
        datagrams.setblocking(False)
        for attempt in (stream.accept, lambda: datagrams.recv(1)):
            with pytest.raises(BlockingIOError):
                attempt()
    assert site.asked() == ["/"]
    assert f"WebSocket ws://{place}/" in [each["request"] for each in mirror.report()["withheld"]]


def test_a_login_reaches_the_requests_of_scripts_and_no_file(serve, mirror):
    script = 'get("/api/token").then(token => get("/api/text", {headers: {"X-Token": token + "-made"}})).then(show)'
    site = serve({"/": shell(script), "/api/token": data("abc"), "/api/text": data("For members")})
    rendering(mirror, site, "Request-Header: X-Member: sesame").w3mir()
    assert (site.log[-1].headers["X-Member"], site.log[-1].headers["X-Token"]) == ("sesame", "abc-made")
    stored = b"".join(mirror.files().values())
    assert b"For members" in stored and b"sesame" not in stored and b"abc-made" not in stored


def endless(asked):
    asked.connection.sendall(b"HTTP/1.1 200 OK\r\nContent-Type: application/octet-stream\r\n\r\n")
    while True:
        asked.connection.sendall(b"x" * 4096)
        time.sleep(0.01)


TROUBLE = {
    "hangs": "for (;;);",
    "crashes": "const all = []; for (;;) all.push(new Array(1e6).fill(0.5));",
    "hangs-later": "show('<button>More</button>'); on('button', () => { for (;;); })",
    "dialogs": "alert(1); confirm(2); prompt(3); print(); onbeforeunload = () => 'stay'; open('/opened' + '.html')",
    "reloads": "location.reload()",
    "downloads": """fetch("/api/endless"); fetch("/endless" + ".bin");
        Object.assign(document.createElement("a"), {href: "/endless" + "-too", download: "a"}).click()""",
    "never-ends": "let n = 0; show('<button>More</button>'); on('button', () => get(`/api/more?n=${n++}`).then(show))",
}


@covers("Render-Time")
def test_a_troublesome_page_costs_only_itself(serve, mirror):
    numbers = itertools.count()
    routes = {f"/{name}.html": shell(f"show('{name}'); {script}") for name, script in TROUBLE.items()}
    routes |= {"/good.html": shell("get('/api/good').then(show)"), "/api/good": data("<a href=found.html>found</a>")}
    routes |= {"/": page(*(path for path in routes if path.endswith(".html")))}
    routes |= {"/found.html": page(), "/opened.html": page(), "/api/more": lambda asked: data(next(numbers))}
    routes |= dict.fromkeys(("/api/endless", "/endless.bin", "/endless-too"), endless)
    site = by_path(serve(), routes)
    rendering(mirror, site, "Render-Time: 5s").w3mir(expect=3)
    assert {"found.html", "opened.html", *(f"{name}.html" for name in TROUBLE)} <= set(mirror.files())
    report = mirror.report()

    def names(entries):
        return sorted({each["url"].removeprefix(site.url + "/").removesuffix(".html") for each in entries})

    assert names(report["failed"]) == ["crashes", "hangs"]
    assert names(report["cut_short"]) == ["downloads", "hangs-later", "never-ends"]
    assert names(each for each in report["skipped"] if each["reason"] == "live stream") == [
        "api/endless",
        "endless-too",
        "endless.bin",
    ]
    mirror.w3mir("verify")


def started_on_a_page_that_hangs(serve, mirror):
    """The run and its processes, once the page is in the browser."""
    script = "const request = new XMLHttpRequest(); request.open('GET', '/' + 'here', false); request.send(); for (;;);"
    site = serve({"/": shell(script), "/here": Answer("")})
    run = rendering(mirror, site, "Render-Time: 100s").start()
    while "/here" not in site.asked():
        assert run.poll() is None
        time.sleep(0.05)
    return site, run, psutil.Process(run.pid).children(recursive=True)


def is_alive(process):
    try:
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


@pytest.mark.parametrize(("ending", "code"), [(signal.SIGINT, 130), (SIGKILL, -9)])
def test_no_browser_outlives_a_run(serve, mirror, ending, code):
    _, run, processes = started_on_a_page_that_hangs(serve, mirror)
    assert len(processes) > 2
    run.send_signal(ending)
    assert run.wait(60) == code
    patience = time.monotonic() + 20
    while any(map(is_alive, processes)) and time.monotonic() < patience:
        time.sleep(0.1)
    assert not list(filter(is_alive, processes))
    assert b"Traceback" not in run.stderr.read()


def is_browser(process):
    with contextlib.suppress(psutil.Error):
        words = " ".join(process.cmdline())
        return "--remote-debugging-pipe" in words and "--type=" not in words


def test_a_browser_that_dies_is_started_again(serve, mirror):
    site, run, processes = started_on_a_page_that_hangs(serve, mirror)
    browser = next(filter(is_browser, processes))
    browser.kill()

    def browsers():
        return [each for each in psutil.Process(run.pid).children(recursive=True) if is_browser(each)]

    while browsers() in ([], [browser]):
        assert run.poll() is None
        time.sleep(0.05)
    run.terminate()
    run.communicate()
    assert site.asked() == ["/", "/here"]
