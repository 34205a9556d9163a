"""`Options: render` in an update: the browser opens only what has changed, and trouble removes nothing."""

import shutil

import pytest
from support.browser import tab
from support.rendering import by_path, data, rendering, shell
from support.site import Answer, page

pytestmark = pytest.mark.slow
NEWS = 'get(`/api/${location.pathname.slice(1, -5)}?_=${Date.now()}`).then(show); post("/graphql", {query: "{ a }"})'
NEWS += '; get("/private/" + "news").catch(() => {})'


@pytest.fixture
def news(serve, mirror):
    """Two pages, each of which shows what its own part of `site.api` says."""
    api = {
        "/api/home": data('Calm at home <a href="/cellar.html">cellar</a>'),
        "/api/abroad": data("Calm abroad"),
        "/graphql": data({}),
    }
    site = serve({"/": page("home.html", "abroad.html"), "/cellar.html": page(text="Cellar")})
    site.routes["/robots.txt"] = "User-agent: *\nDisallow: /private/"
    site.routes |= dict.fromkeys(("/home.html", "/abroad.html"), shell(NEWS))
    site.api = api
    rendering(mirror, by_path(site, api), "Options: remove", "History: on", "Retries: 0").w3mir()
    site.log.clear()
    return site


def text_of(path):
    with tab() as reader:
        return reader.open(path).inner_text("main p")


def test_a_quiet_update_asks_again_and_starts_no_browser(news, mirror):
    before = mirror.files()
    # A run that started this browser would fail.
    mirror.w3mir("-e", f"Browser: {shutil.which('false')}")
    asked = sorted((each.path.partition("?")[0], each.status) for each in news.log if "html" not in each.path)
    assert asked == [("/", 304), ("/api/abroad", 304), ("/api/home", 304), ("/graphql", 200), ("/robots.txt", 304)]
    assert mirror.files() == before
    assert len(mirror.w3mir("snapshots").out.splitlines()) == 1


def test_a_forecast_does_not_say_that_what_scripts_fetch_would_go(news, mirror):
    told = mirror.w3mir("-n").out
    assert "what remove would take is not known" in told
    assert "cellar.html" not in told
    assert sorted(news.asked()) == ["/", "/abroad.html", "/home.html"]


def test_a_changed_answer_changes_its_page_alone(news, mirror):
    before = mirror.files()
    news.api["/api/home"] = data("Storm at home")
    mirror.w3mir()
    changed = [name for name, content in mirror.files().items() if before.get(name) != content]
    assert sorted(name.split("/")[1] for name in changed) == ["answers", "copies", "files.js", "renderings"]
    assert text_of(mirror / "home.html") == "Storm at home"
    assert mirror.w3mir("diff").out.split() == ["M", f"{news.url}/home.html", "D", f"{news.url}/cellar.html"]
    assert "- Calm at home cellar\n+ Storm at home" in mirror.w3mir("diff", "--url", f"{news.url}/home.html").out
    mirror.w3mir("verify")
    mirror.w3mir("restore", "1", mirror.root.parent / "then")
    assert text_of(mirror.root.parent / "then" / "home.html") == "Calm at home cellar"


@pytest.mark.parametrize("status", [500, 403])
def test_an_answer_that_fails_is_kept_with_what_it_led_to(news, mirror, status):
    news.api["/api/home"] = Answer("no", status)
    news.routes["/home.html"] += "<!-- new -->"
    mirror.w3mir(expect=3)
    assert text_of(mirror / "home.html") == "Calm at home cellar"
    assert (mirror / "cellar.html").exists()


def test_a_page_that_begins_to_hang_removes_nothing(news, mirror):
    before = set(mirror.files())
    news.routes["/home.html"] = shell("for (;;);")
    assert "home.html" in mirror.w3mir("-e", "Render-Time: 2s", expect=3).err
    assert set(mirror.files()) == before


def test_a_lost_answer_is_fetched_again(news, mirror):
    for path in [*mirror.root.glob("_w3mir/answers/*"), *mirror.root.glob(".w3mir/objects/*/*")]:
        path.unlink()
    mirror.w3mir(expect=None)
    assert text_of(mirror / "abroad.html") == "Calm abroad"


def test_a_budget_ends_the_run_and_the_next_carries_on(serve, mirror):
    site = serve({"/": shell("(async () => { for (const n of [1, 2, 3]) show(await get(`/api/${n}`)) })()")})
    site.routes |= {f"/api/{number}": data(f"part {number}") for number in (1, 2, 3)}
    assert "Max-Files" in rendering(mirror, site, "Max-Files: 3").w3mir(expect=3).err
    mirror.w3mir()
    assert site.asked() == ["/", "/api/1", "/api/2", "/api/3"]
    with tab() as reader:
        reader.open(mirror / "index.html").get_by_text("part 3").wait_for()


def test_without_the_option_the_answers_leave_the_mirror(news, mirror):
    mirror.of(news, "Options: remove", "Fixup: run, offline").w3mir("--force")
    assert not [name for name in mirror.files() if name.startswith(("_w3mir/answers", "_w3mir/renderings"))]
    mirror.w3mir("verify")
