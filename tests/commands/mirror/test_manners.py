"""robots.txt, pace, and the limits that a config sets."""

import threading
import time
from itertools import pairwise

import pytest
from support.site import Answer, page, picture, redirect


def wide(serve, count, answer=None):
    names = [f"/{number}.html" for number in range(count)]
    return serve({name: answer or page(text=name) for name in names} | {"/": page(*names)})


def gaps(log):
    return [later.at - earlier.at for earlier, later in pairwise(log)]


@pytest.mark.parametrize(
    ("policy", "expected"),
    [
        ("on", set()),
        ("pages-only", {"no/p.png"}),
        ("robots-txt-only", {"behind-meta.html", "behind-header.html"}),
        ("off", {"no/p.png", "no/a.html", "behind-meta.html", "behind-header.html"}),
    ],
)
def test_the_four_policies(serve, mirror, policy, expected):
    site = serve(
        {
            "/robots.txt": redirect("/rules.txt"),
            "/rules.txt": "User-agent: *\nDisallow: /\n\nUser-agent: W3mir\nDisallow: /no/\nAllow: /no/but",
            "/": page("no/a.html", "no/but.html", '<img src="no/p.png">', "meta.html", "header.html"),
            "/meta.html": page("behind-meta.html", head='<meta name="robots" content="nofollow">'),
            "/header.html": Answer(page("behind-header.html"), headers={"X-Robots-Tag": "nofollow"}),
            "/no/p.png": picture(),
        }
    )
    site.otherwise = page()
    ran = mirror.of(site, f"Robot-Rules: {policy}").w3mir()
    assert set(mirror.files()) == {"index.html", "meta.html", "header.html", "no/but.html", *expected}
    assert (f"this rule kept out: {site.url}/robots.txt:5: Disallow: /no/" in ran.err) == ("no/p.png" not in expected)
    assert (site.log[0].path == "/robots.txt") == (policy != "off")


@pytest.mark.parametrize(
    ("answer", "code"), [(Answer(status=403), 0), (Answer(status=500), 1), ("User-agent: *\nDisallow: /", 1)]
)
def test_a_missing_robots_txt_allows_all_and_a_broken_one_nothing(serve, mirror, answer, code):
    site = serve({"/robots.txt": answer, "/": page()})
    assert ("robots.txt" in mirror.of(site).w3mir(expect=code).err) == bool(code)
    assert site.asked() == ["/"] * (not code)


def test_a_copy_that_robots_txt_now_refuses_is_kept_and_the_change_reported(serve, mirror):
    site = wide(serve, 3)
    mirror.of(site, "Options: remove").w3mir()
    site.routes["/robots.txt"] = "User-agent: *\nDisallow: /1"
    mirror.w3mir()
    assert "1.html" in mirror.files()
    [seen] = mirror.report()["robots"]
    assert (seen["changed"], seen["kept_out"]) == (True, [f"{site.url}/1.html"])


@pytest.mark.parametrize(("line", "robots"), [("Pause: 0.1", ""), ("", "User-agent: *\nCrawl-delay: 0.1")])
def test_a_pause_means_one_request_at_a_time(serve, mirror, line, robots):
    site = wide(serve, 4)
    site.routes["/robots.txt"] = robots
    mirror.of(site, line).w3mir()
    assert min(gaps(site.log)) >= 0.1


@pytest.mark.parametrize(("line", "most"), [("", 4), ("Connections: 2", 2)])
def test_connections(serve, mirror, line, most):
    together = threading.Barrier(most, timeout=20)

    def answer(asked):
        together.wait()
        return page()

    site = wide(serve, 12, answer)
    mirror.of(site, line).w3mir()
    assert len(site.connections) == most


def test_a_429_holds_the_whole_host_and_slows_this_run_and_the_next(serve, mirror):
    site = wide(serve, 8)
    answers = iter([Answer(status=429, headers={"Retry-After": "1"})])
    site.routes["/0.html"] = lambda asked: next(answers, page())
    mirror.of(site, "Connections: 1").w3mir()
    assert len(mirror.files()) == 9
    assert site.log[3].at - site.log[2].at >= 1
    assert sum(gaps(site.log[3:])) >= 0.25
    site.log.clear()
    mirror.w3mir()
    assert sum(gaps(site.log)) >= 0.3


def test_a_host_that_asks_for_a_day_is_left_for_the_next_run(serve, mirror):
    site = wide(serve, 20, Answer(status=503, headers={"Retry-After": "86400"}))
    assert "24.0 hours" in mirror.of(site).w3mir(expect=3).err
    assert len(site.asked()) <= 5


def test_rate(serve, mirror):
    site = serve({"/": page("a.bin", "b.bin"), "/a.bin": bytes(300_000), "/b.bin": bytes(300_000)})
    mirror.of(site, "Rate: 600k").w3mir()
    assert time.monotonic() - site.log[0].at >= 0.8


def test_contact_and_referer(serve, mirror):
    site = wide(serve, 1)
    mirror.of(site, "Contact: https://example.org/me").w3mir()
    assert site.log[-1].headers["User-Agent"].endswith("(+https://example.org/me)")
    assert [asked.headers["Referer"] for asked in site.log] == [None, None, f"{site.url}/"]


def test_depth_counts_the_shortest_path_and_neither_requisites_nor_redirects(serve, mirror):
    def slow(asked):
        time.sleep(0.3)
        return page("c.html")

    routes = {
        "/": page("a.html", "hop"),
        "/hop": redirect("short.html"),
        "/short.html": slow,
        "/a.html": page("b.html"),
    }
    routes |= {"/b.html": page("c.html"), "/c.html": page("d.html"), "/d.html": page("e.html", '<img src="p.png">')}
    mirror.of(serve(routes | {"/e.html": page(), "/p.png": picture()}), "Depth: 3").w3mir()
    assert set(mirror.files()) == {"index.html", "short.html", "p.png", *(f"{name}.html" for name in "abcd")}


@pytest.mark.parametrize("budget", ["Max-Files: 6", "Max-Bytes: 600", "Max-Time: 0.4s\nPause: 0.06"])
def test_a_budget_cuts_the_run_and_the_next_ones_carry_on(serve, mirror, budget):
    site = wide(serve, 12)
    assert budget.split(":")[0] in mirror.of(site, budget).w3mir(expect=3).err
    assert len(mirror.files()) == 6 if "Files" in budget else len(mirror.files()) < 13
    assert mirror.dangling() == []
    assert any(mirror.w3mir(expect=None).code == 0 for _ in range(20))
    assert mirror.links("index.html") == [f"{number}.html" for number in range(12)]
    assert len(site.asked()) == 13


def test_max_time_gets_past_a_slow_download_that_cannot_be_resumed(serve, mirror):
    def slow(asked):
        asked.connection.sendall(b"HTTP/1.1 200 OK\r\nContent-Length: 4\r\n\r\nsl")
        time.sleep(3.5)
        asked.connection.sendall(b"ow")

    mirror.of(serve({"/slow.bin": slow}), "Max-Time: 1s", path="/slow.bin").w3mir()
    assert mirror.text("slow.bin") == "slow"


def test_an_update_in_several_runs_applies_nothing_until_its_pass_ends(serve, mirror):
    site = wide(serve, 4)
    mirror.of(site).w3mir()
    before = mirror.files()
    site.routes |= {f"/{number}.html": page(text=f"new {number}") for number in range(4)}
    mirror.w3mir("-e", "Max-Files: 2", expect=3)
    assert mirror.files() == before
    site.log.clear()
    mirror.w3mir("-e", "Ignore: *.zip")
    assert len(site.asked()) == 2
    assert all(f"new {number}" in mirror.text(f"{number}.html") for number in range(4))


def test_type_rules_and_ignored_pages_are_still_read(serve, mirror):
    site = serve({"/": page("a.html"), "/a.html": page("p.png", "g.gif", "f.mp4"), "/p.png": picture()})
    site.routes |= {"/g.gif": b"GIF89a", "/f.mp4": b"film"}
    for _ in range(2):
        mirror.of(site, "Fetch-Type: image/png", "Ignore-Type: image/* video/* text/html", "Options: remove").w3mir()
        assert list(mirror.files()) == ["p.png"]
    mirror.of(site).w3mir()
    assert len(mirror.files()) == 5


def test_stripped_parameters_session_ids_and_sort_orders_make_no_new_document(serve, mirror):
    links = ["a.html?utm_source=x", "a.html?PHPSESSID=12&utm_a=1", "a.html;jsessionid=AB", "./?C=N;O=D", "logout"]
    site = serve({"/": page(*links), "/a.html": page()})
    mirror.of(site, "Strip-Query: utm_*").w3mir()
    assert site.asked() == ["/", "/a.html"]
    assert mirror.links("index.html") == ["a.html", "a.html", "a.html", "index.html", f"{site.url}/logout"]


def month(asked):
    year, number = map(int, asked.path.rpartition("=")[2].split("-")) if "=" in asked.path else (2026, 1)
    steps = (divmod(year * 12 + number - 1 + step, 12) for step in (1, -1))
    return page(*(f"calendar?month={y}-{m + 1:02}" for y, m in steps), text=asked.path)


def facets(asked):
    path = asked.path + ("&" if "?" in asked.path else "?")
    return page(*(f"{path}f={name}" for name in "abcdefgh" if f"={name}" not in path), text=asked.path)


TRAPS = {
    "repeats": lambda asked: page("more/"),
    "echoes": lambda asked: page(*(f"{name}/" for name in "abcdef")),
    "branches": lambda asked: page("a/", "b/", text=asked.path),
    "calendar": month,
    "facets": facets,
    "sessions": lambda asked: page(*(f"/trap/{name}?token={time.monotonic_ns()}" for name in "ab")),
}


@pytest.mark.parametrize("trap", TRAPS)
def test_a_trap_ends_by_itself_and_the_report_gives_the_rule(serve, mirror, trap):
    site = serve({"/": page("trap/", "real.html"), "/real.html": page(), "/robots.txt": ""})
    site.otherwise = TRAPS[trap]
    assert "to leave it out: Ignore: " in mirror.of(site).w3mir().err
    assert len(site.log) < 1500
    assert "trap" in {each["reason"] for each in mirror.report()["skipped"]}


def test_a_fetch_rule_lets_a_supposed_trap_in(serve, mirror):
    site = serve({"/": page("a/a/a/a/a/x.html"), "/a/a/a/a/a/x.html": page()})
    mirror.of(site, "Fetch: /a/a/").w3mir()
    assert "a/a/a/a/a/x.html" in mirror.files()


def test_guesses_into_a_folder_where_all_are_wrong_are_given_up(serve, mirror):
    names = ",".join(f'"emoji/{number}.png"' for number in range(1000))
    site = serve({"/": page(f'<script>[{names}, "real.png"]</script>'), "/real.png": picture()})
    mirror.of(site).w3mir()
    assert list(mirror.files()) == ["index.html", "real.png"]
    assert len(site.log) < 600
