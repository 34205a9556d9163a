"""The page of `w3mir web`, used in Chromium as someone without a terminal would use it.

Every screen is checked by axe-core at two widths, light and dark. With W3MIR_TEST_SHOTS=DIR, each is also saved there.
"""

import errno
import os
import re
import sys
from pathlib import Path

import pytest
from playwright.sync_api import expect
from support.browser import tab
from support.commands import Mirror
from support.service import Stall, until
from support.site import Answer, page, picture

pytestmark = pytest.mark.slow
expect.set_options(timeout=40_000)

AXE = Path(sys.prefix, "node_modules/axe-core/axe.min.js")
LOOKS = {"wide-light": (1100, "light"), "wide-dark": (1100, "dark"), "phone-light": (360, "light")}
LOOKS["phone-dark"] = (360, "dark")
MARKUP = "<img src=x onerror=alert(1)>"


class User:
    def __init__(self, opened, service):
        if not AXE.exists():
            raise FileNotFoundError(errno.ENOENT, "npm install --prefix .venv axe-core", "axe-core")
        self.opened, self.page = opened, opened.page
        self.asked = []
        self.page.on("request", lambda request: self.asked.append(request.url))
        opened.open(service.page_url)

    def press(self, name, role="button"):
        """With the keyboard."""
        self.page.get_by_role(role, name=name).first.press("Enter")

    def visit(self, name):
        self.page.get_by_role("link", name=name, exact=True).press("Enter")

    def type(self, label, text):
        self.page.get_by_label(label).fill(text)
        self.page.keyboard.press("Enter")

    def sees(self, text, screen=None):
        """Waits for the text. Given a name for the screen, also checks how that looks."""
        expect(self.page.get_by_text(text).filter(visible=True).first).to_be_visible()
        if not screen:
            return
        if not self.page.evaluate("'axe' in window"):
            self.page.evaluate(AXE.read_text())
        for look, (width, scheme) in reversed(LOOKS.items()):
            self.page.set_viewport_size({"width": width, "height": 640})
            self.page.emulate_media(color_scheme=scheme)
            if folder := os.environ.get("W3MIR_TEST_SHOTS"):
                self.page.screenshot(path=f"{folder}/{screen}-{look}.png", full_page=True)
            found = self.page.evaluate("axe.run({resultTypes: ['violations']})")["violations"]
            assert [(each["id"], each["nodes"][0]["html"]) for each in found] == [], (screen, look)
            assert self.page.evaluate("document.documentElement.scrollWidth") <= width, (screen, look)
        assert self.opened.errors == []


@pytest.fixture
def user():
    with tab(offline=False, width=1100) as opened:
        yield lambda service: User(opened, service)


def test_a_site_is_planned_copied_steered_searched_and_put_on_a_disc(shelf, web, serve, user, tmp_path):
    last = Stall(page(text="The last page").encode(), 10, "text/html")
    links = "care.html", "old/1999.html", "films/pouring.mp4", "kit/tools.zip", "last.html", "gone.html", "/shop/"
    site = serve(
        {
            "/docs/": page(*links, '<img alt="" src="pot.png">'),
            "/docs/care.html": page(text="Rinse the teapot with warm water. &lt;img src=x onerror=alert(1)&gt;"),
            "/docs/old/1999.html": page(text="old " * 9000),
            "/docs/pot.png": picture(),
            "/docs/films/pouring.mp4": Stall(b"x" * 900_000, 300_000, "video/mp4"),
            "/docs/kit/tools.zip": Stall(b"x" * 500_000, 400_000),
            "/docs/last.html": page(),
            "/shop/": page(text="Spouts"),
        }
    )
    service = web()
    you = user(service)
    you.sees("No mirrors yet", "empty")
    assert service.token not in you.page.url

    you.press("Copy your first website", "link")
    you.type("Address of the website", "my tea site")
    you.sees("That is not a web address")
    you.type("Address of the website", f"{site.url}/none/")
    you.sees("This cannot be copied as it stands", "wizard-failed")
    you.type("Address of the website", f"{site.url}/docs/")
    you.sees("About 7 files", "wizard")
    you.page.get_by_label("/docs/old/").uncheck()
    you.sees("About 6 files")
    site.routes["/docs/last.html"] = last
    you.type("Name", "../tea")
    you.sees("cannot name a mirror")
    you.type("Name", "tea")

    you.sees("of 878.9 kB", "running")
    mirror, download = Mirror(shelf / "tea"), you.page.get_by_role("listitem")
    download.filter(has_text="tools.zip").get_by_role("button", name="Skip").click()
    expect(download.filter(has_text="tools.zip")).to_have_count(0)
    download.filter(has_text="pouring.mp4").get_by_role("button", name="Leave out").click()
    you.sees("Leave out for good", "leave-out")
    you.page.get_by_label("All .mp4 files").check()
    you.press("Leave it out")
    you.sees("to the config.")
    assert f"Ignore: {site.url}/docs/old/*\nIgnore: *.mp4\n" in mirror.text(".w3mirrc")
    you.press("Pause")
    you.sees("Paused, with", "paused")
    last.release()
    you.press("Carry on")
    you.sees("The copy is complete", "complete")
    assert set(mirror.files()) >= {"index.html", "care.html", "last.html", "pot.png"}
    assert not [name for name in mirror.files() if name.startswith(("old", "films", "kit"))]
    you.page.get_by_label("Update this mirror").select_option("Every week")
    until(lambda: "Every: 7d\n" in mirror.text(".w3mirrc"))

    you.visit("Search")
    you.type("Words to find", "teapot")
    you.sees(MARKUP, "search")
    you.visit("Report")
    you.sees("404", "report")
    you.press("Copy this too")
    you.sees("The next update will copy it")
    assert f"Also: {site.url}/shop/\n" in mirror.text(".w3mirrc")
    assert "# Start here, and stay below the last slash.\nURL:" in mirror.text(".w3mirrc")

    you.visit("Disc & verify")
    you.press("Make it")
    you.sees("Ready to download")
    with you.page.expect_download() as began:
        you.press("Download")
    began.value.save_as(tmp_path / "tea.iso")
    shelf.w3mir("verify", tmp_path / "tea.iso")
    you.page.get_by_role("combobox").first.select_option(".jsonl")
    expect(you.page.get_by_label("To fit")).to_be_hidden()
    you.press("Make it")
    you.sees(re.compile(r"^tea.*\.jsonl$"))
    you.press("Verify")
    you.sees("All is well", "disc")
    assert all(url.startswith(service.url) and service.token not in url.partition("#")[0] for url in you.asked)


def test_troubled_mirrors_come_first_and_are_put_right(shelf, web, serve, user):
    def handbook(leaves):
        texts = {"a": f"Steep for {leaves} minutes.", "b": "Warm the pot.", "c": "Pour."}
        pages = {f"/{name}.html": page("<p>Then drink it.</p>", text=text) for name, text in texts.items()}
        return {"/": page("a.html", "b.html", "c.html"), **pages}

    site, parked, dying = serve(handbook(3)), serve(handbook(3)), serve({"/": page()})
    busy = serve({"/": page("a.html", "big.bin"), "/a.html": page(), "/big.bin": Stall()})
    flaky = serve({"/": page("a.html"), "/a.html": Answer(status=500)})
    mirror = Mirror(shelf / "brewing-handbook").of(site, "History: on", "Every: 1d")
    Mirror(shelf / "club-wiki").of(parked)
    Mirror(shelf / "tea-council").of(dying)
    Mirror(shelf / "recipes").of(flaky, "Retries: 0")
    shelf.w3mir("all", expect=3)
    site.routes, parked.routes, dying.routes = handbook(4), {"/": page(text="For sale")}, {}
    shelf.w3mir("all", expect=1)
    Mirror(shelf / "auction-lists").of(busy)
    Mirror(shelf / "pottery-forum").of(site)
    service = web()
    service.call("POST", "/mirrors/auction-lists/start", expect=202)

    you = user(service)
    you.sees("2 done, 1 to go", "shelf")
    assert you.page.locator(".shelf strong").all_inner_texts() == [
        *("tea-council", "club-wiki", "recipes", "auction-lists", "pottery-forum", "brewing-handbook")
    ]
    you.press("tea-council", "link")
    you.sees("It was last complete on", "failed")
    you.page.go_back()
    you.press("club-wiki", "link")
    you.sees("your copy was left alone", "held")
    you.press("Keep my copy…")
    you.page.get_by_role("dialog").get_by_role("button", name="Keep my copy").click()
    you.sees("Your copy was kept as it was")
    you.press("Update now")
    you.press("Apply the changes…")
    you.page.get_by_role("dialog").get_by_role("button", name="Apply the changes").click()
    you.sees("The copy is complete")
    assert "For sale" in Mirror(shelf / "club-wiki").text("index.html")
    you.visit("Changes")
    you.sees("This mirror keeps no history", "no-history")

    you.press("All mirrors", "link")
    you.press("brewing-handbook", "link")
    you.visit("Changes")
    you.page.get_by_text("a.html").press("Enter")
    you.sees("Steep for 4 minutes.", "changes")

    path = mirror / ".w3mirrc"
    path.write_bytes(b"# Mine\r\n" + path.read_bytes().replace(b"\n", b"\r\n"))
    saved = path.read_bytes()
    you.visit("Config")
    editor = you.page.get_by_label("The config")
    editor.fill(editor.input_value() + "Ignor: *b.html\n")
    you.sees("Line 7", "config-wrong")
    editor.fill(editor.input_value().replace("Ignor:", "Ignore:"))
    you.type("Try an address", f"{site.url}/b.html")
    you.sees(".w3mirrc:7: Ignore: *b.html", "config")
    you.press("Save")
    until(lambda: path.read_bytes() == saved + b"Ignore: *b.html\r\n")
    path.write_bytes(saved)
    you.press("Save")
    you.sees("changed by someone else")
    you.press("Discard my edits")
    expect(editor).to_have_value(saved.decode().replace("\r", ""))

    service.process.kill()
    you.sees("w3mir is not answering", "offline")


def test_a_copys_scripts_reach_neither_the_token_nor_the_api(shelf, web, serve, user):
    Mirror(shelf / "docs").of(serve({"/": page(text="Copied")})).w3mir()
    service = web()
    you = user(service)
    you.press("docs", "link")
    with you.page.context.expect_page() as opening:
        you.press("Open the copy", "link")
    copy = opening.value
    expect(copy.get_by_text("Copied")).to_be_visible()
    held = "[window.opener, document.referrer, document.cookie, sessionStorage.length, localStorage.length]"
    assert copy.evaluate(held) == [None, "", "", 0, 0]
    call = """([url, token]) => fetch(`${url}/api/mirrors`, {headers: {Authorization: `Bearer ${token}`}})
        .then(() => "answered", () => "refused")"""
    assert copy.evaluate(call, [service.url, service.token]) == "refused"

    you.page.evaluate("sessionStorage.clear()")
    you.sees("This tab needs the token", "locked")
    you.type("Address or token", service.page_url)
    you.sees("The copy is complete")
