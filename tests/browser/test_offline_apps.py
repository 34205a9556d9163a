"""`Fixup: offline`: a single-page app works fully, or is set aside and leaves its pages readable."""

import pytest
from support.browser import tab
from support.rendering import hosted
from support.site import Answer

OFFLINE = "Fixup: run, offline"
PAGES = {"/docs/": "Home", "/docs/guide/tea": "Tea", "/docs/guide/milk": "Milk"}
ROUTER = """
function route(load) {
  const {location: where, history} = window;
  async function show() {
    const {pathname} = where;
    const title = await load(pathname).catch(() => "Not found");
    document.querySelector("main").innerHTML = `<h1>${title}</h1><p>All about ${title}</p><p id="live">${pathname}</p>
      <a id="tea" href="/docs/guide/tea#end">tea</a> <button id="milk">milk</button> <button id="sort">sort</button>
      <button id="sugar">sugar</button> <a id="down" href="#end">down</a>
      <div style="height: 3000px"></div><p id="end">end</p>`;
    if (location.hash) document.querySelector(location.hash).scrollIntoView();
  }
  const go = to => { history.pushState({}, "", to); show() };
  addEventListener("popstate", show);
  addEventListener("click", event => {
    const {target} = event;
    if (target.id == "sort") go(location.pathname + "?sort=1");
    else if (target.localName == "button") go("/docs/guide/" + target.id);
    else if (target.origin == window.location.origin) event.preventDefault(), go(target.href);
  });
  show();
}
"""
NAME = 'path.split("/").pop() || "home"'
BUNDLED = f"""{ROUTER}
const r = {{}};
r.u = e => "js/" + e + "." + {{home: "a1", tea: "b2", milk: "c3"}}[e] + ".js", r.p = "/docs/";
route(path => new Promise((done, onerror) => {{
  self.deliver = done;
  document.head.append(Object.assign(document.createElement("script"), {{src: r.p + r.u({NAME}), onerror}}));
}}));"""
APPS = {
    "modules": {
        "tag": '<script type="module" src="/docs/js/app.js"></script>',
        "/docs/js/app.js": f"""import {{route}} from "./router.js";
            const parts = {{home: () => import("./home.js"), tea: () => import("./tea.js"),
                milk: () => import("./milk.js")}};
            route(async path => (await parts[{NAME}]()).default)""",
        "/docs/js/router.js": f"export {ROUTER}",
        **{f"/docs/js/{title.lower()}.js": f'export default "{title}"' for title in PAGES.values()},
    },
    "chunks": {
        "tag": '<script defer src="/docs/js/app.js"></script>',
        "/docs/js/app.js": BUNDLED,
        **{f"/docs/js/{name}.js": f'deliver("{name[:-3].title()}")' for name in ("home.a1", "tea.b2", "milk.c3")},
    },
}  # fmt: skip


def app(kind):
    routes = dict(APPS[kind])
    tag, links = routes.pop("tag"), "".join(f'<a href="{path}">{title}</a> ' for path, title in PAGES.items())
    shell = "<!doctype html><title>{0}</title>{1}<main><h1>{0}</h1><p>All about {0}</p>{2}</main>"
    return routes | {path: shell.format(title, tag, links) for path, title in PAGES.items()}


def notes(mirror):
    return " ".join(mirror.w3mir("report").out.split())


def shows(page, path):
    page.wait_for_function("path => document.querySelector('#live')?.textContent == path", arg=path)
    return page.inner_text("h1")


@pytest.mark.parametrize("kind", APPS)
def test_an_app_navigates_goes_back_reloads_and_finds_anchors(serve, mirror, kind):
    site = serve(app(kind))
    mirror.of(site, OFFLINE, path="/docs/").w3mir()
    assert "this app works from disk" in notes(mirror)
    with tab() as browser:
        page = browser.open(mirror / "index.html")
        assert shows(page, "/docs/") == "Home"
        page.click("#tea")
        assert shows(page, "/docs/guide/tea") == "Tea"
        assert page.url == (mirror / "guide/tea.html").as_uri() + "#end"
        page.wait_for_function("scrollY > 2000")
        page.click("#milk")
        assert shows(page, "/docs/guide/milk") == "Milk"
        page.click("#sort")
        page.click("#down")
        page.wait_for_url((mirror / "guide/milk.html").as_uri() + "?sort=1#end")
        page.reload()
        assert shows(page, "/docs/guide/milk") == "Milk"
        page.evaluate("setTimeout(() => history.go(-3), 100)")
        assert shows(page, "/docs/guide/tea") == "Tea"
        assert (browser.errors, browser.failed) == ([], [])
        with page.expect_request(f"{site.url}/docs/guide/sugar"):
            page.click("#sugar")


@pytest.mark.parametrize("kind", APPS)
def test_an_app_works_in_another_folder_of_a_web_server(serve, mirror, kind):
    site = serve(app(kind))
    mirror.of(site, OFFLINE, path="/docs/").w3mir()
    site.log.clear()
    with hosted(mirror.root) as top, tab(offline=False) as browser:
        page = browser.open(f"{top}/")
        assert shows(page, "/docs/") == "Home"
        page.click("#tea")
        assert shows(page, "/docs/guide/tea") == "Tea"
        assert page.url == f"{top}/guide/tea.html#end"
        assert (browser.errors, browser.failed, site.log) == ([], [], [])


def test_an_app_with_no_pages_of_its_own_keeps_its_route_in_the_query(serve, mirror):
    shell = f"<!doctype html><main></main><script>{ROUTER} route(async path => {NAME})</script>"
    mirror.of(serve({"/docs/": shell}), OFFLINE, path="/docs/").w3mir()
    with tab() as browser:
        page = browser.open(mirror / "index.html")
        page.click("#sugar")
        assert shows(page, "/docs/guide/sugar") == "sugar"
        page.reload()
        assert shows(page, "/docs/guide/sugar") == "sugar"
        page.go_back()
        assert shows(page, "/docs/") == "home"


GONE = Answer(status=404)


@pytest.mark.parametrize(
    ("kind", "damage", "why"),
    [
        ("modules", {"/docs/js/router.js": GONE}, "js/app.js needs ./router.js, which is not in the mirror"),
        ("modules", {"/docs/js/router.js": f"export {ROUTER} '"}, "js/router.js could not be read as JavaScript"),
        ("chunks", {"/docs/js/home.a1.js": GONE, "/docs/js/tea.b2.js": GONE}, "2 of its 3 parts are not in the mirror"),
    ],
)
def test_an_app_that_cannot_work_is_set_aside_until_it_can(serve, mirror, kind, damage, why):
    site = serve(app(kind) | damage)
    mirror.of(site, OFFLINE, path="/docs/").w3mir()
    report = notes(mirror)
    assert f"js/app.js: set aside, so its pages are readable but lack what it does: {why}" in report
    assert "works from disk" not in report
    with tab() as browser:
        page = browser.open(mirror / "guide/tea.html")
        assert page.evaluate("[...document.scripts].map(script => script.type)") == ["w3mir-set-aside"]
        assert page.inner_text("h1") == "Tea"
        site.routes = app(kind)
        mirror.w3mir()
        assert shows(browser.open(mirror / "guide/tea.html"), "/docs/guide/tea") == "Tea"


def test_a_page_that_its_app_replaces_with_not_found_is_put_back(serve, mirror):
    mirror.of(serve(app("chunks") | {"/docs/js/tea.b2.js": GONE}), OFFLINE, path="/docs/").w3mir()
    assert "js/app.js: this app runs from disk, but not on pages that need the missing tea.b2.js" in notes(mirror)
    with tab() as browser:
        page = browser.open(mirror / "guide/tea.html")
        page.wait_for_selector("html[data-w3mir=set-aside]")
        assert page.inner_text("h1") == "Tea"
        page.click("text=Milk")
        assert shows(page, "/docs/guide/milk") == "Milk"
